#pragma once

#include "engines/mapmatch/mapmatch.hpp"
#include "pg/output/result.hpp"

namespace shoal::pg {

// Returns each fix's road_match, or NULL for a fix without a match.
ResultColumn match_records(mapmatch::MatchedTraces result, int srid);

}  // namespace shoal::pg
