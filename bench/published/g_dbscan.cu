// Every kernel has a thread per point.
#include "g_dbscan.hpp"

#include "core/algorithms.hpp"
#include "core/gpu.cuh"

namespace shoal::published {
namespace {

constexpr unsigned block = 256;

LaunchShape thread_per_point(std::size_t n) {
    return {static_cast<unsigned>(divide_up(n, block)), block};
}

__device__ Index own_point() {
    return blockIdx.x * block + threadIdx.x;
}

__global__ void count_neighbours(const Point* points, Index n, double eps, std::uint64_t* degrees) {
    if (own_point() >= n) return;
    const Point point = points[own_point()];
    Index degree = 0;
    for (Index other = 0; other < n; ++other) degree += within(point, points[other], eps);
    degrees[own_point()] = degree;
}

__global__ void list_neighbours(const Point* __restrict__ points, Index n, double eps,
                                const std::uint64_t* starts, Index* __restrict__ edges) {
    if (own_point() >= n) return;
    const Point point = points[own_point()];
    std::uint64_t edge = starts[own_point()];
    for (Index other = 0; other < n; ++other) {
        if (within(point, points[other], eps)) edges[edge++] = other;
    }
}

// What the searches know of each point. Levels are numbered through all searches, so nothing needs clearing.
struct Marks {
    Index* leaders;     // This is the paper's Xa. A point is visited once it has a leader.
    Index* levels;      // This is the paper's Fa. The frontier is the points of the current level.
    Index* last_level;  // This is the highest level that has a point.
};

__global__ void start_search(Marks marks, Index seed, Index level) {
    marks.leaders[seed] = seed;
    marks.levels[seed] = level;
    *marks.last_level = level;
}

// Threads that reach the same point write the same values.
__global__ void visit_level(Graph graph, Index n, Marks marks, Index seed, Index level) {
    if (own_point() >= n || marks.levels[own_point()] != level) return;
    for (const Index other : graph.neighbours(own_point())) {
        if (marks.leaders[other] != no_index || !graph.is_core(other)) continue;
        marks.leaders[other] = seed;
        marks.levels[other] = level + 1;
        *marks.last_level = level + 1;
    }
}

Index first_unvisited_core(Gpu& gpu, Graph graph, Index n, const Index* leaders) {
    return gpu.reduce(
        n, no_index,
        [=] SHOAL_HD(std::size_t point) {
            return leaders[point] == no_index && graph.is_core(point) ? static_cast<Index>(point) : no_index;
        },
        [] SHOAL_HD(Index a, Index b) { return a < b ? a : b; });
}

GpuArray<Index> find_leaders(Gpu& gpu, Graph graph, Index n) {
    GpuArray<Index> leaders = filled(gpu, n, no_index);
    GpuArray<Index> levels = filled(gpu, n, no_index);
    GpuArray<Index> last_level(1);
    const Marks marks{leaders.data(), levels.data(), last_level.data()};
    Index level = 0;
    for (Index seed = 0; (seed = first_unvisited_core(gpu, graph, n, marks.leaders)) != no_index;) {
        gpu.launch(start_search, {1, 1}, marks, seed, level);
        do {
            gpu.launch(visit_level, thread_per_point(n), graph, n, marks, seed, level);
        } while (gpu.read(marks.last_level) == ++level);
    }
    gpu.for_each(n, [=] SHOAL_HD(std::size_t point) { graph.attach_if_border(point, marks.leaders); });
    return leaders;
}

}  // namespace

Clusters g_dbscan(Gpu& gpu, const Vector<Point>& points, double eps, Index minpoints) {
    const auto n = static_cast<Index>(points.size());
    const GpuArray<Point> on_gpu = gpu.upload(points);
    GpuArray<std::uint64_t> starts = filled(gpu, n + 1, std::uint64_t{0});
    gpu.launch(count_neighbours, thread_per_point(n), on_gpu.data(), n, eps, starts.data());
    GpuArray<Index> edges(gpu.exclusive_scan(starts));
    gpu.launch(list_neighbours, thread_per_point(n), on_gpu.data(), n, eps, starts.data(), edges.data());
    return number_clusters(gpu.download(find_leaders(gpu, {starts.data(), edges.data(), minpoints}, n)));
}

}  // namespace shoal::published
