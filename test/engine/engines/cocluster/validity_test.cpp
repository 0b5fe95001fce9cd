#include <gtest/gtest.h>

#include <algorithm>

#include "engine/engines/cocluster/run.hpp"

namespace shoal::cocluster::test {
namespace {

std::vector<Index> possibly_invalid_among(const Shapes& shapes) {
    const Layer none = layer_of({});
    const Layer layer = layer_of(shapes);
    const Vector<Index> rows = on_device(
        [&](auto& device) { return solve(device, OverlapsRequest{{none, layer, 0}}).possibly_invalid; });
    return {rows.begin(), rows.end()};
}

// For small whole numbers, on which float8 is exact.
bool is_simple(const Loop& loop) {
    const auto turn = [](Point a, Point b, Point c) {
        return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
    };
    const std::size_t n = loop.size() - 1;
    for (std::size_t i = 0; i < n; ++i) {
        const Point a = loop[i];
        const Point b = loop[i + 1];
        for (std::size_t j = 0; j < n; ++j) {
            const Point c = loop[j];
            const Point d = loop[j + 1];
            if (j != i && j != (i + 1) % n && turn(a, b, c) == 0 && box_of(a, b).meets(box_of(c, c)))
                return false;
            if (turn(a, b, c) * turn(a, b, d) < 0 && turn(c, d, a) * turn(c, d, b) < 0) return false;
        }
    }
    return true;
}

TEST(Validity, ProvesExactlyTheSimpleRings) {
    std::mt19937 random(1);
    Shapes shapes = skylines(random, 3000);
    std::vector<Index> expected;
    for (Index i = 0; i < shapes.size(); ++i) {
        Loop& loop = shapes[i][0][0];
        Point& moved = loop[1 + random() % (loop.size() - 2)];
        moved = {moved.x + static_cast<double>(random() % 7) - 3,
                 moved.y + static_cast<double>(random() % 7) - 3};
        loop.erase(std::unique(loop.begin(), loop.end()), loop.end());
        if (loop.size() < 4 || !is_simple(loop)) expected.push_back(i);
    }
    EXPECT_GT(expected.size(), 500U);
    EXPECT_LT(expected.size(), 2500U);
    EXPECT_EQ(possibly_invalid_among(shapes), expected);
}

TEST(Validity, FindsOneSmallFaultInALongRing) {
    std::mt19937 random(2);
    Shapes shapes(2, Shape{{star(random, {0, 0}, 1, 1000)}});
    Loop& loop = shapes[1][0][0];
    loop[400] = loop[900];
    EXPECT_EQ(possibly_invalid_among(shapes), std::vector<Index>{1});
}

TEST(Validity, DoubtsRingsThatGoRoundTheirCentresAmiss) {
    const Shapes shapes{
        {{closed({{2, 0}, {0, 2}, {-2, 0}, {0, -2}})}},
        {{closed({{2, 0}, {0, 2}, {-2, 0}, {0, -2}, {1, 0}, {0, 1}, {-1, 0}, {0, -1}})}},  // It winds twice.
        {{closed({{1, 0}, {2, 0}, {1, 0}, {0, 2}, {-2, 0}, {0, -2}})}},    // It runs out and back.
        {{closed({{0, 0}, {2, 2}, {-2, 2}, {0, 0}, {-2, -2}, {2, -2}})}},  // It passes through its centre.
    };
    EXPECT_EQ(possibly_invalid_among(shapes), (std::vector<Index>{1, 2, 3}));
}

TEST(Validity, ChecksHowRingsNest) {
    const auto ring = [](double size) { return box_loop(-size, -size, size, size); };
    const Loop aside = box_loop(20, 0, 21, 1);
    const Shapes shapes{
        {{ring(9), ring(8)}, {ring(7), ring(6)}, {aside}},
        {{ring(9), aside}},                        // A hole lies outside its shell.
        {{ring(9)}, {ring(8)}},                    // A part lies within a part.
        {{ring(9), ring(8), ring(7)}},             // A hole lies within a hole.
        {{ring(9)}, {aside, ring(8)}},             // A hole is in the wrong part.
        {{ring(9), ring(8), ring(6)}, {ring(7)}},  // So is this one, though all windings are 0 or 1.
        {{ring(8), ring(9)}},                      // A shell lies within its hole.
    };
    EXPECT_EQ(possibly_invalid_among(shapes), (std::vector<Index>{1, 2, 3, 4, 5, 6}));
}

TEST(Validity, DoubtsMalformedRings) {
    const Shapes shapes{
        {{box_loop(0, 0, 1, 1), {}}},
        {{{{0, 0}, {1, 0}, {1, 1}, {0, 1}}}},
        {{closed({{0, 0}, {1, 1}, {1, 1}})}},
        {{{}, box_loop(0, 0, 1, 1)}},
        box(0, 0, 1, infinity),
        box(0, 0, std::nan(""), 1),
        box(0, 0, 1e200, 1),
    };
    EXPECT_EQ(possibly_invalid_among(shapes), (std::vector<Index>{1, 2, 3, 4, 5, 6}));
    EXPECT_EQ(layer_of(shapes).polygons[6].fault, Fault::out_of_range);
}

}  // namespace
}  // namespace shoal::cocluster::test
