// The binary space partition that nesting.hpp describes. It runs on the host, and sees only boxes.
#pragma once

#include <span>

#include "engines/cocluster/layer.hpp"

namespace shoal::cocluster {

// Cells are identified by numbers. This range holds those of all cells that a polygon reaches.
using CellRange = geometry::Box<1>;

// A cell with no more polygons than this is not divided.
inline constexpr std::size_t max_polygons_in_leaf = 16;

struct NestedPolygon {
    Rectangle box;
    Index row;
};

// Asks on which sides of the first shell of the row `separator` the polygon of `row` lies.
struct ShellTest {
    Index row;
    Index separator;
};

// Each is 1 or 0. A polygon that touches the shell counts as being on both sides.
struct ShellSides {
    Index inside;
    Index outside;
};

using ShellTesting = FunctionRef<Vector<ShellSides>(const Vector<ShellTest>&)>;

// Returns the range of cells that each polygon reaches. It returns nothing if no shell was of use as a
// separator, because boxes then do as well.
Vector<CellRange> partition_into_cells(Job& job, std::span<const NestedPolygon> polygons, ShellTesting test);

}  // namespace shoal::cocluster
