// The public header of line matching. The engine divides each line of layer a into stretches, each of which
// runs along one line of layer b, or along none. Every result has the same bits on either device.
//
// match.hpp runs these steps, and model.hpp has the constants of the method:
//   1. Place samples along a, and find the edges of b that are near each block of them (samples.hpp).
//   2. Give each sample its best places on b as candidates (candidates.hpp).
//   3. Choose the cheapest sequence of candidates along each line (viterbi.hpp).
//   4. Turn the runs of that sequence into stretches (stretches.hpp).
#pragma once

#include <optional>

#include "core/dispatch.hpp"
#include "geometry/position.hpp"
#include "geometry/shapes.hpp"

namespace shoal::lines {

using geometry::Position;

struct LineVertex {
    Position position;
    double along;     // This is the measured length of its part up to here.
    double fraction;  // This is the share of its row up to here, in the stored coordinates.
    Index part;
};

// A part is a line string, or one member of a multiline. It has the vertices from `first` to `last`.
struct LinePart {
    Index first;
    Index last;
    Index row;
    bool is_closed;
    double length;
};

// The lines of a layer in the space in which they are measured.
struct MeasuredLines {
    Vector<LineVertex> vertices;
    Vector<LinePart> parts;
    std::size_t rows = 0;
    geometry::Box<3> extent = geometry::Box<3>::empty();
};

struct LineSource {
    geometry::Shapes stored;  // All paths are straight lines.
    // These are the same points in the coordinates of the surface, on which they must lie.
    std::span<const geometry::Point> projected;
    geometry::Surface surface;
    bool has_great_circles = false;  // Otherwise an edge on a spheroid is straight in degrees.
};

// On a spheroid, this adds vertices to long edges, so that they sag by far less than `max_distance`.
MeasuredLines measure_lines(Cpu& cpu, const LineSource& source, double max_distance);

struct LineMatchRequest {
    const MeasuredLines& a;
    const MeasuredLines& b;
    double max_distance;  // This is above 0, and may be infinite.
    double max_angle;     // This is in degrees, from 0 to 90.
    // The device holds this many samples and edges near them at once. Only tests set it.
    std::optional<std::size_t> batch_size = std::nullopt;
};

// The places are fractions of the rows, and each `from` is less than its `to`.
struct LineStretch {
    Index a;
    Index b;  // If this is no_index, only a_from, a_to and length mean anything.
    double a_from;
    double a_to;
    double b_from;
    double b_to;
    double length;
    double distance;
    bool same_direction;

    SHOAL_HD bool is_matched() const { return b != no_index; }
    bool operator==(const LineStretch&) const = default;
};

// The totals of both layers. They allow an estimate before the layers have been read.
struct LineMatchSize {
    double vertices;
    double samples;
    double longest_part;  // This counts samples.
};

Cost estimate(const LineMatchSize& size);
Cost estimate(const LineMatchRequest& request);

// The stretches are in the order of a's rows, and those of a row cover it from 0 to 1. These throw SQLSTATE
// 54000 if max_distance is so small or so large that the work would be out of all proportion to the input.
Vector<LineStretch> solve(Cpu& cpu, const LineMatchRequest& request);
Vector<LineStretch> solve(Gpu& gpu, const LineMatchRequest& request);

}  // namespace shoal::lines
