#include "engine/engines/neighbours/oracle.hpp"
#include "engine/spatial/random_shapes.hpp"

namespace shoal::neighbours {
namespace {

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

// Each edge of the line is nearer to a query than the one before it, until the nearest.
TEST(NeighbourGrowth, DistancesToALongLine) {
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

enum class Nested : std::uint8_t { diagonals, circles, squares, annuli };

// Adds the shape at this level. Neighbouring levels are between 0.3 and 1 apart.
void add_nested(ShapeRows& shapes, Nested kind, double level) {
    const auto add_ring = [&](double radius) {
        const int sides = kind == Nested::squares ? 4 : 12;
        std::vector<Point> ring;
        for (int i = 0; i <= sides; ++i) {
            const Place place = std::polar(radius, 2 * std::numbers::pi * (i % sides) / sides);
            ring.push_back({5e5 + place.real(), 4e6 + place.imag()});
        }
        shapes.add_line(ring);
    };
    if (kind == Nested::diagonals) shapes.add_line(std::vector<Point>{{level, 0}, {level + 1e5, 1e5}});
    if (kind == Nested::annuli) shapes.begin_polygon();
    if (kind != Nested::diagonals) add_ring(level + 1);
    if (kind == Nested::annuli) add_ring(level + 0.7);
    shapes.end_polygon();
    shapes.end_row();
}

TEST(NeighbourGrowth, RingsAndDiagonals) {
    for (const Nested kind : {Nested::diagonals, Nested::circles, Nested::squares, Nested::annuli}) {
        SCOPED_TRACE(static_cast<int>(kind));
        expect_linear_growth(kind == Nested::diagonals ? 1000 : 300, [&](Index n) {
            ShapeRows shapes;
            for (Index i = 0; i < n; ++i) add_nested(shapes, kind, i);
            const NeighbourResult own = neighbours_of({shapes.all(), {}, 2});
            for (Index i = 1; i + 1 < n; ++i)
                ASSERT_EQ(std::minmax({own.rows[2 * i], own.rows[2 * i + 1]}), std::pair(i - 1, i + 1));
        });
    }
}

TEST(NeighbourGrowth, OutsideQueriesAmongRingsAndDiagonals) {
    constexpr Index n = 2000;
    for (const Nested kind : {Nested::diagonals, Nested::squares}) {
        ShapeRows shapes;
        for (Index i = 0; i < 2 * n; ++i) add_nested(shapes, kind, i < n ? i : i - n + 0.1);
        const std::uint64_t before = counted_work;
        neighbours_of({shapes.rows(0, n)});
        const NeighbourResult found = expect_work(5 * static_cast<double>(counted_work - before), [&] {
            return neighbours_of({shapes.rows(0, n), shapes.rows(n, 2 * n)});
        });
        for (Index i = 0; i < n; ++i) ASSERT_EQ(found.rows[i], i);
    }
}

// All boxes overlap, and the middle of a model is inside some polygons and in the holes of others.
TEST(Neighbours, CrowdedShapesFollowTheirDistances) {
    for (int seed = 0; seed < 10; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        std::uniform_real_distribution<double> share;
        ShapeRows shapes;
        for (int row = 0; row < 80; ++row) {
            const double radius = 50 + 50 * share(random);
            if (random() % 2 == 0) shapes.begin_polygon();
            for (int rings = random() % 20 == 0 ? 1 : 2; rings > 0; --rings) {
                std::vector<Point> ring;
                for (int i = 0; i < 3 + seed; ++i) {
                    const Place place = std::polar(radius + 0.3 * rings + 0.2 * share(random),
                                                   2 * std::numbers::pi * i / (3 + seed));
                    ring.push_back({place.real(), place.imag()});
                }
                ring.push_back(ring[0]);
                shapes.add_line(ring);
            }
            shapes.end_polygon();
            shapes.end_row();
        }
        // A search for all rows can skip none.
        const NeighbourResult all = neighbours_of({shapes.all(), {}, max_rows});
        const NeighbourResult some = neighbours_of({shapes.all(), {}, 9, 1.5});
        for (std::size_t i = 0; i < 80; ++i) {
            NeighbourList list = list_of(all, i);
            std::erase_if(list, [](const auto& pair) { return pair.first > 1.5; });
            ASSERT_EQ(list_of(some, i), nearest_of(list, 9));
        }
    }
}

TEST(NeighbourGrowth, CopiesOfTwoLinesWithOneCentre) {
    using Line = std::vector<Point>;
    const std::array lines{Line{{0, 0}, {100, 100}}, Line{{-1, 0}, {-1, 101}, {101, 101}, {101, -1}}};
    expect_linear_growth(3000, [&](std::size_t n) {
        ShapeRows shapes;
        for (std::size_t i = 0; i < n; ++i) {
            shapes.add_line(lines[i % 2]);
            shapes.end_row();
        }
        const NeighbourResult nearest = neighbours_of({shapes.all(), {}, 1, 0.1});
        for (std::size_t i = 2; i < n; ++i) ASSERT_EQ(list_of(nearest, i), (NeighbourList{{0.0, i % 2}}));
    });
}

}  // namespace
}  // namespace shoal::neighbours
