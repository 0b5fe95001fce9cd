#include "pg/functions/mapmatch/match_records.hpp"

namespace shoal::pg {
namespace {

using mapmatch::Match;
using mapmatch::MatchedTraces;
using mapmatch::Visit;
using Line = Vector<geometry::Point>;

// Returns the fields of a road_visit, whose rows are the visits.
std::vector<ResultColumn> visit_fields(const std::shared_ptr<const MatchedTraces>& found, int srid) {
    const auto of_visit = columns_of(found, found->visits);
    const MatchedTraces* traces = found.get();  // Each column of visits keeps it alive.
    const auto line = ResultColumn::with_scratch<Line>([=](std::size_t visit, Line& points) {
        found->path(found->visits[visit], points);
        return only_if(!points.empty(), LineValue{points, srid});
    });
    return {of_visit([traces](const Visit& visit) { return traces->road(visit).id; }),
            of_visit([traces](const Visit& visit) { return traces->road(visit).is_forward; }),
            of_visit([traces](const Visit& visit) { return traces->fractions(visit)[0]; }),
            of_visit([traces](const Visit& visit) { return traces->fractions(visit)[1]; }),
            of_visit([traces](const Visit& visit) { return traces->length(visit); }),
            of_visit([](const Visit& visit) { return time_of(visit.entered_at); }),
            of_visit([](const Visit& visit) { return time_of(visit.left_at); }),
            line};
}

}  // namespace

double seconds_of(NullableDatum time) {
    if (time.isnull || TIMESTAMP_NOT_FINITE(DatumGetTimestampTz(time.value)))
        return std::numeric_limits<double>::quiet_NaN();
    return static_cast<double>(DatumGetTimestampTz(time.value)) / USECS_PER_SEC;
}

// The fraction is rounded by itself, as the product of all seconds could be off by a microsecond.
std::optional<TimestampTz> time_of(double seconds) {
    if (std::isnan(seconds)) return std::nullopt;
    const double whole = std::floor(seconds);
    return std::min<TimestampTz>(
        static_cast<TimestampTz>(whole) * USECS_PER_SEC + std::llround((seconds - whole) * USECS_PER_SEC),
        END_TIMESTAMP - 1);
}

ResultColumn match_records(MatchedTraces result, int srid) {
    const auto found = share(std::move(result));
    const auto of_match = columns_of(found, found->matches);
    const auto road_of = [&traces = *found](Index visit) { return traces.road(traces.visits[visit]); };
    const auto of_route = [=](auto member) {
        return ResultColumn([=](std::size_t fix) {
            return found->route(fix) |
                   std::views::transform([=](Index visit) { return road_of(visit).*member; });
        });
    };
    const auto path = ResultColumn::with_scratch<Line>([=](std::size_t fix, Line& points) {
        found->path(fix, points);
        return only_if(!points.empty(), LineValue{points, srid});
    });
    return through(
        [=](Index fix) { return found->matches[fix].passage == no_index ? no_index : fix; },
        record_of({[=](std::size_t fix) { return road_of(found->visit_of(fix)).id; },
                   [=](std::size_t fix) { return road_of(found->visit_of(fix)).is_forward; },
                   [=](std::size_t fix) { return found->fraction(fix); },
                   [=](std::size_t fix) { return PointValue{found->point(fix), srid}; },
                   of_match(&Match::distance), of_match(&Match::piece), of_route(&mapmatch::DirectedRoad::id),
                   of_route(&mapmatch::DirectedRoad::is_forward), path,
                   [=](std::size_t fix) { return found->driven(fix); },
                   of_match([](const Match& match) -> double { return match.confidence; }),
                   array_of_records([=](std::size_t fix) { return found->route(fix); },
                                    visit_fields(found, srid))}));
}

}  // namespace shoal::pg
