#include "engines/dbscan/methods.hpp"
#include "engines/dbscan/shape_clusters.hpp"

namespace shoal::dbscan {
namespace {

Vector<Label> cluster_few(Cpu& cpu, const Shapes& shapes, const Density& density) {
    const auto indexed = spatial::index_edges(cpu, shapes);
    const EdgeIndex& edges = indexed.edges;
    std::array<Box<2>, few_rows> boxes{};
    for (Index row = 0; row < shapes.rows(); ++row) boxes[row] = edges.box_around(edges.of(row));
    const double limit = squared_limit(density.eps);
    auto labels = dbscan::cluster_few(shapes.rows(), density, [&](Index a, Index b) {
        if (!comes_first(edges, a, b)) std::swap(a, b);
        return are_near(edges, edges.of(a), boxes[a], edges.of(b), boxes[b], limit);
    });
    // are_near() gives up when the job is stopped, and the labels are then wrong.
    cpu.job().check_stop();
    return labels;
}

}  // namespace

Vector<Label> cluster(Cpu& cpu, const Shapes& shapes, const Density& density) {
    // A few shapes can be large, and then the job has been given threads.
    const bool are_few = shapes.rows() <= few_rows && cpu.threads() == 1;
    return are_few ? cluster_few(cpu, shapes, density) : cluster_shapes(cpu, shapes, density);
}

}  // namespace shoal::dbscan
