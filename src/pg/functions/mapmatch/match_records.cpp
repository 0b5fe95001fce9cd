#include "pg/functions/mapmatch/match_records.hpp"

namespace shoal::pg {

ResultColumn match_records(mapmatch::MatchedTraces result, int srid) {
    using mapmatch::DirectedRoad;
    using mapmatch::Match;
    const auto found = share(std::move(result));
    const auto of_match = columns_of(found, found->matches);
    const auto of_route = [=](auto member) {
        return ResultColumn::with_scratch<Vector<DirectedRoad>>([=](std::size_t fix, auto& route) {
            found->route(fix, route);
            return route | std::views::transform(member);
        });
    };
    const auto path = ResultColumn::with_scratch<Vector<geometry::Point>>([=](std::size_t fix, auto& line) {
        found->path(fix, line);
        return only_if(!line.empty(), LineValue{line, srid});
    });
    return through([=](Index fix) { return found->matches[fix].visit == no_index ? no_index : fix; },
                   record_of({[=](std::size_t fix) { return found->road(fix).id; },
                              [=](std::size_t fix) { return found->road(fix).is_forward; },
                              [=](std::size_t fix) { return found->fraction(fix); },
                              [=](std::size_t fix) { return PointValue{found->point(fix), srid}; },
                              of_match([](const Match& match) -> double { return match.distance; }),
                              of_match(&Match::piece), of_route(&DirectedRoad::id),
                              of_route(&DirectedRoad::is_forward), path}));
}

}  // namespace shoal::pg
