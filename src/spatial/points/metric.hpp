// The ways to measure the distance between two rows of numbers.
//
// Code that depends on the metric chooses with a switch that has no default. So when a metric is added here,
// `make WERROR=-Werror` names every place that needs a case for it.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "core/portable.hpp"

namespace shoal::spatial {

enum class Metric : std::uint8_t { euclidean, manhattan, cosine };

// Returns the name that SQL uses, or nothing for a value past the last metric.
constexpr std::string_view name_of(Metric metric) {
    switch (metric) {
        case Metric::euclidean:
            return "euclidean";
        case Metric::manhattan:
            return "manhattan";
        case Metric::cosine:
            return "cosine";
    }
    return {};
}

inline constexpr std::size_t metric_count = [] {
    std::size_t count = 0;
    while (!name_of(static_cast<Metric>(count)).empty()) ++count;
    return count;
}();

// These are in the order of the enum.
inline constexpr auto metric_names = [] {
    std::array<std::string_view, metric_count> names;
    for (std::size_t i = 0; i < metric_count; ++i) names[i] = name_of(static_cast<Metric>(i));
    return names;
}();

// Returns true if the metric measures only directions. Indexes then hold each vector scaled to length 1, and
// a zero vector is isolated.
SHOAL_HD constexpr bool is_angular(Metric metric) {
    switch (metric) {
        case Metric::euclidean:
        case Metric::manhattan:
            return false;
        case Metric::cosine:
            return true;
    }
    __builtin_unreachable();
}

// The filter for many dimensions works in one of these norms. Only L2 can use tensor cores.
enum class Norm : bool { l1, l2 };

// Returns the norm in which the filter bounds this metric. Biases::of_row converts the radius.
SHOAL_HD constexpr Norm filter_norm(Metric metric) {
    switch (metric) {
        case Metric::manhattan:
            return Norm::l1;
        case Metric::euclidean:
        case Metric::cosine:
            return Norm::l2;
    }
    __builtin_unreachable();
}

}  // namespace shoal::spatial
