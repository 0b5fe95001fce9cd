#include "hmm/data_summary.hpp"

namespace shoal::hmm {
namespace {

// These limits leave room for sums of squares.
constexpr double largest_number = 1e140;
constexpr double least_spread = 1e-140;

}  // namespace

DataSummary::DataSummary(Cpu& cpu, const Sequences& sequences, std::size_t dimensions)
    : lowest(dimensions, infinity),
      highest(dimensions, -infinity),
      mean(dimensions, 0),
      variance(dimensions, 0) {
    Vector<double> count(dimensions, 0);
    // Sums are taken about each dimension's first number, so that a large offset costs no digits.
    Vector<double> origin(dimensions, missing_number);
    const auto for_numbers = [&](const auto& visit) {
        for (std::size_t first = 0; first < sequences.numbers.size(); first += dimensions) {
            cpu.job().check_stop();
            for (std::size_t d = 0; d < dimensions; ++d) {
                if (const double x = sequences.numbers[first + d]; !is_missing(x)) visit(d, x);
            }
        }
    };
    for_numbers([&](std::size_t d, double x) {
        if (count[d]++ == 0) origin[d] = x;
        lowest[d] = std::min(lowest[d], x);
        highest[d] = std::max(highest[d], x);
        mean[d] += x - origin[d];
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
    }
    for_numbers([&](std::size_t d, double x) { variance[d] += (x - mean[d]) * (x - mean[d]); });
    for (std::size_t d = 0; d < dimensions; ++d) {
        variance[d] = lowest[d] < highest[d] ? variance[d] / count[d] : 1;
    }
}

}  // namespace shoal::hmm
