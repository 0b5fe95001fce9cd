// The rows of one side, with what the predicates need to know of each.
#pragma once

#include "engines/join/join.hpp"
#include "engines/join/raster.hpp"
#include "geometry/polyline.hpp"
#include "spatial/boxes/shape_proximity.hpp"
#include "spatial/boxes/strip_tree.hpp"

namespace shoal::join {

using geometry::Segment;
using geometry::Strip;

// An unbounded row has the box from minus this to this. Squares of its sides are still finite.
inline constexpr double unbounded_coordinate = 1e150;
// No two rows are farther apart than this, so it stands for any greater distance.
inline constexpr double longest_distance = 1e110;

// Without shapes, all but `rows` is empty.
struct PreparedRows {
    JoinRows rows;
    spatial::IndexedShapes<Cpu> shapes{};
    Vector<Rectangle> boxes{};
    Vector<Raster> rasters{};
    Vector<Cover> cells{};

    std::size_t size() const { return rows.kinds.size(); }
    std::span<const Point> points() const { return rows.shapes ? rows.shapes->points : rows.points; }
    std::span<const geometry::Path> paths() const {
        return (rows.shapes ? rows.shapes->view() : geometry::Shapes{}).paths;
    }
};

PreparedRows prepare_side(Cpu& cpu, JoinRows rows);

struct SideView;

// One row. A point, and a row that is absent or unbounded, has only the first two members.
struct Figure {
    RowKind kind;
    Rectangle box;
    const SideView* side = nullptr;
    Index row = 0;

    SHOAL_HD static Figure of(Point p) { return {RowKind::point, box_of(p)}; }
    SHOAL_HD Point point() const { return {box.low[0], box.low[1]}; }
};

// Loop bodies capture this to use a side.
struct SideView {
    const RowKind* kinds;
    const double* distances;  // This may be null.
    const double* slacks;
    spatial::EdgeIndex edges;
    // Without shapes, these are null, and the edges have only their points, which are one for each row.
    const Rectangle* boxes;
    std::span<const geometry::Path> paths;
    const Raster* rasters;
    const Cover* cells;

    SHOAL_HD double distance(Index row) const {
        return distances == nullptr ? 0 : std::min(distances[row], +longest_distance);
    }

    SHOAL_HD Figure figure(Index row) const {
        const RowKind kind = kinds[row];
        if (kind == RowKind::absent) return {kind, Rectangle::empty()};
        if (kind == RowKind::unbounded) return {kind, box_of(Point{}).widened(unbounded_coordinate)};
        if (boxes == nullptr) return Figure::of(edges.points[row]);
        return {kind, boxes[row], this, row};
    }
};

// Returns the strip around all that is within `reach` of the figure. A normal is never longer than 1.
SHOAL_HD inline Strip strip_around(const Figure& figure, double reach) {
    if (figure.kind < RowKind::points || figure.kind > RowKind::polygons) return {};
    const spatial::VertexRange vertices = figure.side->edges.of(figure.row);
    const Strip strip =
        spatial::strip_over(figure.box, figure.side->edges.points + vertices.begin, vertices.size());
    return {strip.normal, {strip.extent.low - reach, strip.extent.high + reach}};
}

template <class Array>
auto data_or_null(const Array& array) {
    return array.empty() ? nullptr : array.data();
}

// A side in the device's memory. On the CPU, nothing is copied.
template <class Device>
class LoadedSide {
public:
    LoadedSide(Device& device, const PreparedRows& side)
        : kinds_(device.upload(side.rows.kinds)),
          distances_(device.upload(side.rows.distances)),
          slacks_(device.upload(side.rows.slacks)),
          points_(device.upload(side.points())),
          tags_(device.upload(side.shapes.tags)),
          starts_(device.upload(side.shapes.starts)),
          edge_boxes_(device.upload(side.shapes.edge_boxes)),
          boxes_(device.upload(side.boxes)),
          paths_(device.upload(side.paths())),
          rasters_(device.upload(side.rasters)),
          cells_(device.upload(side.cells)),
          edges_{points_.data(), tags_.data(), starts_.data(), {}, device.stop_token()} {
        for (std::size_t level = 0; level < edges_.levels.size(); ++level) {
            if (const Rectangle* own = side.shapes.edges.levels[level])
                edges_.levels[level] = edge_boxes_.data() + (own - side.shapes.edge_boxes.data());
        }
    }

    SideView view() const {
        return {kinds_.data(),        data_or_null(distances_),       slacks_.data(),  edges_,
                data_or_null(boxes_), {paths_.data(), paths_.size()}, rasters_.data(), cells_.data()};
    }

private:
    UploadedTo<Device, RowKind> kinds_;
    UploadedTo<Device, double> distances_;
    UploadedTo<Device, double> slacks_;
    UploadedTo<Device, Point> points_;
    UploadedTo<Device, spatial::VertexTag> tags_;
    UploadedTo<Device, Index> starts_;
    UploadedTo<Device, Rectangle> edge_boxes_;
    UploadedTo<Device, Rectangle> boxes_;
    UploadedTo<Device, geometry::Path> paths_;
    UploadedTo<Device, Raster> rasters_;
    UploadedTo<Device, Cover> cells_;
    spatial::EdgeIndex edges_;
};

}  // namespace shoal::join
