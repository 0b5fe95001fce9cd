#include "geometry/polyline.hpp"

#include <gtest/gtest.h>

#include <random>

#include "engine/engines/cocluster/shapes.hpp"

namespace shoal::cocluster::test {
namespace {

using geometry::Polyline;

bool touch(const Point* a, const Point* b) {
    const auto straddles = [](const Point* edge, const Point* line) {
        return orientation(line[0], line[1], edge[0]) * orientation(line[0], line[1], edge[1]) <= 0;
    };
    return box_of(a[0], a[1]).meets(box_of(b[0], b[1])) && straddles(a, b) && straddles(b, a);
}

// The paths have long teeth on a coarse grid, which often touch. Rotation turns each touch into a near touch.
Loop comb(std::mt19937& random, Index edges, double angle) {
    Loop points;
    for (Index i = 0; i <= edges; ++i) {
        const double x = 30.0 * (i % 2) + 10.0 * static_cast<double>(random() % 3);
        const auto y = static_cast<double>(i + random() % 2);
        points.push_back(
            {x * std::cos(angle) - y * std::sin(angle), x * std::sin(angle) + y * std::cos(angle)});
    }
    return points;
}

TEST(Polylines, KeepAllEdgesThatTouchAndFewOthers) {
    std::mt19937 random(1);
    int touching = 0;
    int kept = 0;
    int by_boxes = 0;
    for (Index round = 0; round < 20000; ++round) {
        const double angle = round % 50 * 0.13;
        const Loop a = comb(random, 8 - round % 3, angle);
        const Loop b = comb(random, 8 - round % 7, angle);
        const Polyline a_path{a.data(), static_cast<Index>(a.size() - 1)};
        const Polyline b_path{b.data(), static_cast<Index>(b.size() - 1)};
        std::uint64_t expected = 0;
        for (Index i = 0; i < a_path.edges; ++i) {
            for (Index j = 0; j < b_path.edges; ++j) {
                if (touch(&a[i], &b[j])) expected |= std::uint64_t{1} << (8 * i + j);
            }
        }
        const std::uint64_t found = edges_near(a_path, b_path);
        ASSERT_EQ(found & expected, expected) << round;
        touching += bit_count(expected);
        kept += bit_count(found);
        by_boxes += bit_count(edges_whose_boxes_meet(a_path, b_path));
    }
    EXPECT_GT(touching, 100000);
    EXPECT_LT(kept - touching, (by_boxes - touching) * 0.7);
}

TEST(Polylines, MeetABoxAtItsVeryCorner) {
    std::mt19937 random(2);
    const auto draw = [&] { return static_cast<double>(1 + random() % 1000000); };
    for (int i = 0; i < 20000; ++i) {
        const Point step{draw(), draw()};
        const auto at = [&](double steps) { return Point{step.x * steps, step.y * steps}; };
        const Point from = at(-draw() * 1000);
        const Point to = at(draw() * 1000);
        const Point corner = at(draw() * 0x1p-40);
        ASSERT_TRUE(segment_may_meet(from, to, box_of(corner, {corner.x - 1, corner.y + 1})));
        ASSERT_TRUE(segment_may_meet(from, to, box_of(corner, {corner.x + 1, corner.y - 1})));
        ASSERT_FALSE(segment_may_meet(from, to, geometry::box_of({-1e3, 1e3}, {-2e3, 2e3})));
    }
}

}  // namespace
}  // namespace shoal::cocluster::test
