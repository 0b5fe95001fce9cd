#pragma once

#include "mapmatch/mapmatch.hpp"
#include "pg/server/result.hpp"

namespace shoal::pg {

// Returns each fix's road_match, or NULL for a fix without a match.
ResultColumn match_records(mapmatch::MatchResult result, int srid, TupleDesc record);

}  // namespace shoal::pg
