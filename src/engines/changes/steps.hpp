// The steps that changes.hpp lists, as both devices call them.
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

// What the steps need of a device is behind `overlay` and `align`.
ChangesResult find_changes(Cpu& cpu, const ChangesRequest& request, cocluster::Overlay& overlay, Align align);

// A row of a layer, which must have area.
struct LayerRow {
    const Layer& layer;
    std::size_t row;
};

// Returns the greatest distance from a vertex of either polygon to the outline of the other, after `b` has
// been moved back by `offset`. This is what PostGIS's ST_HausdorffDistance measures.
double outline_distance(const Job& job, LayerRow a, LayerRow b, Point offset);

}  // namespace shoal::changes
