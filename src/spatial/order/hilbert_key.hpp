#pragma once

#include <array>
#include <cassert>

#include "core/portable.hpp"

namespace shoal::spatial {

// Returns how far along the Hilbert curve a cell of a grid is. Each axis of the grid has 2^bits cells.
// The method is Skilling's (AIP Conf. Proc. 707, 2004).
template <std::size_t Dimensions>
SHOAL_HD std::uint64_t hilbert_key(std::array<std::uint32_t, Dimensions> cell, int bits) {
    assert(bits * Dimensions <= 64);
    // From the top bit down, reflect or exchange the axes so that each quadrant's curve has the standard
    // pose.
    for (int bit = bits - 1; bit > 0; --bit) {
        const std::uint32_t below = (1U << bit) - 1;
        for (std::size_t d = 0; d < Dimensions; ++d) {
            const std::uint32_t is_set = 0U - ((cell[d] >> bit) & 1U);
            const std::uint32_t exchanged = (cell[0] ^ cell[d]) & below & ~is_set;
            cell[0] ^= exchanged | (below & is_set);
            cell[d] ^= exchanged;
        }
    }
    // The axes' bits, interleaved, are now the Gray code of the key.
    std::uint64_t gray = 0;
    for (int bit = bits - 1; bit >= 0; --bit) {
        for (std::size_t d = 0; d < Dimensions; ++d) gray = gray << 1 | ((cell[d] >> bit) & 1U);
    }
    // This loop counts in steps of one, so that the callers' loops vectorise.
    for (int step = 0; step < 6; ++step) gray ^= gray >> (1 << step);
    return gray;
}

}  // namespace shoal::spatial
