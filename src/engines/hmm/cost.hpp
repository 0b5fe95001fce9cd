// What the engine assumes about the cost of its work. The measured times behind each estimate() are in
// cost.cpp.
#pragma once

#include <algorithm>

#include "core/portable.hpp"

namespace shoal::hmm {

// Up to this size a vector of states fits in a warp, and skipping zero transitions does not pay.
inline constexpr std::size_t small_model_states = 32;

// Returns what one step's matrix product costs, in entries of a dense matrix. An edge is a transition whose
// probability is not zero.
inline std::size_t product_cost(std::size_t states, std::size_t edges) {
    constexpr std::size_t entries_per_edge = 8;
    return states <= small_model_states ? states * states
                                        : std::min(states * states, edges * entries_per_edge);
}

// Returns how many rows of `width` numbers are enough work to hand to a thread.
inline std::size_t grain_for(std::size_t width) {
    return divide_up(std::size_t{1} << 14, width);
}

}  // namespace shoal::hmm
