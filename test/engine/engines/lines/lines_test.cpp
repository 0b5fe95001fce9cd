#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/devices.hpp"
#include "engines/lines/match.hpp"
#include "geometry/distance.hpp"

namespace shoal::lines::test {
namespace {

using geometry::Point;
using shoal::test::on_cpu;
using shoal::test::on_device;
using Line = std::vector<Point>;
using Lines = std::vector<Line>;

double uniform(std::mt19937& random, double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / 0x1p32;
}

MeasuredLines measured(const Lines& lines) {
    return on_cpu(2, [&](Cpu& cpu) {
        geometry::ShapeStore store;
        store.append(cpu, lines.size(), [&](std::size_t row, geometry::PathVisitor visit) {
            visit(geometry::PathView::of(lines[row], geometry::PathRole::line));
        });
        return measure_lines(cpu, {store.view(), store.points, std::nullopt}, 1);
    });
}

Vector<LineStretch> matches(const Lines& a, const Lines& b, double max_distance) {
    return shoal::test::solved(LineMatchRequest{measured(a), measured(b), max_distance, 30});
}

// Each line starts in a square of this size, and wanders off with edges of 2 to 30.
Lines wandering_lines(std::mt19937& random, std::size_t count, double size, double max_heading) {
    Lines lines(count);
    for (Line& line : lines) {
        line = {{uniform(random, 0, size), uniform(random, 0, size)}};
        double heading = uniform(random, -max_heading, max_heading);
        for (std::size_t edges = 1 + random() % 6; edges > 0; --edges) {
            line.push_back(line.back() +
                           uniform(random, 2, 30) * Point{std::cos(heading), std::sin(heading)});
            heading += uniform(random, -0.5, 0.5);
        }
    }
    return lines;
}

// Tries every path, in the order in which viterbi() prefers them.
template <class Trellis>
std::vector<Index> cheapest_path(const Trellis& trellis) {
    std::vector<Index> path(trellis.steps());
    std::vector<Index> best;
    PathCost least = std::numeric_limits<PathCost>::max();
    for (Index carried = 0; carried < path.size();) {
        PathCost total = trellis.cost(0, path[0]);
        for (Index i = 1; i < path.size(); ++i)
            total += trellis.cost(i, path[i]) + trellis.switch_cost(i, path[i - 1], path[i]);
        if (total < least) best = path;
        least = std::min(least, total);
        for (carried = 0; carried < path.size() && ++path[carried] == trellis.states(carried); ++carried)
            path[carried] = 0;
    }
    return best;
}

template <class Trellis>
std::vector<Index> viterbi_path(const Trellis& trellis) {
    const Job job;
    std::vector<Index> path(trellis.steps());
    viterbi(trellis, job.stop_token(), path.data());
    return path;
}

// Its costs are so small that ties are common.
struct RandomTrellis {
    RandomTrellis(std::mt19937& random, Index steps) : sizes(steps), costs(steps), switches(steps) {
        for (Index step = 0; step < steps; ++step) {
            sizes[step] = 1 + random() % max_states;
            std::ranges::generate(costs[step], [&] { return random() % 4; });
            for (Costs& row : switches[step]) std::ranges::generate(row, [&] { return random() % 3; });
        }
    }

    Index steps() const { return static_cast<Index>(sizes.size()); }
    Index states(Index step) const { return sizes[step]; }
    PathCost cost(Index step, Index state) const { return costs[step][state]; }
    PathCost switch_cost(Index step, Index from, Index to) const { return switches[step][from][to]; }

    using Costs = std::array<PathCost, max_states>;
    std::vector<Index> sizes;
    std::vector<Costs> costs;
    std::vector<std::array<Costs, max_states>> switches;
};

TEST(LineViterbi, EqualsAnExhaustiveSearchOnRandomCosts) {
    std::mt19937 random(1);
    for (Index trial = 0; trial < 300; ++trial) {
        const RandomTrellis trellis(random, 1 + trial % 6);
        EXPECT_EQ(viterbi_path(trellis), cheapest_path(trellis)) << "in trial " << trial;
    }
}

TEST(LineViterbi, EqualsAnExhaustiveSearchAlongRandomLines) {
    constexpr Index steps = 8;
    constexpr double distance = 12;
    std::mt19937 random(2);
    int paths_that_switch = 0;
    for (int trial = 0; trial < 200; ++trial) {
        const MeasuredLines a = measured({{{10, 12}, {25, 12}, {40, 15}}});
        const MeasuredLines b = measured(wandering_lines(random, 4, 25, 0.5));
        const LinesView a_view{a.vertices.data(), a.parts.data()};
        const LinesView b_view{b.vertices.data(), b.parts.data()};
        std::vector<Index> edges;
        for (const LinePart& part : b.parts) {
            for (Index edge = part.first; edge < part.last; ++edge) edges.push_back(edge);
        }
        std::vector<LineCandidate> entries(std::size_t{steps} * LineCandidate::kept);
        std::vector<std::uint8_t> counts(steps);
        const CandidateTable table{entries.data(), counts.data(), 0, steps};
        const PartSamples samples{a.parts[0], 0, steps, a.parts[0].length / steps};
        const Job job;
        for (Index i = 0; i < steps; ++i) {
            CandidateSearch search(a_view, b_view, MatchLimits::of({a, b, distance, 30}), samples.part,
                                   samples.along(i));
            search.search(edges, job.stop_token());
            search.write(table, i);
        }
        const PartTrellis trellis(samples, table, b_view, distance);
        const std::vector<Index> path = viterbi_path(trellis);
        EXPECT_EQ(path, cheapest_path(trellis)) << "in trial " << trial;
        paths_that_switch +=
            trellis.continues(trellis.candidate(0, path[0]), trellis.candidate(steps - 1, path.back())) ? 0
                                                                                                        : 1;
    }
    EXPECT_GT(paths_that_switch, 50);
}

double length_of(const Line& line) {
    double total = 0;
    for (std::size_t i = 1; i < line.size(); ++i) total += length(line[i] - line[i - 1]);
    return total;
}

Point point_at(const Line& line, double fraction) {
    double left = fraction * length_of(line);
    for (std::size_t i = 1; i < line.size(); ++i) {
        const double edge = length(line[i] - line[i - 1]);
        if (left <= edge) return line[i - 1] + left / edge * (line[i] - line[i - 1]);
        left -= edge;
    }
    return line.back();
}

double distance_to(const Line& line, Point p) {
    double least = infinity;
    for (std::size_t i = 1; i < line.size(); ++i)
        least = std::min(least, geometry::squared_distance(p, geometry::Segment{line[i - 1], line[i]}));
    return std::sqrt(least);
}

TEST(LineMatches, CoverEachLineAndStayWithinReach) {
    constexpr double distance = 8;
    std::mt19937 random(3);
    const Lines a = wandering_lines(random, 300, 400, std::numbers::pi);
    const Lines b = wandering_lines(random, 300, 400, std::numbers::pi);
    const Vector<LineStretch> found = matches(a, b, distance);
    EXPECT_GT(std::ranges::count_if(found, &LineStretch::is_matched), 200);
    Index row = 0;
    double covered = 0;
    for (const LineStretch& stretch : found) {
        ASSERT_EQ(stretch.a, row);
        ASSERT_EQ(stretch.a_from, covered);
        ASSERT_LT(stretch.a_from, stretch.a_to);
        EXPECT_NEAR(stretch.length, (stretch.a_to - stretch.a_from) * length_of(a[row]), 1e-9);
        covered = stretch.a_to < 1 ? stretch.a_to : 0;
        row += stretch.a_to == 1 ? 1 : 0;
        if (!stretch.is_matched()) continue;

        EXPECT_TRUE(0 <= stretch.b_from && stretch.b_from < stretch.b_to && stretch.b_to <= 1);
        // The ends lie up to a step from the nearest sample.
        const Point from = point_at(a[stretch.a], stretch.a_from);
        const Point to = point_at(a[stretch.a], stretch.a_to);
        const Line& other = b[stretch.b];
        EXPECT_LE(length(point_at(other, stretch.b_from) - (stretch.same_direction ? from : to)),
                  1.3 * distance);
        EXPECT_LE(length(point_at(other, stretch.b_to) - (stretch.same_direction ? to : from)),
                  1.3 * distance);
        double mean = 0;
        for (int i = 0; i < 50; ++i)
            mean += distance_to(other, point_at(a[stretch.a],
                                                std::lerp(stretch.a_from, stretch.a_to, (i + 0.5) / 50))) /
                    50;
        EXPECT_LE(stretch.distance, distance);
        EXPECT_NEAR(stretch.distance, mean, 0.15 * distance);
    }
    EXPECT_EQ(row, a.size());
}

TEST(LineMatches, EndExactlyWhereTheLinesOfBEnd) {
    std::mt19937 random(4);
    std::vector<double> cuts{0};
    Lines b;
    for (int i = 0; i < 100; ++i) {
        cuts.push_back(cuts.back() + uniform(random, 8, 90));
        b.push_back({{cuts[i], 3}, {cuts[i + 1], 3}});
        if (i % 3 == 0) std::ranges::reverse(b.back());
    }
    const Vector<LineStretch> found = matches({{{0, 0}, {cuts.back(), 0}}}, b, 10);
    ASSERT_EQ(found.size(), b.size());
    for (Index i = 0; i < b.size(); ++i) {
        EXPECT_EQ(found[i].b, i);
        EXPECT_NEAR(found[i].a_to * cuts.back(), cuts[i + 1], 1e-9);
        EXPECT_EQ(found[i].b_from, 0);
        EXPECT_EQ(found[i].b_to, 1);
        EXPECT_EQ(found[i].same_direction, i % 3 != 0);
        EXPECT_NEAR(found[i].distance, 3, 1e-12);
    }
}

TEST(LineMatches, LeaveNoGapWhereOneLayerIsCutAtACorner) {
    std::mt19937 random(7);
    Line stairs{{0, 0}};
    Lines steps;
    for (int i = 0; i < 60; ++i) {
        stairs.push_back(stairs.back() + uniform(random, 30, 90) * (i % 2 == 0 ? Point{1, 0} : Point{0, 1}));
        steps.push_back({stairs[i], stairs[i + 1]});
    }
    for (const auto& found : {matches(steps, {stairs}, 15), matches({stairs}, steps, 15)}) {
        ASSERT_EQ(found.size(), steps.size());
        for (Index i = 0; i < steps.size(); ++i) {
            EXPECT_TRUE(found[i].is_matched());
            EXPECT_NEAR(found[i].length, length(stairs[i + 1] - stairs[i]), 1e-9);
        }
    }
    // What b really lacks stays unmatched, however short it is.
    const Vector<LineStretch> longer = matches({{{0, 0}, {105, 0}}}, {{{0, 0}, {100, 0}}}, 15);
    ASSERT_EQ(longer.size(), 2);
    EXPECT_NEAR(longer[1].length, 5, 1e-9);
}

TEST(LineMatches, TakeTheFirstOfTwoCopiesInEitherDirection) {
    std::mt19937 random(5);
    Lines a = wandering_lines(random, 200, 1e5, std::numbers::pi);
    Lines b;
    for (Line& line : a) {
        for (Point& p : line) p = p + Point{5e5, 6e6};
        b.push_back(line);
        for (Point& p : b.back()) p = p + Point{0.3, 0.1};
        b.emplace_back(b.back().rbegin(), b.back().rend());
    }
    const Vector<LineStretch> found = matches(a, b, 10);
    ASSERT_EQ(found.size(), a.size());
    for (const LineStretch& stretch : found) EXPECT_EQ(stretch.b, 2 * stretch.a);
}

TEST(LineMatches, AreTheSameToTheBitHoweverTheWorkIsCut) {
    std::mt19937 random(6);
    Lines lines = wandering_lines(random, 200, 250, std::numbers::pi);
    lines[7] = {};
    lines[8] = {{5, 5}, {5, 5}};
    const MeasuredLines a = measured(lines);
    const MeasuredLines b = measured(wandering_lines(random, 200, 250, std::numbers::pi));
    LineMatchRequest request{a, b, 6, 40};
    const auto run = [&](auto& device) { return solve(device, request); };
    const Vector<LineStretch> expected = on_cpu(1, run);
    EXPECT_EQ(on_device(run), expected);
    for (const std::size_t batch_size : {1, 700}) {
        request.batch_size = batch_size;
        EXPECT_EQ(on_device(run), expected);
    }
}

Line wave(int vertices, double spacing, double y) {
    Line line;
    for (int i = 0; i < vertices; ++i) line.push_back({i * spacing, y + 20 * std::sin(i * spacing / 100)});
    return line;
}

// Streets of length 100, in rows of `side`.
Lines streets(int side) {
    Lines lines;
    for (int row = 0; row < side; ++row) {
        for (int i = 0; i < side; ++i)
            lines.push_back({{100.0 * i, 50.0 * row}, {100.0 * (i + 1), 50.0 * row}});
    }
    return lines;
}

// layer_of(scale, shift) grows tenfold from scale 1 to 10. That may cost up to 15 times as much.
template <class LayerOf>
void expect_linear_cost(double max_distance, LayerOf layer_of) {
    const auto work_and_bytes = [&](int scale) {
        const MeasuredLines a = measured(layer_of(scale, 0));
        const MeasuredLines b = measured(layer_of(scale, std::min(max_distance / 4, 1.0)));
        const std::uint64_t before = counted_work;
        host_budget().reset_peak();
        const auto found = on_cpu(1, [&](Cpu& cpu) { return solve(cpu, {a, b, max_distance, 30}); });
        EXPECT_TRUE(
            std::ranges::all_of(found, [](const LineStretch& stretch) { return stretch.a == stretch.b; }));
        return std::pair(counted_work - before, host_budget().peak() - host_budget().used());
    };
    const auto [small_work, small_bytes] = work_and_bytes(1);
    const auto [large_work, large_bytes] = work_and_bytes(10);
    EXPECT_LT(large_work, 15 * small_work);
    EXPECT_LT(large_bytes, 15 * small_bytes);
}

TEST(LineMatches, HaveLinearCostAlongOneLongLine) {
    for (const double distance : {5.0, 300.0, infinity})
        expect_linear_cost(distance, [](int scale, double y) { return Lines{wave(3000 * scale, 1, y)}; });
}

TEST(LineMatches, HaveLinearCostAsVerticesGetDenser) {
    expect_linear_cost(15, [](int scale, double y) { return Lines{wave(3000 * scale, 0.1 / scale, y)}; });
}

TEST(LineMatches, HaveLinearCostAmongLongDiagonals) {
    expect_linear_cost(2, [](int scale, double shift) {
        Lines lines;
        for (int i = 0; i < 5 * scale; ++i)
            lines.push_back({{10.0 * i + shift, 0}, {10.0 * i + shift + 1000, 1000}});
        return lines;
    });
}

// Returns the work that was done before the job was refused.
std::uint64_t work_until_refusal(const Lines& lines, double max_distance) {
    const MeasuredLines layer = measured(lines);
    const std::uint64_t before = counted_work;
    try {
        on_cpu(1, [&](Cpu& cpu) { return solve(cpu, {layer, layer, max_distance, 30}); });
        ADD_FAILURE() << "The job was not refused.";
    } catch (const Error& error) {
        EXPECT_NE(std::string_view(error.what()).find("max_distance"), std::string_view::npos);
    }
    return counted_work - before;
}

TEST(LineMatches, RefuseATinyOrHugeDistanceAtOnce) {
    const Lines lines = streets(200);
    for (const double distance : {1e-300, 1e-3, 3000.0, infinity})
        EXPECT_LT(work_until_refusal(lines, distance), 20 * lines.size()) << distance;
}

}  // namespace
}  // namespace shoal::lines::test
