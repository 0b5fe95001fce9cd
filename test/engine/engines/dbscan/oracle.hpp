// DBSCAN straight from its definition, by looking at every pair.
#pragma once

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <ostream>
#include <vector>

#include "core/work_count.hpp"
#include "engine/devices.hpp"
#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {

// The GPU takes every seventh seed, because its sanitizers make each launch slow.
inline int seed_step() {
    return test::gpu_is_under_test() ? 7 : 1;
}

inline void PrintTo(Label label, std::ostream* out) {
    *out << (label.is_noise() ? "noise" : concat(label.is_core() ? "core " : "border ", label.cluster()));
}

// Returns run(), and expects its searches to take no more than so many steps. Steps are counted only on the
// CPU, in a build with assertions.
template <class Run>
auto expect_work(double most_steps, Run run) {
    const std::uint64_t before = counted_work;
    auto result = run();
    if (work_is_counted && !test::gpu_is_under_test()) {
        EXPECT_LE(static_cast<double>(counted_work - before), most_steps);
    }
    return result;
}

// Expects run(10 * n) to take at most 15 times the steps of run(n).
inline void expect_linear_growth(std::size_t n, const std::function<void(std::size_t)>& run) {
    const std::uint64_t before = counted_work;
    run(n);
    expect_work(15 * static_cast<double>(counted_work - before), [&] {
        run(10 * n);
        return true;
    });
}

inline Vector<Label> labels_in_linear_work(const ClusterRequest& request, double steps_per_row = 5) {
    const auto rows =
        std::visit([](const auto& all) { return static_cast<double>(all.rows()); }, request.rows);
    const std::uint64_t before = counted_work;
    Vector<Label> labels = expect_work(steps_per_row * rows, [&] { return test::solved(request).labels; });
    EXPECT_TRUE(counted_work > before || !work_is_counted || test::gpu_is_under_test());
    return labels;
}

inline NeighbourResult neighbours_of(const NeighbourRequest& request) {
    return test::solved(request);
}

// This holds the distances and rows of one query's neighbours.
using NeighbourList = std::vector<std::pair<double, Index>>;

inline NeighbourList list_of(const NeighbourResult& result, std::size_t query) {
    NeighbourList list;
    for (std::size_t i = result.starts[query]; i < result.starts[query + 1]; ++i)
        list.emplace_back(result.distances[i], result.rows[i]);
    return list;
}

inline NeighbourList nearest_of(NeighbourList all, std::size_t k) {
    std::ranges::sort(all);
    all.resize(std::min(k, all.size()));
    return all;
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
