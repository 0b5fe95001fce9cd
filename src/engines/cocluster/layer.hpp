// A layer is the polygons of Shapes, cleaned and cut into chunks so that their areas can be measured. Code
// outside the engine gets one from make_layer(), and needs only its member functions and its extent.
#pragma once

#include <cstddef>
#include <cstdint>

#include "geometry/orientation.hpp"
#include "geometry/polyline.hpp"
#include "geometry/shapes.hpp"

namespace shoal::cocluster {

using geometry::EdgeChunk;
using geometry::max_coordinate;
using geometry::Point;
using geometry::Rectangle;

// Says why a ring was left out of the layer. A malformed ring is open, too short or not finite.
enum class Fault : std::uint8_t { none, malformed, out_of_range };

// Says where a polygon's elements begin in each array. The device builds the arrays of nodes and strips.
struct Offsets {
    std::uint64_t point;
    std::uint64_t chunk;
    std::uint64_t node;
    std::uint64_t strip;
};

struct Polygon {
    // A polygon's tree has strips only if the polygon has more chunks than this.
    static constexpr Index few_chunks = 64;

    Offsets start;
    double area;  // Its shared area with a polygon that contains it has exactly these bits.
    Index chunks;
    Fault fault;
    bool is_hollow;  // Its holes have more area than it has itself.
};

// Each ring is closed, has no vertex twice in a row, and has the interior on its left. Holes follow their
// shell.
struct Layer {
    Vector<Point> points;
    Vector<EdgeChunk> chunks;
    Vector<Polygon> polygons;  // An extra element at the end holds the sizes of the arrays.
    Rectangle extent = Rectangle::empty();
    std::size_t hollow_rows = 0;

    std::size_t rows() const { return polygons.size() - 1; }
    std::size_t rows_per_range() const { return geometry::rows_per_range(rows(), points.size()); }
    double area(std::size_t row) const { return polygons[row].area; }
    // Returns true if the row has a coordinate beyond max_coordinate. Such a row is reported as possibly
    // invalid.
    bool is_out_of_range(std::size_t row) const { return polygons[row].fault == Fault::out_of_range; }
};

// Takes over the shapes' points. All paths must be straight rings, with fewer than 2^28 points in a row.
Layer make_layer(Cpu& cpu, geometry::ShapeStore shapes);

}  // namespace shoal::cocluster
