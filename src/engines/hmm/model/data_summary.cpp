#include "engines/hmm/model/data_summary.hpp"

#include <numeric>
#include <optional>

namespace shoal::hmm {
namespace {

// These limits leave room for sums of squares.
constexpr double largest_number = 1e140;
constexpr double least_spread = 1e-140;
constexpr std::size_t sampled_steps = 8192;
constexpr std::size_t dimensions_with_extremes = 8;

// Returns the numbers of one dimension at evenly spread steps, sorted.
Vector<double> sorted_sample(std::span<const double> numbers, std::size_t dimensions, std::size_t d) {
    const std::size_t steps = numbers.size() / dimensions;
    const std::size_t size = std::min(steps, sampled_steps);
    Vector<double> sample;
    sample.reserve(size);
    for (std::size_t i = 0; i < size; ++i) {
        if (const double x = numbers[i * steps / size * dimensions + d]; !is_missing(x)) sample.push_back(x);
    }
    std::ranges::sort(sample);
    return sample;
}

// Returns the lower quartile of the distances between neighbouring distinct values, if there are any.
std::optional<double> small_spacing(Vector<double> sorted) {
    std::adjacent_difference(sorted.begin(), sorted.end(), sorted.begin());
    sorted[0] = 0;
    std::erase(sorted, 0);
    if (sorted.empty()) return std::nullopt;
    const auto quartile = sorted.begin() + std::ssize(sorted) / 4;
    std::ranges::nth_element(sorted, quartile);
    return *quartile;
}

void add_robust_measures(Cpu& cpu, std::span<const double> numbers, DataSummary& summary) {
    constexpr double normal_interquartile_range = 1.349;
    const std::size_t dimensions = summary.mean.size();
    summary.median = summary.mean;
    summary.robust_variance = summary.variance;
    summary.spacing.resize(dimensions);
    const auto measure = [&](std::size_t d) {
        summary.spacing[d] = std::sqrt(summary.variance[d]);
        Vector<double> sample = sorted_sample(numbers, dimensions, d);
        if (sample.empty()) return;
        summary.median[d] = sample[sample.size() / 2];
        const double range = sample[sample.size() * 3 / 4] - sample[sample.size() / 4];
        if (range >= least_spread)
            summary.robust_variance[d] = std::pow(range / normal_interquartile_range, 2);
        if (const auto spacing = small_spacing(std::move(sample))) summary.spacing[d] = *spacing;
    };
    cpu.for_each(dimensions, measure, 1);
}

}  // namespace

DataSummary::DataSummary(Cpu& cpu, const Sequences& sequences, std::size_t dimensions)
    : lowest(dimensions, infinity),
      highest(dimensions, -infinity),
      mean(dimensions, 0),
      variance(dimensions, 0),
      zero_share(dimensions, 0) {
    Vector<double> count(dimensions, 0);
    // Sums are taken about each dimension's first number, so that a large offset costs no digits.
    Vector<double> origin(dimensions, missing_number);
    const auto for_numbers = [&](const auto& visit) {
        for (std::size_t first = 0; first < sequences.numbers.size(); first += dimensions) {
            cpu.job().check_stop();
            for (std::size_t d = 0; d < dimensions; ++d) {
                if (const double x = sequences.numbers[first + d]; !is_missing(x)) visit(d, x, first);
            }
        }
    };
    Vector<std::size_t> extremes(2 * dimensions, 0);  // These are positions of steps among the numbers.
    for_numbers([&](std::size_t d, double x, std::size_t first) {
        if (count[d]++ == 0) origin[d] = x;
        if (x < lowest[d]) lowest[d] = x, extremes[2 * d] = first;
        if (x > highest[d]) highest[d] = x, extremes[2 * d + 1] = first;
        mean[d] += x - origin[d];
        zero_share[d] += x == 0 ? 1 : 0;
    });
    for (std::size_t d = 0; d < dimensions; ++d) {
        if (count[d] == 0) {
            lowest[d] = highest[d] = 0;
            continue;
        }
        const double extreme = -lowest[d] > highest[d] ? lowest[d] : highest[d];
        if (std::abs(extreme) > largest_number) {
            throw Error(sqlstate::numeric_value_out_of_range,
                        concat("the observation ", extreme, " is too large to train on"),
                        "Rescale the data, or make such values NULL.");
        }
        if (const double spread = highest[d] - lowest[d]; spread > 0 && spread < least_spread) {
            throw Error(sqlstate::numeric_value_out_of_range,
                        concat("observations that differ by at most ", spread, " are too close to train on"),
                        "Rescale the data.");
        }
        mean[d] = origin[d] + mean[d] / count[d];
        zero_share[d] /= count[d];
    }
    for_numbers([&](std::size_t d, double x, std::size_t /*first*/) {
        variance[d] += (x - mean[d]) * (x - mean[d]);
    });
    for (std::size_t d = 0; d < dimensions; ++d) {
        variance[d] = lowest[d] < highest[d] ? variance[d] / count[d] : 1;
    }
    add_robust_measures(cpu, sequences.numbers, *this);
    for (std::size_t i = 0; i < 2 * std::min(dimensions, dimensions_with_extremes); ++i)
        extreme_steps.push_back(extremes[i] / dimensions);
    std::ranges::sort(extreme_steps);
}

}  // namespace shoal::hmm
