// Runs the steps that changes.hpp lists. What they need of a device is behind `overlay` and `align`.
#pragma once

#include "engines/changes/alignment/features.hpp"

namespace shoal::changes {

struct Alignment {
    Vector<Point> offsets;  // Each row of b lies this far from its place in a.
    bool lacks_evidence;    // Most of b's polygons have the offset 0 only because nothing is known.
};

// Returns an upper bound on the device memory that aligning needs.
inline std::size_t alignment_bytes(std::size_t a_rows, std::size_t b_rows) {
    return (std::size_t{1} << 16) + 160 * a_rows + 1900 * b_rows;
}

Alignment align(Cpu& cpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift);

using Align = FunctionRef<Alignment(const Vector<Feature>& a, const Vector<Feature>& b)>;

ChangesResult find_changes(Cpu& cpu, const ChangesRequest& request, cocluster::Overlay& overlay, Align align);

}  // namespace shoal::changes
