#include <algorithm>
#include <bit>
#include <deque>
#include <future>
#include <numbers>
#include <random>

#include "engine/engines/dbscan/oracle.hpp"

namespace shoal::dbscan {
namespace {

Vector<Label> labels_of(const Points& points, const Density& density) {
    return test::solved(ClusterRequest{points, density}).labels;
}

void expect_labels(const Points& points, const Density& density) {
    const auto is_near = [&](std::size_t i, std::size_t j) { return distance(points, i, j) <= density.eps; };
    EXPECT_EQ(labels_of(points, density), by_definition(points.rows(), density, is_near));
}

TEST(DbscanPoints, FewDimensionsFollowTheDefinition) {
    for (int seed = 0; seed < 150; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomDensity c(random, some_rows(random, 1200),
                              one_of<std::size_t>(random, {1, 2, 2, 2, 3, 4, 6}),
                              seed % 4 == 0 ? Metric::euclidean : metric_for(seed / 4 + seed));
        expect_labels(c.points, c.density);
    }
}

TEST(DbscanPoints, FewRowsFollowTheDefinition) {
    for (int seed = 0; seed < 120; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const bool is_timed = seed % 6 == 0;
        RandomDensity c(random, 1 + random() % 32, is_timed ? 2 : 1 + random() % 9,
                        is_timed ? Metric::euclidean : metric_for(seed), is_timed);
        c.density.min_points = random() % 8;
        expect_labels(c.points, c.density);
    }
}

// Positions on the unit sphere are rounded, so only the cosine itself can settle these.
TEST(DbscanPoints, NearlyParallelVectorsFollowTheDefinition) {
    for (int seed = 0; seed < 24; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const std::size_t dimensions = 1 + seed % 6;
        const std::vector<double> values = nearly_parallel(random, dimensions);
        const Points points{dimensions, Metric::cosine, values};
        expect_labels(points, {.eps = seed < 12 ? 0 : k_distance(points, 0, 30), .min_points = 12});
    }
}

TEST(DbscanPoints, SpaceAndTimeFollowTheDefinition) {
    for (int seed = 0; seed < 60; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomDensity c(random, some_rows(random, 1200), 2 + seed % 2, Metric::euclidean, true);
        expect_labels(c.points, c.density);
    }
}

TEST(DbscanPoints, ManyDimensionsFollowTheDefinition) {
    for (int seed = 0; seed < 75; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomDensity c(random, some_rows(random, 400),
                              one_of<std::size_t>(random, {7, 16, 33, 64, 65, 128, 200}), metric_for(seed));
        expect_labels(c.points, c.density);
    }
}

TEST(DbscanPoints, TheMostDimensionsFollowTheDefinition) {
    for (std::size_t seed = 0; seed < spatial::metric_count; ++seed) {
        Random random(seed);
        RandomDensity c(random, 40, spatial::max_dimensions, metric_for(seed));
        c.density = {.eps = k_distance(c.points, 7, 4), .min_points = 4};
        expect_labels(c.points, c.density);
    }
}

// Padded with zeros, the same points take the other method. These are several blocks on either device.
TEST(DbscanPoints, TheFilterAgreesWithTheTree) {
    Random random(1);
    constexpr std::size_t rows = 17000;
    std::vector<float> plane(rows * 2);
    std::vector<float> padded(rows * 8);
    for (std::size_t i = 0; i < 2 * rows; ++i) plane[i] = padded[i / 2 * 8 + i % 2] = random() % 1000;
    const Points few{2, Metric::euclidean, {}, plane};
    const Points many{8, Metric::euclidean, {}, padded};
    const Density density{.eps = 10, .min_points = 6};
    EXPECT_EQ(labels_of(many, density),
              test::on_cpu(1, [&](Cpu& cpu) { return solve(cpu, ClusterRequest{few, density}).labels; }));
}

// The next five inputs make a plain search quadratic.
TEST(DbscanPoints, DuplicatesAreOneCluster) {
    constexpr std::size_t rows = 300000;
    std::vector<double> values(2 * rows, 5);
    // The outlier makes the two places too close for the first sort to tell apart.
    for (std::size_t i = 0; i < rows; i += 2) values[2 * i] = 6;
    values.back() = -3.4e38;
    const auto labels =
        labels_in_linear_work({Points{2, Metric::euclidean, values}, {.eps = 0, .min_points = rows / 4}});
    for (std::size_t i = 0; i + 1 < rows; ++i) ASSERT_EQ(labels[i], Label(i % 2, true));
    EXPECT_TRUE(labels.back().is_noise());
}

// The box of any part of the ring reaches the copies, though none of its points does.
TEST(DbscanPoints, DuplicatesSearchOnce) {
    constexpr std::size_t copies = 500000;
    constexpr std::size_t ring = 200000;
    std::vector<double> values(2 * copies, 0);
    for (std::size_t i = 0; i < ring; ++i) {
        const double angle = 2 * std::numbers::pi * static_cast<double>(i) / ring;
        values.insert(values.end(), {std::cos(angle), std::sin(angle)});
    }
    const auto labels =
        labels_in_linear_work({Points{2, Metric::euclidean, values}, {.eps = 1 - 1e-9, .min_points = 5}});
    for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(labels[i], Label(i < copies ? 0 : 1, true));
}

TEST(DbscanPoints, DenseBlobsAreTakenWhole) {
    constexpr std::size_t count = 12;
    Random random(3);
    std::uniform_real_distribution<double> within(0, 2);
    std::vector<double> values;
    for (std::size_t i = 0; i < count * 15000; ++i) {
        values.insert(values.end(),
                      {static_cast<double>(i % count) * 5.001 + within(random), within(random)});
    }
    for (const double eps : {3.0, 0.5, infinity}) {
        const auto labels =
            labels_in_linear_work({Points{2, Metric::euclidean, values}, {.eps = eps, .min_points = 10}});
        for (std::size_t i = 0; i < labels.size(); ++i) {
            ASSERT_EQ(labels[i], Label(eps == infinity ? 0 : i % count, true));
        }
    }
}

TEST(DbscanPoints, DirectionsInFewDimensionsAreIndexed) {
    std::vector<double> values;
    for (int i = 0; i < 300000; ++i) {
        const double angle = (std::floor(i / 3.0) + i % 3 * 0.1) * 6e-5;
        values.insert(values.end(), {(1 + i % 7) * std::cos(angle), (1 + i % 7) * std::sin(angle)});
    }
    const auto labels =
        labels_in_linear_work({Points{2, Metric::cosine, values}, {.eps = 1e-10, .min_points = 3}});
    for (std::size_t i = 0; i < labels.size(); ++i) ASSERT_EQ(labels[i], Label(i / 3, true));
}

TEST(DbscanPoints, OutliersAtEveryScaleLeaveTheRestIndexed) {
    std::vector<double> values;
    for (int i = 0; i < 200000; ++i)
        values.insert(values.end(), {std::floor(i * 7919L % 200000 / 2.0) * 3, i % 2 * 1.0});
    for (int power = 9; power < 300; power += 20)
        values.insert(values.end(), {-std::pow(10, power), std::pow(10, power)});
    const auto labels =
        labels_in_linear_work({Points{2, Metric::euclidean, values}, {.eps = 1, .min_points = 2}});
    EXPECT_EQ(std::ranges::count_if(labels, &Label::is_core), 200000);
    EXPECT_TRUE(labels.back().is_noise());
}

// One pair in fifteen is near, though the points of a leaf are not all near each other.
TEST(DbscanGrowth, UniformVectorsOfSixDimensions) {
    expect_linear_growth(20000, [](std::size_t n) {
        Random random(1);
        std::vector<double> values(6 * n);
        for (double& x : values) x = std::uniform_real_distribution<double>()(random);
        EXPECT_EQ(labels_of({6, Metric::manhattan, values}, {1, 5}), Vector<Label>(n, Label(0, true)));
    });
}

TEST(DbscanPoints, RequestsCanBeSolvedSideBySide) {
    std::deque<RandomDensity> cases;
    for (std::size_t seed = 0; seed < 24; ++seed) {
        Random random(seed);
        cases.emplace_back(random, seed % 2 == 0 ? 20 : 200, seed % 4 < 2 ? 2 : 9, metric_for(seed));
    }
    const auto labels_alone = [](const RandomDensity& c) {
        return test::on_cpu(1,
                            [&](Cpu& cpu) { return solve(cpu, ClusterRequest{c.points, c.density}).labels; });
    };
    std::vector<std::future<Vector<Label>>> results;
    results.reserve(cases.size());
    for (const RandomDensity& c : cases)
        results.push_back(std::async(std::launch::async, labels_alone, std::cref(c)));
    for (std::size_t i = 0; i < cases.size(); ++i) EXPECT_EQ(results[i].get(), labels_alone(cases[i]));
}

}  // namespace
}  // namespace shoal::dbscan
