#include "pg/functions/mapmatch/loaded_roads.hpp"

namespace shoal::pg {
namespace {

using geometry::Rectangle;
using mapmatch::Roads;

std::shared_ptr<const mapmatch::Network> network_of(const Call& call, mapmatch::NetworkCache& cache,
                                                    const Roads& roads, const Vector<Index>& chosen) {
    constexpr double seconds_per_road = 500e-9;
    return call.run_on_cpu(chosen.size(), seconds_per_road,
                           [&](Cpu& cpu) { return cache.network_with(cpu, roads, chosen); });
}

}  // namespace

LoadedRoads::LoadedRoads(const Call& call, std::string table_name, StoredRoads stored,
                         const Restrictions& restrictions, CoordinateSystems& systems)
    : table_name_(std::move(table_name)),
      stored_(std::move(stored)),
      restrictions_(restrictions),
      systems_(systems) {
    call.run_on_cpu(stored_.roads.roads.size(), seconds_per::line,
                    [&](Cpu& cpu) { index_.emplace(cpu, stored_.roads); });
}

std::shared_ptr<const mapmatch::Network> LoadedRoads::network_around(const Call& call,
                                                                     std::span<const Rectangle> reach,
                                                                     int srid) {
    const int own_srid = stored_.srid.value_or(srid);
    if (own_srid != srid) check_projectable([&] { return table_name_; }, own_srid, srid, "the fixes' ");
    constexpr Rectangle everything{{-infinity, -infinity}, {infinity, infinity}};
    const Vector<Rectangle> boxes =
        systems_.project(reach, srid, own_srid).value_or(Vector<Rectangle>(1, everything));
    Vector<Index> chosen = call.run_on_cpu(boxes.size() + index_.value().next_work(), seconds_per::shape,
                                           [&](Cpu& cpu) { return index_.value().roads_in(cpu, boxes); });

    if (own_srid == srid) {
        if (!networks_) {
            restrictions_.add_to(stored_.roads, 0, srid, systems_);
            networks_.emplace();
        }
        return network_of(call, *networks_, stored_.roads, chosen);
    }
    if (!projections_.contains(srid)) {
        const Roads& source = stored_.roads;
        projections_.emplace(
            srid, Projection{{systems_[srid].surface, source.have_nodes, source.directions_follow_nodes},
                             Vector<Index>(source.roads.size(), no_index)});
    }
    // The projection is out of the cache meanwhile, so that an error does not leave it there half changed.
    auto entry = projections_.extract(srid);
    project(call, chosen, srid, entry.mapped());
    Projection& projection = projections_.insert(std::move(entry)).position->second;
    return network_of(call, projection.networks, projection.roads, chosen);
}

void LoadedRoads::project(const Call& call, Vector<Index>& chosen, int srid, Projection& projection) {
    Roads& roads = projection.roads;
    const std::size_t first_road = roads.roads.size();
    const std::size_t first_point = roads.lines.points.size();
    Vector<Index> added;
    for (Index& road : chosen) {
        check_for_interrupts();
        if (projection.places[road] == no_index) {
            projection.places[road] = static_cast<Index>(roads.roads.size());
            roads.roads.push_back(stored_.roads.roads[road]);
            added.push_back(road);
        }
        road = projection.places[road];
    }
    if (added.empty()) return;
    call.run_on_cpu(added.size(), seconds_per::line, [&](Cpu& cpu) {
        roads.lines.truncate(first_road);
        roads.lines.append(cpu, added.size(), [&](std::size_t i, geometry::PathVisitor visit) {
            stored_.roads.lines.visit_row(added[i], visit);
        });
    });
    systems_.project(std::span(roads.lines.points).subspan(first_point), stored_.srid.value(), srid,
                     table_name_);
    for (std::size_t road = first_road; road < roads.roads.size(); ++road) {
        check_for_interrupts();
        if (std::ranges::all_of(roads.lines.view().points_of_row(road),
                                [&](geometry::Point point) { return is_on(roads.surface, point); }))
            continue;
        throw Error(
            sqlstate::data_exception,
            concat("road ", roads.roads[road].id, " of ", table_name_, " has no place in SRID ", srid),
            "Leave it out with a view.");
    }
    restrictions_.add_to(roads, first_road, srid, systems_);
}

}  // namespace shoal::pg
