// The observations of many sequences, laid end to end.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <span>

#include "core/memory.hpp"
#include "core/portable.hpp"

namespace shoal::hmm {

// The codes of symbols count from 1.
inline constexpr std::int32_t missing_code = 0;
inline constexpr double missing_number = std::numeric_limits<double>::quiet_NaN();

// A smaller expected count says nothing about the data. It may be only what Real's floor on probabilities
// added.
inline constexpr double negligible_count = 0x1p-60;

SHOAL_HD inline bool is_missing(double number) {
    return std::isnan(number);
}

// Returns how many rows of `width` numbers are enough work to hand to a thread.
inline std::size_t grain_for(std::size_t width) {
    return divide_up(std::size_t{1} << 14, width);
}

// A view of sequences that have been checked against their model. Each step is one of its codes, or as many
// numbers as it has dimensions.
struct Sequences {
    std::span<const std::size_t> bounds;  // Sequence i is the steps from bounds[i] up to bounds[i + 1].
    std::span<const std::int32_t> codes;
    std::span<const double> numbers;

    std::size_t count() const { return bounds.size() - 1; }
    std::size_t steps() const { return bounds.back(); }
    std::size_t length(std::size_t i) const { return bounds[i + 1] - bounds[i]; }
};

// Owns the arrays of a Sequences while they are filled.
struct SequenceStore {
    Vector<std::size_t> bounds = {0};
    Vector<std::int32_t> codes;
    Vector<double> numbers;

    // Makes a sequence of the last `steps` steps that were appended.
    void close(std::size_t steps) { bounds.push_back(bounds.back() + steps); }
    Sequences view() const { return {bounds, codes, numbers}; }
};

}  // namespace shoal::hmm
