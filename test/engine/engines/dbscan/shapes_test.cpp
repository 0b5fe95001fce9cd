#include <algorithm>
#include <complex>
#include <numbers>
#include <numeric>
#include <random>

#include "engine/devices.hpp"
#include "engine/engines/dbscan/oracle.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::dbscan {
namespace {

using Random = std::mt19937_64;
using Place = std::complex<double>;
using geometry::Point;

// Collects shapes one path at a time.
class ShapeRows {
public:
    void begin_polygon() { role_ = geometry::PathRole::shell; }
    void end_polygon() { role_ = geometry::PathRole::line; }
    void add_line(std::span<const Point> path, bool has_arcs = false) {
        row_.push_back({{path.begin(), path.end()}, role_, has_arcs});
        if (role_ == geometry::PathRole::shell) role_ = geometry::PathRole::hole;
    }
    void add_arcs(std::span<const Point> path) { add_line(path, true); }
    void end_row() {
        Job job;
        Cpu cpu(job, 1);
        store_.append(cpu, 1, [&](std::size_t /*row*/, geometry::PathVisitor visit) {
            for (const auto& [points, role, has_arcs] : row_)
                visit(
                    {std::as_bytes(std::span(points)).data(), points.size(), sizeof(Point), role, has_arcs});
        });
        spatial::sort_paths(cpu, store_, store_.rows() - 1);
        row_.clear();
    }

    geometry::Shapes rows(std::size_t begin, std::size_t end) const {
        return {store_.points, store_.paths, std::span(store_.first_paths).subspan(begin, end - begin + 1)};
    }
    ClusterRequest request(const Density& density) const { return {store_.view(), density}; }

private:
    geometry::ShapeStore store_;
    std::vector<std::tuple<std::vector<Point>, geometry::PathRole, bool>> row_;
    geometry::PathRole role_ = geometry::PathRole::line;
};

// The oracle sees a shape as the points within `radius` of a segment, or as a ring around `start`. The
// engine sees what add_to makes of it.
struct Figure {
    enum Kind { point, line, disc, ring } kind;
    Place start;
    Place end;
    double radius = 0;

    void add_to(ShapeRows& shapes, Random& random) const {
        const auto xy = [](Place p) { return Point{p.real(), p.imag()}; };
        std::vector<Point> path{xy(start)};
        const int pieces = random() % 8 == 0 ? 600 : 1 + static_cast<int>(random() % 4);
        if (kind == point || kind == line) {
            for (int i = 1; kind == line && i <= pieces; ++i)
                path.push_back(xy(start + (end - start) * (1.0 * i / pieces)));
            return shapes.add_line(path);
        }
        path.clear();
        const double turn = static_cast<double>(random() % 7);
        for (int i = 0; i < 2 * pieces; ++i)
            path.push_back(xy(start + std::polar(radius, turn + std::numbers::pi * i / pieces)));
        path.push_back(path[0]);
        if (random() % 2 == 0) std::ranges::reverse(path);
        if (kind == disc) shapes.begin_polygon();
        shapes.add_arcs(path);
        shapes.end_polygon();
    }

    double nearest_to(Place p) const {
        if (kind != line) return std::abs(p - start);
        const double t = std::clamp(((p - start) / (end - start)).real(), 0.0, 1.0);
        return std::abs(p - start - (end - start) * t);
    }
    double farthest_from(Place p) const { return std::max(std::abs(p - start), std::abs(p - end)) + radius; }
};

double distance(const Figure& a, const Figure& b) {
    if (a.kind > b.kind) return distance(b, a);
    if (b.kind != Figure::line) {
        const auto in_hole = [](const Figure& inner, const Figure& outer) {
            return outer.kind == Figure::ring ? outer.radius - inner.farthest_from(outer.start) : 0;
        };
        return std::max({a.nearest_to(b.start) - a.radius - b.radius, in_hole(a, b), in_hole(b, a)});
    }
    const auto straddles = [](const Figure& f, const Figure& line) {
        const Place along = line.end - line.start;
        return ((f.start - line.start) / along).imag() * ((f.end - line.start) / along).imag() < 0;
    };
    if (straddles(a, b) && straddles(b, a)) return 0;
    return std::min({a.nearest_to(b.start), a.nearest_to(b.end), b.nearest_to(a.start), b.nearest_to(a.end)});
}

Figure some_figure(Random& random, double extent) {
    std::uniform_real_distribution<double> share;
    const Place start{extent * share(random), extent * share(random)};
    Figure figure{static_cast<Figure::Kind>(random() % 4), start, start};
    const double size = (random() % 20 == 0 ? 20 : 2) * (0.01 + share(random));
    if (figure.kind == Figure::line) figure.end += std::polar(size, 7 * share(random));
    if (figure.kind >= Figure::disc) figure.radius = size;
    return figure;
}

Vector<Label> labels_of(const ShapeRows& shapes, const Density& density) {
    return test::solved(shapes.request(density)).labels;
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
        EXPECT_EQ(test::on_cpu(1, [&](Cpu& cpu) { return solve(cpu, shapes.request(density)).labels; }),
                  expected);
    }
}

// The figures' distances are rounded differently from the engine's. So they check the distances of all pairs,
// and those then give the exact answer for any k and radius.
TEST(Neighbours, ShapesFollowTheDefinition) {
    for (int seed = 0; seed < 40; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        std::vector<std::optional<Figure>> figures(1 + random() % 100);
        ShapeRows shapes;
        for (std::size_t i = 0; i < figures.size(); ++i) {
            // Each number stands for one shape, so that there are copies.
            Random of_shape(seed % 5 == 0 ? random() % 12 : random());
            if (of_shape() % 10 != 0) figures[i] = some_figure(of_shape, seed % 3 == 0 ? 10 : 100);
            if (figures[i]) figures[i]->add_to(shapes, of_shape);
            shapes.end_row();
        }
        const std::size_t first = seed % 2 == 0 ? 0 : 1 + random() % figures.size();
        NeighbourRequest request{shapes.rows(first, figures.size()), std::nullopt, max_rows};
        if (first > 0) request.queries = shapes.rows(0, first);
        const NeighbourResult all = neighbours_of(request);
        request.k = std::array<Index, 4>{1, 2, 7, max_rows}[random() % 4];
        if (!all.distances.empty() && random() % 2 == 0)
            request.max_distance = all.distances[random() % all.distances.size()];
        const NeighbourResult some = neighbours_of(request);

        const auto others =
            std::ranges::count_if(std::span(figures).subspan(first), &std::optional<Figure>::has_value);
        for (std::size_t i = 0; i < (first > 0 ? first : figures.size()); ++i) {
            NeighbourList list = list_of(all, i);
            ASSERT_EQ(list.size(), figures[i] ? others - (first > 0 ? 0 : 1) : 0);
            for (const auto& [found, row] : list)
                ASSERT_NEAR(found, std::max(0.0, distance(*figures[i], *figures[first + row])), 1e-6);
            std::erase_if(list, [&](const auto& pair) { return pair.first > request.max_distance; });
            ASSERT_EQ(list_of(some, i), nearest_of(list, request.k));
        }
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
    const auto labels = labels_in_linear_work(shapes.request({0, 5}), 600);
    for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(labels[i], Label(i % 2, true));

    // Each shape is now within the time of just one other in its stack.
    std::vector<std::int64_t> times(labels.size());
    for (std::size_t i = 0; i < times.size(); ++i) times[i] = static_cast<std::int64_t>(i / 4) * 10;
    const auto timed = labels_in_linear_work(
        shapes.request({.eps = 0, .min_points = 2, .times = times, .eps_time = 9}), 600);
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
            const NeighbourResult nearest = neighbours_of({shapes.rows(0, 2 * n), {}, 1, 0.1});
            for (std::size_t i = 2; i < 2 * n; ++i) {
                ASSERT_EQ(labels[i], Label(i % 2, true));
                ASSERT_EQ(list_of(nearest, i), (NeighbourList{{0.0, i % 2}}));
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

// Each edge of the line is nearer to a query than the one before it, until the nearest.
TEST(DbscanGrowth, DistancesToALongLine) {
    expect_linear_growth(1000, [](std::size_t n) {
        std::vector<Point> line(n);
        for (std::size_t i = 0; i < n; ++i) line[i] = {static_cast<double>(i), 0};
        ShapeRows shapes;
        shapes.add_line(line);
        shapes.end_row();
        for (const Point vertex : line) {
            shapes.add_line(std::vector{vertex + Point{0, 3}});
            shapes.end_row();
        }
        const NeighbourResult nearest = neighbours_of({shapes.rows(0, 1), shapes.rows(1, n + 1)});
        EXPECT_EQ(nearest.distances, Vector<double>(n, 3));
    });
}

}  // namespace
}  // namespace shoal::dbscan
