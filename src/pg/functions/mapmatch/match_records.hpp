#pragma once

#include "engines/mapmatch/mapmatch.hpp"
#include "pg/output/result.hpp"

namespace shoal::pg {

// The engine counts time in seconds, with NaN for a time that is unknown.
double seconds_of(NullableDatum time);
std::optional<TimestampTz> time_of(double seconds);

// Returns each fix's road_match, or NULL for a fix without a match.
ResultColumn match_records(mapmatch::MatchedTraces result, int srid);

}  // namespace shoal::pg
