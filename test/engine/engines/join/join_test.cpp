#include "engines/join/join.hpp"

#include <complex>
#include <map>
#include <numbers>
#include <set>

#include "core/portable.hpp"
#include "engine/devices.hpp"
#include "engine/engines/cocluster/shapes.hpp"

namespace shoal::join {
namespace {

using cocluster::test::Loop;
using geometry::PathRole;
using geometry::Point;
using Random = std::mt19937;

// A polygon's first path is its shell.
struct Row {
    RowKind kind;
    std::vector<Loop> paths;
    double distance = 0;
};
using Rows = std::vector<Row>;
// For each pair of a streamed and an indexed row, this says whether it is proven.
using Found = std::map<std::pair<Index, Index>, bool>;

Row point(double x, double y) {
    return {RowKind::point, {{{x, y}}}};
}

JoinRows read(Cpu& cpu, const Rows& source, const Condition& condition) {
    JoinRows rows;
    for (const Row& row : source) {
        rows.kinds.push_back(row.kind);
        if (source.front().distance > 0) rows.distances.push_back(row.distance);
    }
    if (std::ranges::all_of(source, [](const Row& row) { return row.kind == RowKind::point; })) {
        for (const Row& row : source) rows.points.push_back(row.paths[0][0]);
        return rows;
    }
    rows.shapes.emplace().append(cpu, source.size(), [&](std::size_t i, geometry::PathVisitor visit) {
        PathRole role = source[i].kind == RowKind::polygons ? PathRole::shell : PathRole::line;
        for (const Loop& path : source[i].paths) {
            visit(geometry::PathView::of(path, role));
            if (role == PathRole::shell) role = PathRole::hole;
        }
    });
    screen(cpu, rows, condition);
    return rows;
}

struct Options {
    bool stops_at_proof = false;
    std::size_t most_pairs = default_most_pairs;
    geometry::Spheroid spheroid{};
    bool is_on_cpu = false;
};

Found join(const Rows& indexed, const Condition& condition, const Rows& streamed,
           const Options& options = {}) {
    Job job;
    Cpu cpu(job, 2);
    const auto index = make_index(cpu, read(cpu, indexed, condition), condition, options.spheroid);
    const auto side = make_side(cpu, read(cpu, streamed, condition));
    Found found;
    for (JoinCursor cursor = begin_batch(cpu, *index, *side); !cursor.probes.empty();) {
        const JoinRequest request{*index, *side, cursor, options.stops_at_proof, options.most_pairs};
        JoinResult result = options.is_on_cpu ? solve(cpu, request) : test::solved(request);
        EXPECT_LE(result.proven.size() + result.undecided.size(),
                  2 * options.most_pairs + 4 * cursor.probes.size());
        for (const auto* pairs : {&result.proven, &result.undecided}) {
            for (const RowPair pair : *pairs)
                EXPECT_TRUE(found.insert({{pair.streamed, pair.indexed}, pairs == &result.proven}).second);
        }
        cursor = std::move(result.cursor);
    }
    return found;
}

// The brute force below is right for rows in general position.
using Place = std::complex<long double>;
using Edge = std::pair<Place, Place>;

std::vector<Edge> edges_of(const Row& row) {
    std::vector<Edge> edges;
    for (const Loop& path : row.paths) {
        for (std::size_t i = 0; i == 0 || i + 1 < path.size(); ++i) {
            const Point end = path[std::min(i + 1, path.size() - 1)];
            edges.push_back({{path[i].x, path[i].y}, {end.x, end.y}});
        }
    }
    return edges;
}

long double side_of(Place p, const Edge& edge) {
    return ((p - edge.first) * std::conj(edge.second - edge.first)).imag();
}

long double squared_gap(Place p, const Edge& edge) {
    const Place along = edge.second - edge.first;
    const long double share =
        along == Place() ? 0 : ((p - edge.first) * std::conj(along)).real() / std::norm(along);
    return std::norm(p - edge.first - along * std::clamp(share, 0.0L, 1.0L));
}

struct Relation {
    long double squared_gap = infinity;  // This is the least between any two edges.
    std::array<bool, 2> is_any_inside{};
    std::array<bool, 2> is_all_inside{true, true};
};

Relation relate(const Row& a, const Row& b) {
    const std::array edges{edges_of(a), edges_of(b)};
    Relation relation;
    for (int own = 0; own < 2; ++own) {
        for (const Edge& edge : edges[own]) {
            const Place p = edge.first;
            bool is_inside = false;
            for (const Edge& other : edges[1 - own]) {
                const bool crosses = side_of(p, other) * side_of(edge.second, other) < 0 &&
                                     side_of(other.first, edge) * side_of(other.second, edge) < 0;
                relation.squared_gap = std::min({relation.squared_gap, crosses ? 0 : squared_gap(p, other),
                                                 squared_gap(edge.second, other)});
                const bool ends_above = other.second.imag() > p.imag();
                is_inside ^=
                    (other.first.imag() > p.imag()) != ends_above && (side_of(p, other) > 0) == ends_above;
            }
            is_inside &= (own == 0 ? b : a).kind == RowKind::polygons;
            relation.is_any_inside[own] |= is_inside;
            relation.is_all_inside[own] &= is_inside;
        }
    }
    return relation;
}

bool holds(Predicate predicate, const Relation& r, double distance) {
    if (predicate <= Predicate::dwithin)
        return r.squared_gap <= distance * distance || r.is_any_inside[0] || r.is_any_inside[1];
    const int inner = predicate == Predicate::contains || predicate == Predicate::covers ? 1 : 0;
    return r.squared_gap > 0 && r.is_all_inside[inner] && !r.is_any_inside[1 - inner];
}

double uniform(Random& random, double low, double high) {
    return std::uniform_real_distribution(low, high)(random);
}

Row some_row(Random& random, bool is_point, Point origin) {
    const auto near = [&](Point p, double reach) {
        return p + Point{uniform(random, -reach, reach), uniform(random, -reach, reach)};
    };
    const Point centre = near(origin, 30);
    const double size = random() % 4 == 0 ? uniform(random, 5, 30) : uniform(random, 0.1, 3);
    const unsigned choice = is_point ? 0 : random() % 7;
    if (choice == 0) return point(centre.x, centre.y);
    if (choice == 1) return {RowKind::points, {{centre}, {near(centre, size)}, {near(centre, size)}}};
    if (choice == 2) return {RowKind::lines, {{centre, near(centre, size), near(centre, size)}}};
    if (choice == 3) return {RowKind::lines, {{near(origin, 40), near(origin, 40)}}};
    const int vertices = 8 + static_cast<int>(random() % (size > 3 ? 70 : 8));
    Row polygon{RowKind::polygons, {cocluster::test::star(random, centre, size, vertices)}};
    if (choice == 4) polygon.paths.push_back(cocluster::test::star(random, centre, size / 4, 8));
    return polygon;
}

TEST(Join, ProvesWhatBruteForceFinds) {
    std::map<Predicate, std::size_t> pairs;
    for (int seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const Point origin = seed % 3 == 0 ? Point{5e5, 4e6} : Point{};
        std::array<Rows, 2> sides;
        for (int side = 0; side < 2; ++side) {
            const bool are_points = (seed >> side & 1) != 0;
            for (int i = 0; i < (are_points ? 300 : 70); ++i)
                sides[side].push_back(some_row(random, are_points, origin));
        }
        auto& [indexed, streamed] = sides;
        std::vector<Relation> relations;
        for (const Row& own : streamed) {
            for (const Row& other : indexed) relations.push_back(relate(other, own));
        }
        using enum Predicate;
        for (const Predicate predicate : {intersects, contains, within, covers, covered_by, dwithin}) {
            Condition condition{predicate};
            if (predicate == dwithin && seed / 4 == 2) condition.distance = uniform(random, 1, 20);
            if (predicate == dwithin && seed / 4 < 2) {
                for (Row& row : sides.at(seed / 4)) row.distance = uniform(random, 0.01, 10);
            }
            Found expected;
            for (Index i = 0; i < streamed.size(); ++i) {
                for (Index j = 0; j < indexed.size(); ++j) {
                    const double distance = condition.distance + streamed[i].distance + indexed[j].distance;
                    if (holds(predicate, relations[i * indexed.size() + j], distance))
                        expected[{i, j}] = true;
                }
            }
            pairs[predicate] += expected.size();
            EXPECT_EQ(join(indexed, condition, streamed), expected);
            EXPECT_EQ(join(indexed, condition, streamed, {.most_pairs = 10}), expected);

            std::set<Index> matched;
            for (const auto& [pair, is_proven] : expected) matched.insert(pair.first);
            const Found first = join(indexed, condition, streamed, {.stops_at_proof = true});
            EXPECT_EQ(first.size(), matched.size());
            EXPECT_TRUE(std::ranges::includes(expected, first));
        }
    }
    for (const auto& [predicate, count] : pairs) EXPECT_GT(count, 500);
}

// Many points make it pay to paint one raster for the whole side.
TEST(Join, AnswersManyPointsFromRasters) {
    for (int seed = 0; seed < 4; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const Point origin = seed % 2 == 0 ? Point{5e5, 4e6} : Point{};
        Rows zones;
        for (int i = 0; i < 12; ++i) zones.push_back(some_row(random, false, origin));
        // The second ring lies inside the first, and both are one shell. So the middle is wound twice.
        const Row outer{RowKind::polygons, {cocluster::test::star(random, origin, 20, 60)}};
        Row twice = outer;
        for (const Point p : outer.paths[0]) twice.paths[0].push_back(origin + 0.5 * (p - origin));
        twice.paths[0].push_back(twice.paths[0][0]);
        zones.push_back(twice);

        Rows points;
        for (int i = 0; i < 2000; ++i) points.push_back(some_row(random, true, origin));
        Found expected;
        for (Index i = 0; i < points.size(); ++i) {
            for (Index j = 0; j < zones.size(); ++j) {
                const Row& area = j + 1 == zones.size() ? outer : zones[j];
                if (holds(Predicate::intersects, relate(area, points[i]), 0)) expected[{i, j}] = true;
            }
        }
        EXPECT_GT(expected.size(), 200);
        EXPECT_EQ(join(zones, {Predicate::intersects}, points), expected);
        EXPECT_EQ(join(zones, {Predicate::contains}, points), expected);
        for (const auto& [pair, is_proven] : join(zones, {Predicate::within}, points))
            EXPECT_FALSE(is_proven);
    }
}

// Returns y for a proven pair, ? for an undecided one and n for none, for each of the predicates.
std::string verdicts(const Row& a, const Row& b) {
    std::string text;
    for (const Predicate predicate : {Predicate::intersects, Predicate::contains, Predicate::covers}) {
        const Found found = join({a}, {predicate}, {b});
        EXPECT_EQ(found, join({b}, {converse(predicate)}, {a}));
        text += found.empty() ? 'n' : found.begin()->second ? 'y' : '?';
    }
    return text;
}

TEST(Join, LeavesWhatRoundingDecidesUndecided) {
    const Row triangle{RowKind::polygons, {{{0, 0}, {9, 0}, {0, 3}, {0, 0}}}};
    const auto square = [](double x, double y) {
        return Row{RowKind::polygons, {cocluster::test::box_loop(x, y, x + 1, y + 1)}};
    };
    EXPECT_EQ(verdicts(triangle, point(9, 0)), "yny");
    EXPECT_EQ(verdicts(triangle, point(4, 0)), "yny");
    EXPECT_EQ(verdicts(triangle, point(3, 2)), "???");
    EXPECT_EQ(verdicts(triangle, point(4, -1e-14)), "???");
    EXPECT_EQ(verdicts(triangle, point(4, -1e-9)), "nnn");
    EXPECT_EQ(verdicts(triangle, square(0, 0)), "y??");
    EXPECT_EQ(verdicts(square(0, 0), square(1, 0)), "ynn");
    EXPECT_EQ(verdicts(point(1, 1), point(1, 1)), "yyy");

    const Row bow_tie{RowKind::polygons, {{{0, 0}, {4, 4}, {4, 0}, {0, 4}, {0, 0}}}};
    EXPECT_EQ(verdicts(bow_tie, point(1, 2)), "yyy");
    EXPECT_EQ(verdicts(bow_tie, point(2, 1)), "nnn");
    EXPECT_EQ(verdicts(bow_tie, point(0, 2)), "???");
    EXPECT_EQ(verdicts(bow_tie, square(0.1, 1.5)), "???");
    // The shell goes around twice. Its holes run in opposite directions, overlap, and reach outside it.
    const Row tangle{RowKind::polygons,
                     {{{0, 0}, {9, 0}, {9, 9}, {0, 9}, {0, 0}, {9, 0}, {9, 9}, {0, 9}, {0, 0}},
                      {{4, 4}, {6, 4}, {6, 6}, {4, 6}, {4, 4}},
                      {{5, 3}, {5, 7}, {12, 7}, {12, 3}, {5, 3}}}};
    EXPECT_EQ(verdicts(tangle, point(1, 5)), "yyy");
    EXPECT_EQ(verdicts(tangle, point(5.5, 5)), "nnn");
    EXPECT_EQ(verdicts(tangle, point(10, 5)), "nnn");
    EXPECT_EQ(verdicts(bow_tie, point(5, 2)), "nnn");
    EXPECT_EQ(verdicts({RowKind::lines, {{{1, 1}, {1, 1}}}}, triangle), "???");
    EXPECT_EQ(verdicts({RowKind::lines, {{{50, 50}, {NAN, 1}}}}, triangle), "???");
    EXPECT_EQ(verdicts({RowKind::unbounded, {}}, {RowKind::absent, {}}), "nnn");
    EXPECT_EQ(join({point(0, 0)}, {Predicate::dwithin, false, 5}, {point(3, 4)}), (Found{{{0, 0}, false}}));
    EXPECT_EQ(join({triangle}, {Predicate::dwithin, false, infinity}, {point(1e90, 4)}),
              (Found{{{0, 0}, true}}));
}

TEST(Join, MeasuresGeodesics) {
    constexpr double radians = std::numbers::pi / 180;
    const geometry::Spheroid sphere{6371000, 0};
    Random random(1);
    for (const double metres : {30.0, 5e3, 1e6, 1.5e7, 2.1e7}) {
        SCOPED_TRACE(metres);
        const double spread = std::min(metres / 2e4, 90.0);
        Rows rows;
        for (int i = 0; i < 150; ++i) {
            rows.push_back(
                point(std::remainder(180 + uniform(random, -2, 2) * spread, 360),
                      i % 3 == 0 ? 90 - uniform(random, 0, spread) : uniform(random, -spread, spread)));
        }
        const Found found = join(rows, {Predicate::dwithin, true, metres}, rows, {.spheroid = sphere});
        // With a distance for each row, the tree finds the same pairs.
        Rows reaching = rows;
        for (Row& row : reaching) row.distance = metres;
        EXPECT_EQ(join(reaching, {Predicate::dwithin, true}, rows, {.spheroid = sphere}), found);
        EXPECT_EQ(join(rows, {Predicate::dwithin, true}, reaching, {.most_pairs = 10, .spheroid = sphere}),
                  found);
        for (Index i = 0; i < rows.size(); ++i) {
            for (Index j = 0; j < rows.size(); ++j) {
                const Point p = radians * rows[i].paths[0][0];
                const Point q = radians * rows[j].paths[0][0];
                const double haversine =
                    std::pow(std::sin((p.y - q.y) / 2), 2) +
                    std::cos(p.y) * std::cos(q.y) * std::pow(std::sin((p.x - q.x) / 2), 2);
                const double distance = 2 * sphere.equatorial_radius * std::asin(std::sqrt(haversine));
                const auto pair = found.find({i, j});
                if (pair != found.end() && !pair->second) {
                    EXPECT_NEAR(distance, metres, metres * (metres > 1e6 ? 0.05 : 1e-5));
                } else {
                    EXPECT_EQ(pair != found.end(), distance <= metres);
                }
            }
        }
    }
    // On WGS 84, a degree from the equator's start is 111,319.491 m to the east and 110,574.389 m to the
    // north.
    const Rows ends{point(1, 0), point(0, 1)};
    for (const auto& [metres, pairs] : {std::pair{110574.3, 0}, {110574.5, 1}, {111319.4, 1}, {111319.6, 2}})
        EXPECT_EQ(join({point(0, 0)}, {Predicate::dwithin, true, metres}, ends).size(), pairs);
    // The great circle between these two reaches 60.0945 degrees north.
    const Row cap{RowKind::polygons, {{{0, 60}, {5, 55}, {10, 60}, {0, 60}}}};
    const Rows meridian{point(5, 58), point(5, 60.09), point(5, 60.5)};
    EXPECT_EQ(join({cap}, {Predicate::intersects, true}, meridian), (Found{{{0, 0}, true}, {{1, 0}, false}}));
    EXPECT_TRUE(join({cap}, {Predicate::dwithin, true, 3e5}, meridian).at({2, 0}));
    // This edge passes over the pole.
    const Row line{RowKind::lines, {{{0, 70}, {180, 70}}}};
    EXPECT_EQ(join({line}, {Predicate::intersects, true}, {point(9, 90), point(90, 0)}),
              (Found{{{0, 0}, false}}));
}

// Returns the steps of all searches, for each row of the input and of the output.
double work_per_row(const Rows& indexed, const Condition& condition, const Rows& streamed,
                    bool stops_at_proof = false) {
    const std::uint64_t before = counted_work;
    const Found found =
        join(indexed, condition, streamed, {.stops_at_proof = stops_at_proof, .is_on_cpu = true});
    return static_cast<double>(counted_work - before) /
           static_cast<double>(indexed.size() + streamed.size() + found.size());
}

TEST(Join, StaysLinear) {
    constexpr int n = 20000;
    Random random(1);
    Rows points;
    Rows diagonals;
    Loop coast;
    for (int i = 0; i < n; ++i) {
        points.push_back(point(uniform(random, -1, 1), uniform(random, -1, 1)));
        const double offset = uniform(random, -1, 1);
        const double slope = i % 2 == 0 ? 1 : -1;
        diagonals.push_back({RowKind::lines, {{{-1, offset - slope}, {1, offset + slope}}}});
        const double angle = 2 * std::numbers::pi * i / n;
        coast.push_back((0.8 + 0.1 * std::sin(50 * angle)) * Point{std::cos(angle), std::sin(angle)});
    }
    const Rows country{{RowKind::polygons, {cocluster::test::closed(coast)}}};
    EXPECT_LT(work_per_row(country, {Predicate::contains}, points), 20);
    EXPECT_LT(work_per_row(points, {Predicate::within}, country), 20);

    // These grow with the square root of n.
    const Condition close{Predicate::dwithin, false, 1e-5};
    EXPECT_LT(work_per_row(diagonals, close, points), 500);
    EXPECT_LT(work_per_row(points, close, diagonals), 700);

    const Rows copies(n, point(0, 0));
    EXPECT_LT(work_per_row(copies, {Predicate::dwithin, false, 1}, Rows(n, point(0.8, 0.8))), 20);
    EXPECT_LT(work_per_row(copies, {Predicate::intersects}, copies, true), 20);
    const Row corner{RowKind::lines, {{{-1, 1}, {1, 1}, {1, -1}}}};
    EXPECT_LT(work_per_row(copies, {Predicate::intersects}, Rows(n, corner)), 20);
    EXPECT_LT(work_per_row(Rows(n, corner), {Predicate::intersects}, copies), 50);
}

}  // namespace
}  // namespace shoal::join
