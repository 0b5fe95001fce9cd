// Enough vectors are sorted into cells, and searches then skip the tiles of distant cells.
#include <map>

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

TEST(VectorCells, SkipMostPairsOfClusteredVectors) {
    constexpr std::size_t rows = 25000;
    constexpr std::size_t dimensions = 24;
    constexpr std::size_t topics = 100;
    const std::vector<float> values = topic_vectors(Random(1), rows, dimensions, topics, 0.15F, rows);

    // The filter counts a step for each row and each 64 columns. An exact distance is a step too.
    constexpr std::size_t all_pairs = rows * rows / 64;
    for (const auto& [metric, eps] : {std::pair{Metric::euclidean, 1.5}, {Metric::cosine, 0.08}}) {
        const Points points{dimensions, metric, {}, values};
        const auto within = [](std::size_t steps, const auto& request) {
            return expect_work(steps, [&] { return test::solved(request); });
        };
        const Vector<Label> labels = within(all_pairs / 20, ClusterRequest{points, {eps, 5}}).labels;
        const neighbours::NeighbourResult nearest =
            within(all_pairs / 4, neighbours::NeighbourRequest{points, {}, 1});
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

// There are more topics than tiles, so no cells could tell them apart.
TEST(VectorIslands, SkipMostPairsOfManySmallTopics) {
    constexpr std::size_t rows = 40000;
    constexpr std::size_t topics = 1000;
    constexpr std::size_t clustered = rows - 200;
    const std::vector<float> values = topic_vectors(Random(3), rows, 64, topics, 0.2F, clustered);
    for (const auto& [metric, eps] :
         {std::pair{Metric::euclidean, 3.0}, {Metric::manhattan, 19.0}, {Metric::cosine, 0.1}}) {
        const ClusterRequest request{Points{64, metric, {}, values}, {eps, 5}};
        const Vector<Label> labels =
            expect_work(rows * rows / 64.0 / 6, [&] { return solved(request).labels; });
        for (std::size_t i = 0; i < rows; ++i)
            ASSERT_EQ(labels[i].is_noise() ? no_index : labels[i].cluster(),
                      i < clustered ? i % topics : no_index);
    }
}

// In wide topics, some vectors come near the plane towards a far leader by chance. They
// must not chain the islands together.
TEST(VectorIslands, StayApartDespiteChanceBridges) {
    constexpr std::size_t rows = 40000;
    constexpr std::size_t topics = 1000;
    const std::vector<float> values = topic_vectors(Random(5), rows, 96, topics, 0.5F, rows);
    const ClusterRequest request{Points{96, Metric::cosine, {}, values}, {0.19, 2}};
    const Vector<Label> labels = expect_work(rows * rows / 64.0 / 3, [&] { return solved(request).labels; });
    std::map<Index, std::size_t> topic_of;
    for (std::size_t i = 0; i < rows; ++i) {
        if (labels[i].is_noise()) continue;
        ASSERT_EQ(topic_of.emplace(labels[i].cluster(), i % topics).first->second, i % topics);
    }
    EXPECT_GE(topic_of.size(), topics);
}

// Chains of vectors lead from one topic to another, so no bound may keep those apart.
TEST(VectorIslands, LoseNoPair) {
    constexpr std::size_t dimensions = 40;
    constexpr std::size_t topics = 250;
    std::vector<float> values = topic_vectors(Random(4), 8000, dimensions, topics, 0.1F, 8000);
    for (std::size_t topic = 0; topic < 60; topic += 2) {
        for (int step = 1; step < 16; ++step) {
            for (std::size_t d = 0; d < dimensions; ++d)
                values.push_back(std::lerp(values[topic * dimensions + d],
                                           values[(topic + 1) * dimensions + d], step / 16.0F));
        }
    }
    for (const auto& [metric, eps] :
         {std::pair{Metric::euclidean, 0.9}, {Metric::manhattan, 4.5}, {Metric::cosine, 0.01}}) {
        const Points points{dimensions, metric, {}, values};
        // An index for outside queries has no islands. There, each row also finds itself.
        const auto pairs = solved(neighbours::NeighbourRequest{points, {}, max_rows, eps}).rows.size();
        EXPECT_EQ(pairs + points.rows(),
                  solved(neighbours::NeighbourRequest{points, points, max_rows, eps}).rows.size());
        EXPECT_GT(pairs, points.rows());
    }
}

}  // namespace
}  // namespace shoal::dbscan
