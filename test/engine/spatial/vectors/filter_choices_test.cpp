// A filter chooses how it scores. Under a small limit, it looks at only the first dimensions of each vector.
#include "engine/engines/dbscan/oracle.hpp"
#include "engines/neighbours/neighbours.hpp"
#include "spatial/vectors/cpu_filter.hpp"
#include "spatial/vectors/index_builder.hpp"

namespace shoal::dbscan {
namespace {

constexpr std::size_t rows = 6000;
constexpr std::size_t dimensions = 200;
constexpr std::size_t twins = 60;

// Makes one Gaussian cloud, whose first rows have a twin among the last. An even row is near its twin. An odd
// one equals its twin in all dimensions but the last, and is far from it.
std::vector<float> cloud_with_twins() {
    Random random(5);
    std::normal_distribution<float> normal;
    std::vector<float> values(rows * dimensions);
    for (float& x : values) x = normal(random);
    for (std::size_t i = 0; i < twins; ++i) {
        float* twin = &values[(rows - 1 - i) * dimensions];
        std::copy_n(&values[i * dimensions], dimensions, twin);
        twin[i % 2 == 0 ? i : dimensions - 1] += i % 2 == 0 ? 2.9F : 9;
    }
    return values;
}

std::pair<std::size_t, spatial::Scoring> choices_for(const Points& points, double limit) {
    const auto all = spatial::Coordinates::of(points, nullptr, points.floats.data());
    return test::on_cpu(2, [&](Cpu& cpu) {
        const auto index = build_vector_index(cpu, all, points.metric, scaling_of(points), {limit});
        return std::pair{index.sketch.filtered_dimensions, index.sketch.scoring};
    });
}

std::size_t filtered_dimensions(const Points& points, double limit) {
    return choices_for(points, limit).first;
}

TEST(FilterDimensions, AreFewOnlyIfTheFirstTellPairsApart) {
    std::vector<float> values = cloud_with_twins();
    const Points points{dimensions, Metric::euclidean, {}, values};
    EXPECT_EQ(filtered_dimensions(points, 3 * 3), 32);
    EXPECT_EQ(filtered_dimensions(points, 17 * 17), dimensions);
    EXPECT_EQ(filtered_dimensions(points, infinity), dimensions);
    // Manhattan distances are about 1.1 for each dimension.
    EXPECT_GT(filtered_dimensions({dimensions, Metric::manhattan, {}, values}, 60), 64);
    for (std::size_t i = 0; i < rows; ++i) std::fill_n(&values[i * dimensions], 96, 1);
    EXPECT_EQ(filtered_dimensions(points, 3 * 3), 128);
}

TEST(FilterDimensions, LoseNoNeighbourAndAddNone) {
    const std::vector<float> values = cloud_with_twins();
    for (const auto& [metric, eps] :
         {std::pair{Metric::euclidean, 3.0}, {Metric::manhattan, 3.0}, {Metric::cosine, 0.04}}) {
        SCOPED_TRACE(name_of(metric));
        const Points points{dimensions, metric, {}, values};
        const Vector<Label> labels = test::solved(ClusterRequest{points, {eps, 2}}).labels;
        for (std::size_t i = 0; i < rows; ++i) {
            const std::size_t first = std::min(i, rows - 1 - i);
            const bool has_near_twin = first < twins && first % 2 == 0;
            ASSERT_EQ(labels[i].is_noise() ? no_index : labels[i].cluster(),
                      has_near_twin ? first / 2 : no_index)
                << i;
        }

        const std::span<const float> all(values);
        const Points queries{dimensions, metric, {}, all.first(twins * dimensions)};
        const Points others{dimensions, metric, {}, all.subspan(twins * dimensions)};
        const neighbours::NeighbourResult near =
            test::solved(neighbours::NeighbourRequest{others, queries, 5, eps});
        ASSERT_EQ(near.rows.size(), twins / 2);
        for (std::size_t i = 0; i < twins / 2; ++i) EXPECT_EQ(near.rows[i], others.rows() - 1 - 2 * i);
    }
}

TEST(FilterScoring, TakesSquaresOnlyForTightGroups) {
    constexpr std::size_t few = 1100;
    for (const auto& [spread, scoring] :
         {std::pair{0.3F, spatial::Scoring::products}, {1e-4F, spatial::Scoring::squares}}) {
        const std::vector<float> values = topic_vectors(Random(1), few, 9, 2, spread, few);
        const Points points{9, Metric::euclidean, {}, values};
        EXPECT_EQ(choices_for(points, infinity).second, scoring);
        for (const Index k : {5, 200}) {
            const Vector<double> found = test::solved(neighbours::KDistanceRequest{points, k}).distances;
            for (std::size_t i = 0; i < few; ++i) ASSERT_EQ(found[i], k_distance(points, i, k)) << i;
        }
    }
}

}  // namespace
}  // namespace shoal::dbscan
