// The ways to measure the distance between two rows of numbers.
//
// Code that depends on the metric chooses with a switch that has no default. So when a metric is added here,
// the compiler names every place that needs a case for it.
#pragma once

#include <cstdint>

namespace shoal::spatial {

enum class Metric : std::uint8_t { euclidean, manhattan, cosine };

}  // namespace shoal::spatial
