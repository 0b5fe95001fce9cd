#include "engines/hmm/model/covariance.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <random>

namespace shoal::hmm {
namespace {

// The sum of `rank` random outer products.
std::vector<double> random_covariance(std::size_t n, std::size_t rank) {
    std::mt19937_64 random(n);
    std::vector<double> matrix(n * n);
    std::vector<double> x(n);
    for (std::size_t term = 0; term < rank; ++term) {
        for (double& value : x) value = std::normal_distribution<double>()(random);
        for (std::size_t i = 0; i < n * n; ++i) matrix[i] += x[i / n] * x[i % n];
    }
    return matrix;
}

// On both sides of the width of a panel.
TEST(HmmGaussian, FactorsAndWhitens) {
    const Job job;
    for (const std::size_t n : {1, 2, 16, 17, 40}) {
        const std::vector<double> covariance = random_covariance(n, 2 * n);
        ASSERT_TRUE(is_positive_definite(job, covariance.data(), n));
        const Vector<double> factor = cholesky_factor(job, covariance.data(), n);
        const Whitening whitening = whiten(job, covariance.data(), n);
        const auto row = [&](std::size_t d) { return &factor[d * (d + 1) / 2]; };
        double log_peak = 0;
        for (std::size_t d = 0; d < n; ++d) {
            log_peak -= log_two_pi / 2 + std::log(row(d)[d]);
            std::vector<double> unit(n);
            unit[d] = 1;
            multiply_in_place(factor, unit);
            multiply_in_place(whitening.triangle, unit);
            for (std::size_t e = 0; e < n; ++e) {
                EXPECT_NEAR(unit[e], d == e ? 1 : 0, 1e-12);
                EXPECT_NEAR(std::inner_product(row(d), row(d) + std::min(d, e) + 1, row(e), 0.0),
                            covariance[d * n + e], 1e-11);
            }
        }
        EXPECT_NEAR(whitening.log_peak, log_peak, 1e-11);
    }
}

// On both sides of the size at which eigenvectors are given up.
TEST(HmmGaussian, FloorsOnlyWhatFallsShort) {
    constexpr double floor = 1e-6;
    const Job job;
    for (const std::size_t n : {5, 257}) {
        const std::vector<double> floors(n, floor);
        const std::vector<double> flat = random_covariance(n, 2);
        std::vector<double> raised = flat;
        floor_covariance(job, raised.data(), floors);
        for (std::size_t i = 0; i < n * n; ++i) ASSERT_NEAR(raised[i], flat[i], 1.01 * floor);
        for (std::size_t d = 0; d < n; ++d) raised[d * n + d] -= 0.99 * floor;
        EXPECT_TRUE(is_positive_definite(job, raised.data(), n));
        for (std::size_t d = 0; d < n; ++d) raised[d * n + d] -= 0.02 * floor;
        EXPECT_FALSE(is_positive_definite(job, raised.data(), n));
    }
    const std::vector<double> ample = random_covariance(5, 10);
    std::vector<double> kept = ample;
    floor_covariance(job, kept.data(), std::vector<double>(5, floor));
    EXPECT_EQ(kept, ample);
}

}  // namespace
}  // namespace shoal::hmm
