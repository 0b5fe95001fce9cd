#pragma once

#include <algorithm>

#include "core/portable.hpp"

namespace shoal::spatial {

// A closed interval of time.
struct Period {
    std::int64_t first;
    std::int64_t last;

    // The period is cut short where it would overflow.
    SHOAL_HD static Period around(std::int64_t time, std::int64_t eps) {
        using Limits = std::numeric_limits<std::int64_t>;
        return {std::max(time, Limits::min() + eps) - eps, std::min(time, Limits::max() - eps) + eps};
    }

    SHOAL_HD bool holds(std::int64_t time) const { return (first <= time) & (time <= last); }
};

}  // namespace shoal::spatial
