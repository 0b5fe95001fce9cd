// A layer of polygons as flat arrays, ready for either device.
#pragma once

#include <cstddef>
#include <cstdint>

#include "cocluster/plane.hpp"
#include "core/cpu.hpp"

namespace shoal::cocluster {

// Consecutive edges of one ring: a leaf of its polygon's tree, and the least that a thread works on.
// Vertices are counted from the polygon's first.
struct alignas(16) Chunk {
    static constexpr Index max_edges = 8;

    Index row;
    Index first : 28;
    Index edges : 4;  // 0 in a slot that repeated vertices left spare
    Index ring;       // the first vertex of its ring
    Index shell;      // the first vertex of its part's outer ring

    SHOAL_HD Index last() const { return first + edges; }
};

// Why a ring was left out.
enum class Fault : std::uint8_t { none, malformed, out_of_range };

// Where a polygon's share of each array begins.
struct Offsets {
    std::uint64_t point;
    std::uint64_t chunk;
    std::uint64_t node;  // of its tree, which is built on the device
    std::uint64_t band;
};

struct Polygon {
    // The tree of a polygon with more chunks than this has bands.
    static constexpr Index few_chunks = 64;

    Offsets start;
    double area;  // bit for bit what it shares with a polygon that holds it
    Index chunks;
    Fault fault;
};

// Rings are closed, repeat no vertex at once, and have the interior on their left. A part's holes follow its
// shell.
struct Layer {
    Vector<Point> points;
    Vector<Chunk> chunks;
    Vector<Polygon> polygons;  // and one more, whose offsets end the arrays
    Rectangle extent = Rectangle::empty();

    std::size_t rows() const { return polygons.size() - 1; }
    double area(std::size_t row) const { return polygons[row].area; }
    // Returns true if the row has a coordinate beyond max_coordinate. Such a row is reported as possibly
    // invalid.
    bool is_out_of_range(std::size_t row) const { return polygons[row].fault == Fault::out_of_range; }
};

}  // namespace shoal::cocluster
