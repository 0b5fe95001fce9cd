#pragma once

#include "core/cpu.hpp"
#include "geometry/shapes.hpp"

namespace shoal::spatial {

// An EdgeIndex needs edges that follow each other to lie close together, which the parts of a multipoint or
// the holes of a polygon need not. So if a shape has many paths, this sorts them along the Hilbert curve. The
// rings of each polygon stay together.
void sort_paths(Cpu& cpu, std::span<geometry::Vertex> shape);

}  // namespace shoal::spatial
