// Shapes in the device's memory, and the order in which a BoxTree should hold them.
#pragma once

#include "spatial/boxes/edge_index.hpp"
#include "spatial/order/hilbert_order.hpp"

namespace shoal::spatial {

// On the CPU the shapes are not copied, so the source must outlive this.
template <class Device>
struct LoadedShapes {
    UploadedTo<Device, Vertex> vertices;
    UploadedTo<Device, Index> starts;
    ArrayOn<Device, Box<2>> edge_boxes;
    EdgeIndex edges;
};

template <class Device>
LoadedShapes<Device> load_shapes(Device& device, const geometry::Shapes& shapes) {
    device.job().enter("loading rows");
    auto vertices = device.upload(shapes.vertices);
    auto starts = device.upload(shapes.starts);
    device.job().enter("indexing shapes");
    ArrayOn<Device, Box<2>> boxes(edge_box_count(vertices.size()));
    const EdgeIndex edges =
        index_edges(device, {vertices.data(), vertices.size()}, starts.data(), boxes.data());
    return {std::move(vertices), std::move(starts), std::move(boxes), edges};
}

// Sorts shapes along the curve, and puts those without vertices last. Each stands at the centre of its box,
// moved a little towards its first vertex. The copies of one shape then follow each other, even among others
// with the same centre.
template <class Device>
RowOrder<Device> order_of_shapes(Device& device, EdgeIndex edges, std::span<const Box<2>> boxes,
                                 Index crowd) {
    auto order = isolated_last(device, boxes.size(), [=] SHOAL_HD(std::size_t row) {
        return edges.of(static_cast<Index>(row)).size() > 0;
    });
    sort_along_curve<2>(device, order, crowd, [=] SHOAL_HD(Index row) {
        const Vertex& first = edges.vertices[edges.starts[row]];
        std::array<double, 2> place{first.x, first.y};
        for (int d = 0; d < 2; ++d) {
            // The box of a huge arc can overflow.
            const double centre = boxes[row].low[d] / 2 + boxes[row].high[d] / 2;
            if (std::abs(centre) < infinity) place[d] = centre - centre / 64 + place[d] / 64;
        }
        return place;
    });
    return order;
}

SHOAL_HD inline bool are_copies(const EdgeIndex& edges, VertexRange a, VertexRange b) {
    if (a.size() != b.size()) return false;
    for (Index i = 0; i < a.size(); ++i) {
        const Vertex& p = edges.vertices[a.begin + i];
        const Vertex& q = edges.vertices[b.begin + i];
        if (p.point() != q.point() || p.polygon != q.polygon || p.edge != q.edge) return false;
    }
    return true;
}

// Numbers the runs of rows that have the same shape. A search can measure one shape for a whole run.
template <class Device>
ArrayOn<Device, Index> number_copies(Device& device, EdgeIndex edges, std::span<const Index> rows) {
    ArrayOn<Device, Index> runs(rows.size());
    Index* ends_run = runs.data();
    const auto compare = [=] SHOAL_HD(std::size_t i) {
        ends_run[i] =
            i + 1 < rows.size() && are_copies(edges, edges.of(rows[i]), edges.of(rows[i + 1])) ? 0 : 1;
    };
    device.for_each(rows.size(), compare, 256);
    device.exclusive_scan(runs);
    return runs;
}

}  // namespace shoal::spatial
