// Estimates how far each polygon of b lies from its place in a, on either device:
//   1. Describe each polygon by its centroid, size and second moments (features.hpp).
//   2. Let each polygon of b that clearly has a partner in a vote for its displacement (votes.hpp).
//   3. At each polygon of b, fit the offset to the nearest votes of the others (offset_fit.hpp).
//
// offset_field.hpp runs steps 2 and 3. Every sum runs within one thread in a fixed order, so both devices
// give the same bits.
#pragma once

#include "engines/changes/alignment/features.hpp"

namespace shoal::changes {

struct Alignment {
    Vector<Point> offsets;  // Each row of b lies this far from its place in a.
    bool lacks_evidence;    // Most of b's polygons have the offset 0 only because nothing is known.
};

// Returns an upper bound on the device memory that aligning needs.
inline std::size_t alignment_bytes(std::size_t a_rows, std::size_t b_rows) {
    return (std::size_t{1} << 16) + 160 * a_rows + 800 * b_rows;
}

Alignment align(Cpu& cpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift);

}  // namespace shoal::changes
