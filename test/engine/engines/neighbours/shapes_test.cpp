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
