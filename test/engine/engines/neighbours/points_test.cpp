#include "engine/engines/neighbours/oracle.hpp"

namespace shoal::neighbours {
namespace {

Points some_of(Points points, std::size_t begin, std::size_t end) {
    const auto part = [&](auto all) {
        return all.empty() ? all : all.subspan(begin * points.dimensions, (end - begin) * points.dimensions);
    };
    points.doubles = part(points.doubles);
    points.floats = part(points.floats);
    return points;
}

// The first `queries` rows search the others. If there are none, all rows search each other.
void expect_neighbours(const Points& points, std::size_t queries, Index k, double radius,
                       std::size_t rows_checked = max_rows) {
    NeighbourRequest request{some_of(points, queries, points.rows()), std::nullopt, k, radius};
    if (queries > 0) request.queries = some_of(points, 0, queries);
    const NeighbourResult found = neighbours_of(request);
    const std::size_t lists = queries > 0 ? queries : points.rows();
    ASSERT_EQ(found.starts.size(), lists + 1);
    for (std::size_t i = 0; i < lists; i += divide_up(lists, rows_checked)) {
        NeighbourList expected;
        for (std::size_t j = queries; j < points.rows(); ++j) {
            if (const double d = distance(points, i, j); j != i && d <= radius)
                expected.emplace_back(d, j - queries);
        }
        ASSERT_EQ(list_of(found, i), nearest_of(std::move(expected), k)) << "query " << i;
    }
}

TEST(Neighbours, PointsFollowTheDefinition) {
    for (int seed = 0; seed < 180; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, some_rows(random, 700),
                             one_of<std::size_t>(random, {1, 2, 2, 3, 5, 7, 68, 70}), metric_for(seed));
        const std::size_t queries = seed % 2 == 0 ? 0 : random() % (c.points.rows() + 1);
        const auto k = one_of<Index>(random, {1, 1, 2, 5, 40, max_rows});
        expect_neighbours(c.points, queries, k, random() % 2 == 0 ? infinity : c.radius, 150);
    }
}

TEST(Neighbours, VectorsInCellsFollowTheDefinition) {
    for (int seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, 5000 + random() % 5000, one_of<std::size_t>(random, {7, 9, 36}),
                             metric_for(seed));
        expect_neighbours(c.points, seed % 2 == 0 ? 0 : 700, one_of<Index>(random, {1, 10, 70}),
                          random() % 2 == 0 ? infinity : c.radius, 100);
    }
}

TEST(Neighbours, LongListsFollowTheDefinition) {
    for (int seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, 3000, seed < 3 ? 2 : 9, metric_for(seed));
        expect_neighbours(c.points, 5, seed % 2 == 0 ? 1500 : max_rows,
                          std::fmin(k_distance(c.points, 0, 2000), infinity));
    }
}

// The squares of these distances differ in their last bit, but their roots do not.
TEST(Neighbours, EqualDistancesGoToTheEarlierRow) {
    const std::vector<double> values{0, 0, 1, 0x1p-26, 1, 0};
    const NeighbourResult found = neighbours_of({Points{.doubles = values}});
    EXPECT_EQ(list_of(found, 0), (NeighbourList{{1.0, 1}}));
}

TEST(Neighbours, CopiesAndOutsideQueriesTakeLinearWork) {
    constexpr std::size_t rows = 50000;
    Random random(1);
    std::vector<double> spread(2 * rows);
    for (double& x : spread) x = std::uniform_real_distribution<double>()(random);
    const std::vector<double> copies(2 * rows, 0.5);
    const Points all{.doubles = spread};
    const NeighbourResult found =
        expect_work(rows * 5, [&] { return neighbours_of({Points{.doubles = copies}, {}, 2}); });
    EXPECT_EQ(list_of(found, 1), (NeighbourList{{0.0, 0}, {0.0, 2}}));
    EXPECT_EQ(list_of(found, rows - 1), (NeighbourList{{0.0, 0}, {0.0, 1}}));
    expect_work(rows * 2, [&] { return neighbours_of({all, some_of(all, 0, rows / 100), 2}); });
}

TEST(Neighbours, TooManyPairsAreRefusedEarly) {
    constexpr std::size_t rows = 50000;
    const std::vector<double> values(8 * rows, 1.0);
    const std::size_t old_limit = host_budget().limit();
    host_budget().set_limit(host_budget().used() + (std::size_t{100} << 20));
    for (const std::size_t dimensions : {2, 8}) {
        for (const double radius : {1.0, infinity}) {
            const Points points{dimensions, Metric::euclidean, std::span(values).first(rows * dimensions)};
            const std::string hint = expect_work(rows * 250, [&] {
                try {
                    neighbours_of({points, {}, 20000, radius});
                } catch (const Error& error) {
                    return error.hint;
                }
                return std::string();
            });
            EXPECT_TRUE(hint.starts_with("Lower k or max_distance")) << hint;
        }
    }
    host_budget().set_limit(old_limit);
}

}  // namespace
}  // namespace shoal::neighbours
