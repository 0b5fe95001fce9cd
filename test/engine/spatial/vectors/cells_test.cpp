// Enough vectors are sorted into cells, and searches then skip the tiles of distant cells.
#include "engine/engines/dbscan/oracle.hpp"
#include "engines/neighbours/neighbours.hpp"

namespace shoal::dbscan {
namespace {

// Zeros in further dimensions change no distance, but move the vectors from the tree to the filter.
TEST(VectorCells, AgreeWithTheTree) {
    for (int seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const std::size_t rows = 4200 + random() % 9000;
        const std::size_t dimensions = 2 + random() % 5;
        const RandomDensity c(random, rows, dimensions, metric_for(seed));
        std::vector<double> values(9 * rows);
        for (std::size_t i = 0; i < dimensions * rows; ++i)
            values[i / dimensions * 9 + i % dimensions] = number_at(c.points, i / dimensions, i % dimensions);
        const Points padded{9, c.points.metric, values};
        EXPECT_EQ(test::solved(ClusterRequest{padded, c.density}).labels,
                  test::solved(ClusterRequest{c.points, c.density}).labels);
        const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
        EXPECT_TRUE(std::ranges::equal(test::solved(neighbours::KDistanceRequest{padded, 6}).distances,
                                       test::solved(neighbours::KDistanceRequest{c.points, 6}).distances,
                                       is_same));
    }
}

// The first `clustered` rows take the topics in turn, and lie around their centres. The others are noise.
std::vector<float> topic_vectors(Random random, std::size_t rows, std::size_t dimensions, std::size_t topics,
                                 float spread, std::size_t clustered) {
    std::normal_distribution<float> normal;
    std::vector<float> centres(topics * dimensions);
    for (float& x : centres) x = normal(random);
    std::vector<float> values(rows * dimensions);
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = i < clustered * dimensions ? centres[i % centres.size()] + spread * normal(random)
                                               : normal(random);
    return values;
}

TEST(VectorCells, SkipMostPairsOfClusteredVectors) {
    constexpr std::size_t rows = 25000;
    constexpr std::size_t dimensions = 24;
    constexpr std::size_t topics = 100;
    const std::vector<float> values = topic_vectors(Random(1), rows, dimensions, topics, 0.15F, rows);

    // The filter counts a step for each row and each 64 columns.
    constexpr std::size_t all_pairs = rows * rows / 64;
    for (const auto& [metric, eps] : {std::pair{Metric::euclidean, 1.5}, {Metric::cosine, 0.08}}) {
        const Points points{dimensions, metric, {}, values};
        const auto within = [](std::size_t steps, const auto& request) {
            return expect_work(steps, [&] { return test::solved(request); });
        };
        const Vector<Label> labels = within(all_pairs / 20, ClusterRequest{points, {eps, 5}}).labels;
        const neighbours::NeighbourResult nearest =
            within(all_pairs / 10, neighbours::NeighbourRequest{points, {}, 1});
        for (std::size_t i = 0; i < rows; ++i) {
            ASSERT_EQ(labels[i].cluster(), i % topics);
            ASSERT_EQ(nearest.rows[i] % topics, i % topics);
        }
    }
}

TEST(VectorCells, SkipMostPairsDespiteNoise) {
    constexpr std::size_t rows = 25000;
    constexpr std::size_t dimensions = 48;
    constexpr std::size_t topics = 50;
    constexpr std::size_t clustered = rows - rows / 25;
    const std::vector<float> values = topic_vectors(Random(2), rows, dimensions, topics, 0.3F, clustered);

    const ClusterRequest request{Points{dimensions, Metric::euclidean, {}, values}, {3.5, 5}};
    const Vector<Label> labels =
        expect_work(rows * rows / 64.0 / 12, [&] { return test::solved(request).labels; });
    for (std::size_t i = 0; i < rows; ++i)
        ASSERT_EQ(labels[i].is_noise() ? no_index : labels[i].cluster(),
                  i < clustered ? i % topics : no_index);
}

}  // namespace
}  // namespace shoal::dbscan
