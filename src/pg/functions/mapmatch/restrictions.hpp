#pragma once

#include "pg/functions/mapmatch/coordinate_systems.hpp"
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

}  // namespace shoal::pg
