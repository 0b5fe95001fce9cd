#pragma once

#include "geometry/shapes.hpp"

namespace shoal::spatial {

// The indexes of a row's edges need edges that follow each other to lie close together, which the parts of a
// multipoint or the holes of a polygon need not. So this sorts the paths of each row that has many along the
// Hilbert curve. Holes stay behind their shell. No row may be sorted twice.
void sort_paths(Cpu& cpu, geometry::ShapeStore& shapes, std::size_t first_row = 0);

}  // namespace shoal::spatial
