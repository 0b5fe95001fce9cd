#include "dbscan/few_rows.hpp"
#include "dbscan/methods.hpp"
#include "dbscan/shape_clusters.hpp"

namespace shoal::dbscan {
namespace {

Vector<Label> cluster_few(Cpu& cpu, const Shapes& shapes, const Density& density) {
    Vector<Box<2>> edge_boxes(edge_box_count(shapes.vertices.size()));
    const Outlines outlines = index_edges(cpu, shapes.vertices, shapes.starts.data(), edge_boxes.data());
    std::array<Box<2>, few_rows> boxes{};
    for (Index row = 0; row < shapes.rows(); ++row) boxes[row] = outlines.box_around(outlines.of(row));
    const double limit = Points().reduced_limit(density.eps);
    auto labels = dbscan::cluster_few(shapes.rows(), density, [&](Index a, Index b) {
        if (!outlines.comes_first(a, b)) std::swap(a, b);
        return outlines.are_near(outlines.of(a), boxes[a], outlines.of(b), boxes[b], limit);
    });
    cpu.job().check_stop();  // for which are_near may have given up
    return labels;
}

}  // namespace

Vector<Label> cluster(Cpu& cpu, const Shapes& shapes, const Density& density) {
    const bool are_few = shapes.rows() <= few_rows && cpu.threads() == 1;
    return are_few ? cluster_few(cpu, shapes, density) : cluster_shapes(cpu, shapes, density);
}

}  // namespace shoal::dbscan
