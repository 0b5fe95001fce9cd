#pragma once

#include <algorithm>
#include <cmath>

#include "core/portable.hpp"

namespace shoal::spatial {

// A view of the rows' weights as whole numbers of a small unit, so that their sum does not depend on its
// order. Weights and sums stop growing at `cap`, which is below 2^61, so they cannot overflow.
struct Weights {
    const double* values;  // This has one for each row, or is null if all weights are 1.
    std::uint64_t cap;

    static constexpr double units_in_one = 1 << 30;

    static Weights capped_at(Index cap, const double* values) {
        return {values, cap * (values == nullptr ? 1 : static_cast<std::uint64_t>(units_in_one))};
    }

    SHOAL_HD std::uint64_t operator[](Index row) const {
        if (values == nullptr) return 1;
        const double units = std::ceil(values[row] * units_in_one);
        return units < static_cast<double>(cap) ? static_cast<std::uint64_t>(units) : cap;
    }

    SHOAL_HD std::uint64_t add(std::uint64_t a, std::uint64_t b) const { return std::min(a + b, cap); }
};

}  // namespace shoal::spatial
