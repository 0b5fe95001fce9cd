// Roads that have been read, and the networks that are made of them.
//
// PostGIS projects on one thread, which for a country's roads would take far longer than reading them. So a
// road is brought into the fixes' SRID when a trace first comes near.
#pragma once

#include "pg/functions/mapmatch/coordinate_systems.hpp"
#include "pg/functions/mapmatch/road_rows.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

// A table of turn restrictions, with the columns from_id, to_id, via and kind.
class Restrictions {
public:
    Restrictions() = default;
    // Reads the table as the caller.
    Restrictions(Call& call, Oid relation);

    // Returns true if there are restrictions, but none begins on one of these roads.
    bool are_all_for_other_roads(const mapmatch::Roads& roads) const;

    // Gives the roads from `first` on their restrictions. Only those are projected to the roads' SRID.
    void add_to(mapmatch::Roads& roads, std::size_t first, int srid, CoordinateSystems& systems) const;

private:
    std::string table_name_;
    int srid_ = 0;
    Vector<mapmatch::TurnRestriction> turns_;  // They are sorted by from_id.
};

class LoadedRoads {
public:
    // The last two must outlive this.
    LoadedRoads(const Call& call, std::string table_name, StoredRoads stored,
                const Restrictions& restrictions, CoordinateSystems& systems);

    // Returns a network in the given SRID that has at least the roads in the boxes of that SRID.
    std::shared_ptr<const mapmatch::Network> network_around(const Call& call,
                                                            std::span<const geometry::Rectangle> reach,
                                                            int srid);

private:
    struct Projection {
        mapmatch::Roads roads;
        Vector<Index> places;  // For each stored road, this is its place among those, or no_index.
        mapmatch::NetworkCache networks{};
    };

    // Replaces the chosen stored roads by their places in the projection.
    void project(const Call& call, Vector<Index>& chosen, int srid, Projection& projection);

    std::string table_name_;
    StoredRoads stored_;
    const Restrictions& restrictions_;
    CoordinateSystems& systems_;
    std::optional<mapmatch::RoadIndex> index_;
    std::optional<mapmatch::NetworkCache> networks_;  // This is made when fixes first have the roads' SRID.
    std::map<int, Projection> projections_;
};

}  // namespace shoal::pg
