#include "engine/engines/neighbours/oracle.hpp"

namespace shoal::neighbours {
namespace {

void expect_k_distances(const Points& points, Index k, std::size_t rows_checked) {
    const auto found = test::solved(KDistanceRequest{points, k}).distances;
    ASSERT_EQ(found.size(), points.rows());
    for (std::size_t i = 0; i < points.rows(); i += divide_up(points.rows(), rows_checked)) {
        const double expected = k_distance(points, i, k);
        ASSERT_TRUE(found[i] == expected || (std::isnan(found[i]) && std::isnan(expected)))
            << "row " << i << " has " << found[i] << " for " << expected;
    }
}

TEST(KDistances, FollowTheDefinition) {
    for (int seed = 0; seed < 150; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, some_rows(random, 700),
                             one_of<std::size_t>(random, {1, 2, 2, 3, 6, 7, 70}), metric_for(seed));
        expect_k_distances(c.points, one_of<Index>(random, {1, 2, 5, 10, 40, 41, 90, 200}), 60);
    }
}

TEST(KDistances, TakeAnyK) {
    Random random(2);
    std::vector<double> values(3000 * 7);
    for (double& x : values) x = static_cast<double>(random() % 1000);
    expect_k_distances({1, Metric::euclidean, std::span(values).first(3000)}, 2990, 20);
    expect_k_distances({7, Metric::manhattan, values}, 2990, 20);
}

// Positions on the unit sphere are rounded, so only the cosine itself can settle these.
TEST(KDistances, OfNearlyParallelVectorsFollowTheDefinition) {
    for (std::size_t dimensions = 1; dimensions <= 6; ++dimensions) {
        Random random(dimensions);
        const std::vector<double> values = nearly_parallel(random, dimensions);
        for (const Index k : {30, 70}) expect_k_distances({dimensions, Metric::cosine, values}, k, 30);
    }
}

// A count measures only the rim of a ball, which grows as the root of k.
TEST(KDistances, TakeLittleMoreWorkForALargeK) {
    Random random(1);
    std::vector<double> values(2 * 8000);
    for (double& x : values) x = std::uniform_real_distribution<double>()(random);
    const std::uint64_t before = counted_work;
    expect_k_distances({.doubles = values}, 100, 20);
    expect_work(5 * static_cast<double>(counted_work - before), [&] {
        expect_k_distances({.doubles = values}, 1600, 20);
        return true;
    });
}

TEST(KDistances, OfVectorsAreCountedExactly) {
    for (int seed = 0; seed < 36; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, seed % 4 == 3 ? 5000 : 600, one_of<std::size_t>(random, {7, 20, 70}),
                             metric_for(seed));
        expect_k_distances(c.points, one_of<Index>(random, {129, 300, 590}), 200);
    }
}

TEST(KDistances, OfVectorsTakeLittleMoreWorkForALargeK) {
    constexpr std::size_t rows = 6000;
    const std::vector<float> values = topic_vectors(Random(1), rows, 12, 3, 0.3F, rows);
    const Points points{12, Metric::euclidean, {}, values};
    const std::uint64_t before = counted_work;
    expect_k_distances(points, 150, 20);
    expect_work(2 * static_cast<double>(counted_work - before), [&] {
        expect_k_distances(points, 1500, 20);
        return true;
    });
}

TEST(KDistances, OnASpheroidAreGeodesics) {
    const auto metres = [](std::vector<double> degrees) {
        const Points points{.doubles = degrees, .spheroid = geometry::Spheroid()};
        return solved(KDistanceRequest{points, 2}).distances[0];
    };
    // Flinders Peak to Buninyong is a worked example of Vincenty's formulae.
    EXPECT_NEAR(metres({144.424867889, -37.951033417, 143.926495528, -37.652821139}), 54972.271, 1e-3);
    EXPECT_NEAR(metres({179.9999, 0, -179.9999, 0}), 22.263898, 1e-5);
    // The way to the antipode is half a meridian.
    EXPECT_NEAR(metres({0, 0, 0, 90}), 10001965.729, 1e-3);
    EXPECT_NEAR(metres({0, 0, 180, 0}), 2 * 10001965.7293, 1e-3);
    EXPECT_EQ(metres({10, 90, -75, 90}), 0);
    EXPECT_EQ(metres({180, 12, -180, 12}), 0);
}

}  // namespace
}  // namespace shoal::neighbours
