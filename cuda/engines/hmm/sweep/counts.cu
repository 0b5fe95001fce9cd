// The kernels that sum the expected counts of training. They use no atomics. Each thread adds up a part of
// its own, and the parts are added in a fixed order, so that a fit repeats exactly.
#include "core/algorithms.hpp"
#include "engines/hmm/sweep/kernels.cuh"
#include "engines/hmm/sweep/product.cuh"

namespace shoal::hmm {
namespace {

// A card keeps about this many threads in flight.
constexpr std::size_t busy_threads = std::size_t{1} << 18;
constexpr unsigned steps_between_polls = 256;
constexpr unsigned loads_in_flight = 8;

SHOAL_HD unsigned fragments_in(unsigned k) {
    return divide_up(k, Fragment::rows) * divide_up(k, Fragment::columns);
}

// Each team adds the parts of one total.
template <class Team>
__global__ void __launch_bounds__(team_block)
    add_up(const double* parts, std::size_t count, std::span<double> totals) {
    const std::size_t i = Team::index();
    if (i >= totals.size()) return;
    double sum = 0;
    for (std::size_t part = Team::rank(); part < count; part += Team::size)
        sum += parts[part * totals.size() + i];
    sum = Team::reduce(sum, [](double a, double b) { return a + b; });
    if (Team::rank() == 0) totals[i] += sum;
}

void add_parts(Gpu& gpu, const double* parts, std::size_t count, std::span<double> totals) {
    const auto launch = [&](auto team) {
        using Team = decltype(team);
        gpu.launch(add_up<Team>, shape_for_teams<Team>(totals.size()), parts, count, totals);
    };
    count < warp_size ? launch(Lanes<1>{}) : launch(Lanes<warp_size>{});
    gpu.wait();
}

// Each thread sums one edge over one part of the rows.
template <class S>
__global__ void __launch_bounds__(team_block)
    sum_edge_counts(Sweep smoothed, std::size_t rows, std::size_t part_rows, std::span<double> parts) {
    const Transitions& matrix = smoothed.transitions;
    const std::size_t i = Lanes<1>::index();
    if (i >= parts.size()) return;
    const auto edge = static_cast<Index>(i % matrix.edges);
    const unsigned from = matrix.source[edge];
    const unsigned to =
        partition_point(0U, matrix.states, [&](unsigned j) { return matrix.column_start[j + 1] <= edge; });
    const double weight = matrix.weight[edge];
    std::size_t row = i / matrix.edges * part_rows;
    const std::size_t end = std::min(rows, row + part_rows);
    double sum = 0;
    while (row < end && !smoothed.stop.requested()) {
        const std::size_t pause = std::min(end, row + steps_between_polls);
#pragma unroll 8
        for (; row < pause; ++row) sum += smoothed.edge_posterior<S>(row * smoothed.stride, from, weight, to);
    }
    parts[i] = sum;
}

// Computes the transposed left times the right, for a result much smaller than a tile. Each warp sums one
// fragment over one part of the rows.
__global__ void __launch_bounds__(team_block)
    sum_small_products(const double* left, const double* right, unsigned k, std::size_t rows,
                       std::size_t count, double* parts) {
    const std::size_t part = Lanes<warp_size>::index() / fragments_in(k);
    const unsigned fragment = Lanes<warp_size>::index() % fragments_in(k);
    if (part >= count) return;
    const unsigned first_from = fragment / divide_up(k, Fragment::columns) * Fragment::rows;
    const unsigned first_to = fragment % divide_up(k, Fragment::columns) * Fragment::columns;
    const std::size_t part_rows = divide_up(rows, count);
    const std::size_t end = std::min(rows, (part + 1) * part_rows);
    Fragment sums;
    for (std::size_t first = part * part_rows; first < end; first += Fragment::depth * loads_in_flight) {
        double operands[loads_in_flight][3];
#pragma unroll
        for (unsigned i = 0; i < loads_in_flight; ++i) {
            const std::size_t row = first + i * Fragment::depth + Fragment::member();
            const auto at = [&](const double* values, unsigned first_state) {
                const unsigned state = first_state + Fragment::group();
                return row < end && state < k ? values[row * k + state] : 0;
            };
            operands[i][0] = at(left, first_from);
            operands[i][1] = at(left, first_from + Fragment::rows / 2);
            operands[i][2] = at(right, first_to);
        }
#pragma unroll
        for (const auto& [upper, lower, onward] : operands) sums.add(upper, lower, onward);
    }
    sums.for_pairs(first_from, first_to, PairWriter{parts + part * k * k, k, k});
}

// Each thread sums one state over one part, which consists of every `count`-th chunk. Each family has a
// kernel of its own, so that the simple ones do not pay for the registers of a mixture.
template <class F>
__global__ void __launch_bounds__(team_block, emission_blocks)
    accumulate_chunks(Accumulator accumulator, std::span<const Chunk> chunks, StopToken stop,
                      std::size_t count, std::size_t size, double* parts) {
    const std::size_t part = Lanes<1>::index() / accumulator.data.states;
    const std::size_t state = Lanes<1>::index() % accumulator.data.states;
    if (part >= count) return;
    for (std::size_t i = part; i < chunks.size(); i += count) {
        const Chunk chunk = chunks[i];
        for (unsigned offset = 0; offset < chunk.length; ++offset) {
            if (offset % 16 == 0 && stop.requested()) return;
            accumulator.add_as<F>(chunk, offset, state, state + 1, parts + part * size);
        }
    }
}

struct KernelOfFamily {
    template <class F>
    SHOAL_HD auto operator()(F /*family*/) const {
        return &accumulate_chunks<F>;
    }
};

// Returns how many parts of `size` numbers fit in memory, up to the `useful` number that keeps the card busy.
std::size_t affordable_parts(std::size_t useful, std::size_t size) {
    const std::size_t bytes = std::min(gpu_budget().available() / 2, std::size_t{64} << 20);
    return std::max<std::size_t>(1, std::min(useful, bytes / (size * sizeof(double))));
}

}  // namespace

void GpuKernels::add_edge_counts(Gpu& gpu, Semiring semiring, const Sweep& smoothed, std::size_t rows,
                                 double* counts) {
    const std::size_t edges = smoothed.transitions.edges;
    const std::size_t count = affordable_parts(std::min(busy_threads / edges, rows / warp_size), edges);
    GpuArray<double> parts(count * edges);
    gpu.launch(semiring == Semiring::log ? sum_edge_counts<Log> : sum_edge_counts<Real>,
               shape_for_teams<Lanes<1>>(parts.size()), smoothed, rows, divide_up(rows, count),
               std::span<double>(parts.data(), parts.size()));
    add_parts(gpu, parts.data(), count, {counts, edges});
}

void GpuKernels::add_pair_products(Gpu& gpu, const Sweep& smoothed, std::size_t rows, double* products) {
    constexpr std::size_t products_between_waits = std::size_t{1} << 37;
    const std::size_t k = smoothed.transitions.states;
    if (k <= small_model_states) {
        const std::size_t warps = busy_threads / 2 / warp_size;
        const std::size_t count =
            affordable_parts(std::min(warps / fragments_in(k), rows / warp_size), k * k);
        GpuArray<double> parts(count * k * k);
        gpu.launch(sum_small_products, shape_for_teams<Lanes<warp_size>>(count * fragments_in(k)),
                   smoothed.trellis, smoothed.onward, k, rows, count, parts.data());
        return add_parts(gpu, parts.data(), count, {products, k * k});
    }
    const std::size_t rows_at_once = products_between_waits / (k * k);
    for (std::size_t row = 0; row < rows; row += rows_at_once) {
        const std::size_t depth = std::min(rows_at_once, rows - row);
        const ProductShape shape = ProductShape::of(gpu, k, k, depth, affordable_parts(depth, k * k));
        GpuArray<double> parts(shape.parts() * shape.part_size());
        gpu.launch(multiply<Real, ColumnsOperand, ColumnsOperand>, shape.launch(), shape,
                   ColumnsOperand{smoothed.trellis + row * k, k},
                   ColumnsOperand{smoothed.onward + row * k, k}, parts.data());
        add_parts(gpu, parts.data(), shape.parts(), {products, k * k});
    }
}

void GpuKernels::accumulate(Gpu& gpu, const Accumulator& accumulator, const Slab& slab,
                            std::span<double> sums) {
    const std::size_t k = accumulator.data.states;
    const std::size_t count = affordable_parts(std::min(busy_threads / k, slab.on_host.size()), sums.size());
    GpuArray<double> parts(count * sums.size());
    clear(gpu, parts);
    const auto kernel = with_family(accumulator.data.family, KernelOfFamily{});
    gpu.launch(kernel, shape_for_teams<Lanes<1>>(count * k), accumulator, slab.on_device, gpu.stop_token(),
               count, sums.size(), parts.data());
    add_parts(gpu, parts.data(), count, sums);
}

}  // namespace shoal::hmm
