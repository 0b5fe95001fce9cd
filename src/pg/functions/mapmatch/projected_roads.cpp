#include "pg/functions/mapmatch/projected_roads.hpp"

#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::pg {
namespace {

using geometry::Point;
using geometry::Rectangle;

constexpr std::size_t group_roads = 128;
// A group's box is projected as a grid with this many points on a side.
constexpr std::size_t grid_side = 3;
constexpr std::size_t grid_points = grid_side * grid_side;

void lay_grid(const Rectangle& box, std::span<Point> grid) {
    const auto between = [&](int axis, std::size_t step) {
        return std::lerp(box.low[axis], box.high[axis], static_cast<double>(step) / (grid_side - 1));
    };
    for (std::size_t i = 0; i < grid.size(); ++i)
        grid[i] = {between(0, i % grid_side), between(1, i / grid_side)};
}

// The margin allows for the bending of the grid's lines. Around a pole or the antimeridian, the grid says too
// little, and the box is the whole world.
Rectangle box_around(std::span<const Point> grid, const geometry::Surface& surface) {
    constexpr Rectangle everything{{-infinity, -infinity}, {infinity, infinity}};
    Rectangle box = Rectangle::empty();
    for (const Point point : grid) {
        if (!geometry::is_on(surface, point)) return everything;
        box.include(geometry::box_of(point));
    }
    if (surface && box.high[0] - box.low[0] > 180) return everything;
    const double margin = std::max(box.high[0] - box.low[0], box.high[1] - box.low[1]) / 4;
    return {{box.low[0] - margin, box.low[1] - margin}, {box.high[0] + margin, box.high[1] + margin}};
}

}  // namespace

ProjectedRoads::ProjectedRoads(const Call& call, StoredRoads& stored, int srid,
                               const geometry::Surface& surface)
    : stored_(stored), srid_(srid), map_(surface, stored.map.roads().have_nodes) {
    check_projectable([&] { return stored.table_name; }, stored.srid.value(), srid, "the fixes' ");
    find_group_boxes(call);
}

std::span<const Index> ProjectedRoads::members_of(Index group) const {
    const auto rest = std::span(order_).subspan(group * group_roads);
    return rest.first(std::min(group_roads, rest.size()));
}

void ProjectedRoads::project(std::span<Point> points) {
    try {
        projector_.project(points, stored_.srid.value(), srid_);
    } catch (const ServerError& error) {
        const std::string context = concat("projecting ", stored_.table_name, " to the fixes' SRID ", srid_);
        error.data->context =
            server([&] { return MemoryContextStrdup(CurTransactionContext, context.c_str()); });
        throw;
    }
}

void ProjectedRoads::find_group_boxes(const Call& call) {
    const std::size_t roads = stored_.map.roads().roads.size();
    group_boxes_.resize(divide_up(roads, group_roads));
    Vector<Point> grids(group_boxes_.size() * grid_points);
    const auto grid_of = [&](std::size_t group) {
        return std::span(grids).subspan(group * grid_points, grid_points);
    };
    call.run_on_cpu(seconds_per::shape * static_cast<double>(roads), [&](Cpu& cpu) {
        cpu.job().enter("grouping roads");
        const std::span<const Rectangle> boxes = stored_.map.boxes(cpu);
        order_ = spatial::order_of_centres<Cpu, 2>(cpu, boxes);
        cpu.for_each(
            group_boxes_.size(),
            [&](std::size_t group) {
                Rectangle box = Rectangle::empty();
                for (const Index road : members_of(static_cast<Index>(group))) box.include(boxes[road]);
                lay_grid(box, grid_of(group));
            },
            Cpu::default_grain / group_roads);
    });
    project(grids);
    for (std::size_t group = 0; group < group_boxes_.size(); ++group)
        group_boxes_[group] = box_around(grid_of(group), map_.roads().surface);
}

mapmatch::Roads ProjectedRoads::project_groups(const Call& call, std::span<const Index> groups) {
    const mapmatch::Roads& source = stored_.map.roads();
    mapmatch::Roads roads{.surface = map_.roads().surface, .have_nodes = source.have_nodes};
    call.run_on_cpu(seconds_per::shape * static_cast<double>(groups.size() * group_roads), [&](Cpu& cpu) {
        for (const Index group : groups) roads.append(cpu, source, members_of(group));
    });
    project(roads.lines.points);
    return roads;
}

void ProjectedRoads::check_projected(const mapmatch::Roads& roads, std::size_t road) const {
    if (std::ranges::all_of(roads.lines.view().points_of_row(road),
                            [&](Point point) { return geometry::is_on(roads.surface, point); }))
        return;
    throw Error(
        sqlstate::data_exception,
        concat("road ", roads.roads[road].id, " of ", stored_.table_name, " has no place in SRID ", srid_),
        "Leave it out with a view.");
}

void ProjectedRoads::cover(const Call& call, const mapmatch::Traces& traces) {
    Vector<Index> reached;
    call.run_on_cpu(seconds_per::shape * static_cast<double>(group_boxes_.size()),
                    [&](Cpu& cpu) { reached = mapmatch::boxes_in_reach(cpu, traces, group_boxes_); });
    if (reached.empty()) return;
    const mapmatch::Roads roads = project_groups(call, reached);
    for_each_on_backend(0, roads.roads.size(), [&](std::size_t road) { check_projected(roads, road); });
    call.run_on_cpu(seconds_per::shape * static_cast<double>(roads.roads.size()),
                    [&](Cpu& cpu) { map_.add(cpu, roads); });
    for (const Index group : reached) group_boxes_[group] = Rectangle::empty();
}

}  // namespace shoal::pg
