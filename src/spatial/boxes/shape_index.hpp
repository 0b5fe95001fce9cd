// An index of shapes: a BoxTree over the rows, and an EdgeIndex within each.
#pragma once

#include "spatial/boxes/box_tree.hpp"
#include "spatial/boxes/shape_proximity.hpp"

namespace shoal::spatial {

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
        const Point first = edges.points[edges.starts[row]];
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
        const VertexTag p = edges.tags[a.begin + i];
        const VertexTag q = edges.tags[b.begin + i];
        if (edges.points[a.begin + i] != edges.points[b.begin + i] || p.polygon != q.polygon ||
            p.edge != q.edge)
            return false;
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

template <class Device>
struct ShapeIndex {
    IndexedShapes<Device> shapes;
    BoxTree<Device, 2> tree;
    ArrayOn<Device, Index> copies;  // This is the result of number_copies().
    Index indexed;                  // The leaves from this one on are shapes without vertices.
};

template <class Device>
ShapeIndex<Device> build_shape_index(Device& device, const geometry::Shapes& shapes) {
    IndexedShapes<Device> loaded = index_edges(device, shapes);
    const EdgeIndex edges = loaded.edges;
    const auto boxes = boxes_of_rows(device, edges, shapes.rows());
    const Box<2>* box = boxes.data();
    auto order = order_of_shapes(device, edges, {box, boxes.size()}, BoxTreeView<2>::fan);
    BoxTree<Device, 2> tree(device, {box, boxes.size()}, std::move(order.rows));
    auto copies = number_copies(device, edges, tree.order());
    return {std::move(loaded), std::move(tree), std::move(copies), order.indexed};
}

struct ShapeIndexView {
    EdgeIndex edges;
    BoxTreeView<2> tree;
    const Index* rows;
    const Index* copies;
    Index indexed;

    template <class Device>
    static ShapeIndexView of(const ShapeIndex<Device>& index) {
        return {index.shapes.edges, index.tree.view(), index.tree.order().data(), index.copies.data(),
                index.indexed};
    }

    SHOAL_HD BoxedShape shape(Index leaf) const { return {edges, edges.of(rows[leaf]), tree.nodes[leaf]}; }
    SHOAL_HD bool are_copies(BoxTreeView<2>::Range leaves) const {
        return copies[leaves.begin] == copies[leaves.end - 1];
    }
};

}  // namespace shoal::spatial
