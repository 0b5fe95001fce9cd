#include <gtest/gtest.h>

#include <algorithm>

#include "engine/engines/cocluster/run.hpp"

namespace shoal::cocluster::test {
namespace {

void expect_areas_by_strips(const Shapes& a, const Shapes& b) {
    Areas found = shared_areas(a, b);
    ASSERT_FALSE(found.empty());
    for (Index i = 0; i < a.size(); ++i) {
        for (Index j = 0; j < b.size(); ++j) {
            const double expected = area_by_strips(a[i], b[j]);
            ASSERT_EQ(found.contains({i, j}), expected > 1e-9) << i << " " << j;
            ASSERT_NEAR((found[{i, j}]), expected, 1e-11) << i << " " << j;
        }
    }
}

template <class Change>
Shapes with_loops(Shapes shapes, Change change) {
    for (Shape& shape : shapes) {
        for (Part& part : shape) std::ranges::for_each(part, change);
    }
    return shapes;
}

Shapes turned(const Shapes& shapes, double angle) {
    return with_loops(shapes, [=](Loop& loop) {
        for (Point& p : loop) {
            p = {p.x * std::cos(angle) - p.y * std::sin(angle),
                 p.x * std::sin(angle) + p.y * std::cos(angle)};
        }
    });
}

TEST(SharedArea, OfConcaveAndHoledPolygons) {
    std::mt19937 random(2);
    expect_areas_by_strips(scattered_stars(random, 30, 6, 30), scattered_stars(random, 25, 6, 30));
}

TEST(SharedArea, OfPolygonsThatShareEdgesAndCorners) {
    std::mt19937 random(3);
    const Shapes a = skylines(random, 40);
    const Shapes b = skylines(random, 50);
    expect_areas_by_strips(a, b);
    // After rounding, each former touch is a tiny gap or a tiny overlap.
    expect_areas_by_strips(turned(a, 0.7), turned(b, 0.7));
}

TEST(SharedArea, OfLongOutlinesWithSmallAndLongOnes) {
    std::mt19937 random(4);
    const Shapes a{{{star(random, {3, 3}, 3, 700), star(random, {3, 3}, 1, 300)}}};
    Shapes b = scattered_stars(random, 8, 6, 8);
    b.push_back({{star(random, {6, 3}, 2, 600)}});
    b.push_back(box(-1, -1, 7, 7));
    b.push_back({{closed({{-1, -1}, {7, 6}, {7, 7}})}});
    expect_areas_by_strips(a, b);
}

TEST(SharedArea, OfLongSlantingSlivers) {
    std::mt19937 random(9);
    std::uniform_real_distribution<double> unit;
    Shapes a(1);  // This row has no area.
    Shapes b;
    for (int i = 0; i < 60; ++i) {
        a.push_back({{closed(
            {{unit(random), 0.01 * i}, {9, 0.01 * i + 0.05 * unit(random)}, {9, 0.01 * i + 0.06}})}});
        b.push_back(box(4 * unit(random), 0.02 * i, i % 9 == 0 ? 4.01 : 9, 0.02 * i + 0.01));
    }
    for (const double angle : {0.6, 2.0}) {
        expect_areas_by_strips(turned(a, angle), turned(b, angle));
        expect_areas_by_strips(turned(a, angle), turned(scattered_stars(random, 5, 2, 8), angle));
    }
}

TEST(SharedArea, OfSlantingBordersWhoseJitterDwarfsTheirSteps) {
    std::mt19937 random(10);
    std::uniform_real_distribution<double> unit;
    const auto strip = [&](double far_x) {
        Loop loop{{far_x, 0}};
        for (int i = 0; i <= 200; ++i) loop.push_back({unit(random), 0.01 * i});
        loop.push_back({far_x, 2});
        return turned({{{closed(loop)}}}, 0.6);
    };
    const Shapes west = strip(-2);
    expect_areas_by_strips(west, strip(3));
}

TEST(SharedArea, OfManyIslandsAndHolesInAnyOrder) {
    std::mt19937 random(5);
    Shape islands;
    Part sieve{box_loop(-1, -1, 9, 9)};
    for (int i = 0; i < 64; ++i) {
        const int cell = i * 27 % 64;
        const Point centre{static_cast<double>(cell % 8), std::floor(cell / 8.0)};
        islands.push_back({star(random, centre, 0.45, 11), star(random, centre, 0.2, 5)});
        sieve.push_back(star(random, centre, 0.4, 7));
    }
    Shapes b = scattered_stars(random, 10, 8, 8);
    b.push_back({sieve});
    expect_areas_by_strips({islands, {sieve}}, b);
}

TEST(SharedArea, WithACopyIsThePolygonsOwnToTheBit) {
    std::mt19937 random(6);
    Shapes shapes = scattered_stars(random, 40, 500, 200);
    shapes.push_back({{closed({{5e6, 5e6}, {5e6 + 100, 5e6 + 100}, {5e6 + 50, 5e6 + 50.00000001}})}});
    const Layer layer = layer_of(shapes);
    Areas found = shared_areas(shapes, shapes, 1);
    for (Index i = 0; i < shapes.size(); ++i) EXPECT_EQ((found[{i, i}]), layer.polygons[i].area);
}

TEST(SharedArea, IgnoresRingDirectionAndRepeatedVertices) {
    std::mt19937 random(7);
    const Shapes a = scattered_stars(random, 30, 6, 40);
    const Shapes b = scattered_stars(random, 30, 6, 40);
    const Shapes reversed = with_loops(a, [](Loop& loop) { std::ranges::reverse(loop); });
    const Shapes stuttering =
        with_loops(b, [](Loop& loop) { loop.insert(loop.begin() + 2, 20, Point(loop[2])); });
    EXPECT_EQ(shared_areas(reversed, stuttering), shared_areas(a, b));
}

TEST(SharedArea, ScalesExactlyWithTheUnit) {
    std::mt19937 random(8);
    const Shapes a = scattered_stars(random, 10, 3, 20);
    const Shapes b = scattered_stars(random, 10, 3, 20);
    for (const double unit : {0x1p-300, 0x1p300}) {
        const auto scale = [=](Loop& loop) {
            for (Point& p : loop) p = {p.x * unit, p.y * unit};
        };
        Areas expected = shared_areas(a, b);
        for (auto& [pair, area] : expected) area *= unit * unit;
        EXPECT_EQ(shared_areas(with_loops(a, scale), with_loops(b, scale)), expected);
    }
}

TEST(SharedArea, OfTinyPolygonsOnAContinentsLongEdge) {
    const Shapes continent{{{closed({{-3e6, -3e6}, {7e6, -3e6}, {7e6, 7e6}})}}};
    constexpr double size = 0x1p-10;
    Shapes tiny;
    Areas expected;
    for (Index i = 0; i < 100; i += 2) {
        const double x = 12345.625 * i;
        tiny.push_back(box(x - size, x, x, x + size));  // This box touches it with a corner.
        tiny.push_back(box(x, x, x + size, x + size));
        expected[{0, i + 1}] = size * size / 2;
    }
    EXPECT_EQ(shared_areas(continent, tiny), expected);
}

}  // namespace
}  // namespace shoal::cocluster::test
