// A table of roads throughout one statement.
//
// While the traces cover little of it, only the rows in their reach are read, through the table's spatial
// index. Once that has cost about as much as the whole table would, that is read and kept.
#pragma once

#include "pg/functions/mapmatch/loaded_roads.hpp"

namespace shoal::pg {

class RoadTable {
public:
    // Make this in a memory context that lasts as long as it does. `systems` must outlive it too.
    RoadTable(Call& call, const RoadSource& source, CoordinateSystems& systems);
    RoadTable(const RoadTable&) = delete;
    RoadTable& operator=(const RoadTable&) = delete;

    // Returns a network in the given SRID that has at least the roads in the boxes of that SRID.
    std::shared_ptr<const mapmatch::Network> network_around(Call& call,
                                                            std::span<const geometry::Rectangle> reach,
                                                            int srid);

private:
    StoredRoads read_whole(Call& call);
    // Returns nothing if the whole table should be read instead.
    std::optional<StoredRoads> read_extract(Call& call, std::span<const geometry::Rectangle> reach, int srid);
    std::optional<int> find_srid(Call& call) const;
    Expr* overlaps_any(std::span<const geometry::Rectangle> boxes, int srid) const;
    bool is_worth_an_index(const RowFilter& filter) const;

    Postgis postgis_;
    CoordinateSystems& systems_;
    RoadColumns columns_;
    Restrictions restrictions_;
    QueryEstimate whole_query_;
    std::optional<int> srid_;
    double rows_spent_ = 0;  // The extracts have cost as much as so many rows of the whole table.
    std::optional<LoadedRoads> whole_;
};

}  // namespace shoal::pg
