// DBSCAN straight from its definition, by looking at every pair.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <ostream>
#include <vector>

#include "engine/spatial/random_points.hpp"
#include "engine/work.hpp"
#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {

using namespace test;

inline void PrintTo(Label label, std::ostream* out) {
    *out << (label.is_noise() ? "noise" : concat(label.is_core() ? "core " : "border ", label.cluster()));
}

struct RandomDensity : RandomPoints {
    std::vector<double> weights;
    std::vector<std::int64_t> times;
    Density density;

    RandomDensity(Random& random, std::size_t rows, std::size_t dimensions, Metric metric,
                  bool is_timed = false)
        : RandomPoints(random, rows, dimensions, metric),
          density{radius, one_of<Index>(random, {0, 1, 2, 3, 5, 5, 10, 10, 40, 150})} {
        if (random() % 3 == 0) {
            for (std::size_t i = 0; i < rows; ++i) {
                weights.push_back(random() % 200 == 0 ? infinity
                                                      : one_of(random, {0.0, 1e-30, 0.1, 1.0, 2.5}));
            }
            density.weights = weights;
        }
        if (is_timed) {
            const auto start = one_of<std::int64_t>(random, {0, -5000, INT64_MIN, INT64_MAX - 1000});
            for (std::size_t i = 0; i < rows; ++i)
                times.push_back(start + static_cast<int>(random() % 100) * 10);
            density.times = times;
            density.eps_time = one_of<std::int64_t>(random, {0, 10, 100, 400, INT64_MAX});
        }
    }
};

inline Vector<Label> labels_in_linear_work(const ClusterRequest& request, double steps_per_row = 5) {
    const auto rows = static_cast<double>(rows_in(request.rows));
    const std::uint64_t before = counted_work;
    Vector<Label> labels = expect_work(steps_per_row * rows, [&] { return test::solved(request).labels; });
    EXPECT_TRUE(counted_work > before || test::gpu_is_under_test());
    return labels;
}

// is_near(i, j) is called for each j < i. It tests only the distance, and not the times.
inline Vector<Label> by_definition(std::size_t n, const Density& density,
                                   const std::function<bool(std::size_t, std::size_t)>& is_near) {
    std::vector<std::vector<std::size_t>> neighbours(n);
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t j = 0; j < i; ++j) {
            if (!density.times.empty()) {
                const auto apart = static_cast<long double>(density.times[i]) - density.times[j];
                if (std::abs(apart) > density.eps_time) continue;
            }
            if (!is_near(i, j)) continue;
            neighbours[i].push_back(j);
            neighbours[j].push_back(i);
        }
    }
    const auto weight = [&](std::size_t i) -> long double {
        return density.weights.empty() ? 1 : std::ceil(density.weights[i] * 0x1p30) / 0x1p30;
    };
    std::vector<bool> is_core(n);
    for (std::size_t i = 0; i < n; ++i) {
        long double sum = weight(i);
        for (const std::size_t j : neighbours[i]) sum += weight(j);
        is_core[i] = sum >= density.min_points;
    }

    Vector<Label> labels(n, Label::noise());
    std::vector<Index> cluster_of(n, no_index);
    Index clusters = 0;
    for (std::size_t i = 0; i < n; ++i) {
        const auto earliest = std::ranges::find_if(neighbours[i], [&](std::size_t j) { return is_core[j]; });
        if (!is_core[i] && earliest == neighbours[i].end()) continue;
        const std::size_t core = is_core[i] ? i : *earliest;
        if (cluster_of[core] == no_index) {
            cluster_of[core] = clusters;
            for (std::vector<std::size_t> open{core}; !open.empty();) {
                const std::size_t reached = open.back();
                open.pop_back();
                for (const std::size_t j : neighbours[reached]) {
                    if (!is_core[j] || cluster_of[j] != no_index) continue;
                    cluster_of[j] = clusters;
                    open.push_back(j);
                }
            }
            ++clusters;
        }
        labels[i] = Label(cluster_of[core], is_core[i]);
    }
    return labels;
}

}  // namespace shoal::dbscan
