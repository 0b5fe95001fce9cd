#include <numeric>

#include "engine/engines/dbscan/oracle.hpp"
#include "engine/spatial/random_shapes.hpp"

namespace shoal::dbscan {
namespace {

Vector<Label> labels_of(const ShapeRows& shapes, const Density& density) {
    return test::solved(ClusterRequest{shapes.all(), density}).labels;
}

TEST(DbscanShapes, FollowTheDefinition) {
    for (int seed = 0; seed < 70; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        std::vector<std::vector<Figure>> rows(seed < 3 ? seed : random() % (seed < 40 ? 300 : 33));
        ShapeRows shapes;
        std::vector<double> weights;
        std::vector<std::int64_t> times;
        for (auto& figures : rows) {
            for (std::size_t parts = random() % 8 == 0 ? random() % 4 : 1; parts > 0; --parts) {
                figures.push_back(some_figure(random, seed % 2 == 0 ? 30 : 100));
                figures.back().add_to(shapes, random);
            }
            shapes.end_row();
            weights.push_back(static_cast<double>(random() % 4) / (seed % 2 == 0 ? 20 : 2));
            times.push_back(static_cast<std::int64_t>(random() % 10));
        }
        Density density{std::array{0.0, 0.5, 2.0, 8.0, infinity}[seed % 5],
                        std::array<Index, 5>{1, 2, 4, 8, 60}[random() % 5]};
        if (seed % 3 == 1) density.weights = weights;
        if (seed % 4 == 1) density = {density.eps, density.min_points, density.weights, times, 3};
        const auto is_near = [&](std::size_t i, std::size_t j) {
            return std::ranges::any_of(rows[i], [&](const Figure& a) {
                return std::ranges::any_of(rows[j],
                                           [&](const Figure& b) { return distance(a, b) <= density.eps; });
            });
        };
        const Vector<Label> expected = by_definition(rows.size(), density, is_near);
        EXPECT_EQ(labels_of(shapes, density), expected);
        EXPECT_EQ(test::on_cpu(
                      1, [&](Cpu& cpu) { return solve(cpu, ClusterRequest{shapes.all(), density}).labels; }),
                  expected);
    }
}

void add_square(ShapeRows& shapes, double low, double high) {
    shapes.add_line(std::vector<Point>{{low, low}, {high, low}, {high, high}, {low, high}, {low, low}});
}

TEST(DbscanShapes, HolesAreOutsideAndOverlapsInside) {
    ShapeRows shapes;
    shapes.begin_polygon();
    add_square(shapes, 0, 10);
    add_square(shapes, 2, 8);
    shapes.begin_polygon();
    add_square(shapes, 7, 12);
    shapes.end_polygon();
    shapes.end_row();
    for (const Point point : {Point{5, 5}, Point{9, 9}, Point{1, 2}, Point{-1, 2}}) {
        shapes.add_line({&point, 1});
        shapes.end_row();
    }
    const Label in(0, true);
    EXPECT_EQ(labels_of(shapes, {0, 2}), (Vector<Label>{in, Label::noise(), in, in, Label::noise()}));
}

// Each shape is near half of all shapes, so a plain search would be quadratic.
TEST(DbscanShapes, StackedShapesAreTakenWhole) {
    ShapeRows shapes;
    for (int i = 0; i < 100000; ++i) {
        add_square(shapes, i % 2 * 10, i % 2 * 10 + 1);
        shapes.end_row();
    }
    const auto labels = labels_in_linear_work(ClusterRequest{shapes.all(), {0, 5}}, 600);
    for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(labels[i], Label(i % 2, true));

    // Each shape is now within the time of just one other in its stack.
    std::vector<std::int64_t> times(labels.size());
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = static_cast<std::int64_t>(i / 4) * 10;
    const auto timed = labels_in_linear_work(
        ClusterRequest{shapes.all(), {.eps = 0, .min_points = 2, .times = times, .eps_time = 9}}, 600);
    for (std::size_t i = 0; i < timed.size(); ++i) ASSERT_EQ(timed[i], Label(i / 4 * 2 + i % 2, true));
}

// A checkerboard's rings are shuffled, and so must be sorted without losing their polygons.
TEST(DbscanShapes, ManyPolygonsKeepTheirHoles) {
    constexpr int side = 12;
    Random random(1);
    std::vector<int> squares(side * side);
    std::iota(squares.begin(), squares.end(), 0);
    std::ranges::shuffle(squares, random);
    const auto corner = [](int square) {
        return Point{square % side * 10.0, std::floor(square / (1.0 * side)) * 10};
    };
    ShapeRows shapes;
    const auto add_ring = [&](Point low, double size) {
        shapes.add_line(std::vector<Point>{low, low + Point{size, 0}, low + Point{size, size},
                                           low + Point{0, size}, low});
    };
    // The first row is one polygon with many holes, beside polygons that have one hole each.
    shapes.add_line(std::vector<Point>{{-50, -50}});
    shapes.begin_polygon();
    add_ring({195, -5}, 130);
    for (const int square : squares) add_ring(corner(square) + Point{202, 2}, 4);
    for (const int square : squares) {
        shapes.begin_polygon();
        add_ring(corner(square), 8);
        add_ring(corner(square) + Point{2, 2}, 4);
    }
    shapes.end_polygon();
    shapes.end_row();
    Vector<Label> expected{Label(0, true)};
    for (const int square : squares) {
        for (const Point offset : {Point{1, 3}, Point{3, 3}, Point{201, 3}, Point{203, 3}}) {
            shapes.add_line(std::vector<Point>{corner(square) + offset});
            shapes.end_row();
            expected.push_back(offset.x == 1 || offset.x == 201 ? Label(0, true) : Label::noise());
        }
    }
    EXPECT_EQ(labels_of(shapes, {0, 2}), expected);
}

Point random_point(Random& random) {
    std::uniform_real_distribution<double> share;
    return {share(random), share(random)};
}

// A single light row keeps the first window from being chosen by the weights.
TEST(DbscanGrowth, HeavyPointsBesideALine) {
    for (const double lightest : {1e6, 0.0}) {
        expect_linear_growth(2000, [&](std::size_t n) {
            Random random(1);
            ShapeRows shapes;
            shapes.add_line(std::vector<Point>{{50, 50}, {60, 60}});
            shapes.end_row();
            for (std::size_t i = 0; i < n; ++i) {
                shapes.add_line(std::vector{random_point(random)});
                shapes.end_row();
            }
            std::vector<double> weights(n + 1, 1e6);
            weights[0] = lightest;
            EXPECT_EQ(std::ranges::count(labels_of(shapes, {2, 3000000, weights}), Label(0, true)), n);
        });
    }
}

// The boxes of the two lines overlap. In the second pair they also have the same centre.
TEST(DbscanGrowth, CopiesOfTwoLinesThatAreApart) {
    using Line = std::vector<Point>;
    const Line diagonal{{0, 0}, {100, 100}};
    for (const Line& other : {Line{{0, 1}, {100, 101}}, Line{{-1, 0}, {-1, 101}, {101, 101}, {101, -1}}}) {
        expect_linear_growth(1500, [&](std::size_t n) {
            ShapeRows shapes;
            for (std::size_t i = 0; i < 2 * n; ++i) {
                shapes.add_line(i % 2 == 0 ? diagonal : other);
                shapes.end_row();
            }
            const Vector<Label> labels = labels_of(shapes, {0.1, 5});
            for (std::size_t i = 2; i < 2 * n; ++i) {
                ASSERT_EQ(labels[i], Label(i % 2, true));
            }
        });
    }
}

TEST(DbscanGrowth, MultipointsInNoOrder) {
    expect_linear_growth(2000, [](std::size_t n) {
        Random random(1);
        ShapeRows shapes;
        for (int row = 0; row < 2; ++row) {
            for (std::size_t i = 0; i < n; ++i) shapes.add_line(std::vector{random_point(random)});
            shapes.end_row();
        }
        EXPECT_EQ(labels_of(shapes, {1e-9, 2}), Vector<Label>(2, Label::noise()));
    });
}

TEST(DbscanGrowth, PointsAmongTheTeethOfAComb) {
    expect_linear_growth(3000, [](std::size_t n) {
        // The teeth are 1 wide, and start at the even numbers.
        const double width = static_cast<double>(n) / 2;
        std::vector<Point> ring{{width, -1}, {0, -1}};
        for (std::size_t tooth = 0; tooth < n / 4; ++tooth) {
            const double x = 2.0 * static_cast<double>(tooth);
            ring.insert(ring.end(), {{x, 100}, {x + 1, 100}, {x + 1, 0}, {x + 2, 0}});
        }
        ring.push_back(ring[0]);
        ShapeRows shapes;
        shapes.begin_polygon();
        shapes.add_line(ring);
        shapes.end_row();
        Vector<Label> expected{Label(0, true)};
        for (std::size_t i = 0; i < n; ++i) {
            shapes.add_line(std::vector<Point>{{std::floor(i / 2.0) + 0.5, 30.0 + 40.0 * (i % 2)}});
            shapes.end_row();
            expected.push_back(i / 2 % 2 == 0 ? Label(0, true) : Label::noise());
        }
        EXPECT_EQ(labels_of(shapes, {0.1, 2}), expected);
    });
}

}  // namespace
}  // namespace shoal::dbscan
