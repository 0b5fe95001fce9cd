// The GPU's three kernels for a sweep. They differ in how they multiply by the matrix, and advance() does the
// rest.
#include "engines/hmm/sweep/kernels.cuh"
#include "engines/hmm/sweep/product.cuh"

namespace shoal::hmm {
namespace {

// Most flags are set by all threads of a team, but state_near_underflow only by the thread that holds the
// state.
template <class Team>
__device__ void merge_flags(const Team& team, Normaliser& normaliser) {
    normaliser.flags = team.reduce(normaliser.flags, [](unsigned a, unsigned b) { return a | b; });
}

// For a small model, each lane holds one state, with its column of the matrix in registers.
template <class S, unsigned Size>
__global__ void __launch_bounds__(team_block) sweep_by_lanes(Sweep sweep) {
    using Team = Lanes<Size>;
    if (Team::index() >= sweep.chunks.size() || Team::any(sweep.stop.requested())) return;
    const Chunk chunk = sweep.chunks[Team::index()];
    const unsigned states = sweep.transitions.states;
    const unsigned state = Team::rank();

    double column[Size];
#pragma unroll
    for (unsigned i = 0; i < Size; ++i) {
        const bool exists = i < states && state < states;
        column[i] =
            exists ? sweep.transitions.panels[Transitions::panel_position(states, i, state)] : S::zero;
    }
    double current = state < states ? sweep.entry<S>(chunk, state) : S::zero;
    Normaliser normaliser;
    for (unsigned done = 0; done < chunk.length; ++done) {
        double halves[2] = {S::zero, S::zero};  // Two chains of sums hide half of the latency.
#pragma unroll
        for (unsigned i = 0; i < Size; ++i) {
            halves[i % 2] = S::multiply_add(Team::from_lane(current, i), column[i], halves[i % 2]);
        }
        double predicted = S::plus(halves[0], halves[1]);
        advance<S>(Team{}, sweep, chunk, done, &predicted, &current, normaliser);
    }
    merge_flags(Team{}, normaliser);
    if (state == 0) normaliser.report(sweep, chunk);
}

// For a sparse model, and for any model in Log, a block sweeps one chunk, with its vector in shared memory.
template <class S>
__global__ void __launch_bounds__(WholeBlock::most_threads) sweep_by_edges(Sweep sweep) {
    constexpr unsigned steps_between_polls = 8;
    extern __shared__ double vector[];
    const Chunk chunk = sweep.chunks[blockIdx.x];
    const unsigned states = sweep.transitions.states;
    double current[WholeBlock::slots] = {};
    double predicted[WholeBlock::slots] = {};
    WholeBlock::for_states(states, [&](unsigned n, unsigned j) { current[n] = sweep.entry<S>(chunk, j); });
    Normaliser normaliser;
    for (unsigned done = 0; done < chunk.length; ++done) {
        // The reduction in the step before came after every read of the vector.
        WholeBlock::for_states(states, [&](unsigned n, unsigned j) { vector[j] = current[n]; });
        if (__syncthreads_or(done % steps_between_polls == 0 && threadIdx.x == 0 && sweep.stop.requested()))
            return;
        WholeBlock::for_states(states, [&](unsigned n, unsigned j) {
            predicted[n] = sweep.transitions.column_product<S>(vector, j);
        });
        advance<S>(WholeBlock{}, sweep, chunk, done, predicted, current, normaliser);
    }
    merge_flags(WholeBlock{}, normaliser);
    if (threadIdx.x == 0) normaliser.report(sweep, chunk);
}

// For a large dense model, each step is one matrix product over all chunks. This kernel then finishes the
// step, with one block for each chunk.
template <class S>
__global__ void __launch_bounds__(WholeBlock::most_threads)
    finish_step(Sweep sweep, unsigned done, ProductShape shape, const double* parts, double* vectors,
                Normaliser* saved) {
    await_previous_kernel();
    const Chunk chunk = sweep.chunks[blockIdx.x];
    const unsigned states = sweep.transitions.states;
    const std::size_t start = std::size_t{blockIdx.x} * states;
    Normaliser normaliser = done == 0 ? Normaliser{} : saved[blockIdx.x];
    double current[WholeBlock::slots] = {};
    double predicted[WholeBlock::slots] = {S::zero, S::zero, S::zero, S::zero};
    WholeBlock::for_states(states, [&](unsigned n, unsigned j) { current[n] = vectors[start + j]; });
    const double* end = parts + shape.parts() * shape.part_size();
#pragma unroll 4
    for (const double* part = parts; part < end; part += shape.part_size()) {
        WholeBlock::for_states(
            states, [&](unsigned n, unsigned j) { predicted[n] = S::plus(predicted[n], part[start + j]); });
    }
    advance<S>(WholeBlock{}, sweep, chunk, done, predicted, current, normaliser);
    WholeBlock::for_states(states, [&](unsigned n, unsigned j) { vectors[start + j] = current[n]; });
    merge_flags(WholeBlock{}, normaliser);
    if (threadIdx.x != 0) return;
    saved[blockIdx.x] = normaliser;
    if (done + 1 == chunk.length) normaliser.report(sweep, chunk);
}

template <class S>
__global__ void __launch_bounds__(WholeBlock::most_threads) load_entries(Sweep sweep, double* vectors) {
    const unsigned states = sweep.transitions.states;
    WholeBlock::for_states(states, [&](unsigned /*n*/, unsigned j) {
        vectors[std::size_t{blockIdx.x} * states + j] = sweep.entry<S>(sweep.chunks[blockIdx.x], j);
    });
}

template <class S>
void sweep_by_products(Gpu& gpu, const Sweep& sweep, std::span<const Chunk> chunks) {
    constexpr std::size_t most_parts = 16;
    constexpr std::size_t products_between_waits = std::size_t{1} << 37;
    constexpr std::size_t steps_between_waits = 256;
    const unsigned states = sweep.transitions.states;
    const unsigned threads = WholeBlock::threads_for(states);
    auto active = static_cast<unsigned>(chunks.size());
    ProductShape shape = ProductShape::of(gpu, active, states, states, most_parts);
    GpuArray<double> parts((shape.parts() + 1) * shape.part_size());
    double* vectors = parts.end() - shape.part_size();
    GpuArray<Normaliser> normaliser(active);
    const std::size_t steps_in_a_row =
        std::min(steps_between_waits, divide_up(products_between_waits, shape.part_size() * states));

    Chained product(multiply<S, RowsOperand, PanelsOperand>);
    Chained rest(finish_step<S>);
    gpu.launch(load_entries<S>, {active, threads}, sweep, vectors);
    for (unsigned done = 0; done < chunks.front().length; ++done) {
        while (chunks[active - 1].length <= done) --active;
        shape.rows = active;
        product.launch(shape.launch(), shape, {vectors, states}, {sweep.transitions.panels, states},
                       parts.data());
        rest.launch({active, threads}, sweep, done, shape, parts.data(), vectors, normaliser.data());
        if ((done + 1) % steps_in_a_row == 0) gpu.wait();
    }
    gpu.wait();
}

// Launches with the fewest lanes that hold all the states.
template <class S, unsigned Size = 2>
void launch_by_lanes(Gpu& gpu, const Sweep& sweep) {
    if constexpr (Size < small_model_states) {
        if (sweep.transitions.states > Size) return launch_by_lanes<S, 2 * Size>(gpu, sweep);
    }
    gpu.launch(sweep_by_lanes<S, Size>, shape_for_teams<Lanes<Size>>(sweep.chunks.size()), sweep);
}

template <class S>
void sweep_in(Gpu& gpu, const Sweep& sweep, const Slab& slab) {
    const unsigned states = sweep.transitions.states;
    if (sweep.transitions.panels == nullptr) {
        const auto blocks = static_cast<unsigned>(sweep.chunks.size());
        gpu.launch(sweep_by_edges<S>, {blocks, WholeBlock::threads_for(states), states * sizeof(double)},
                   sweep);
    } else if constexpr (S::semiring != Semiring::log) {
        states <= small_model_states ? launch_by_lanes<S>(gpu, sweep)
                                     : sweep_by_products<S>(gpu, sweep, slab.on_host);
    }
    gpu.wait();
}

}  // namespace

void GpuKernels::sweep(Gpu& gpu, Semiring semiring, const Sweep& sweep, const Slab& slab) {
    with_semiring(semiring, [&](auto semiring_type) { sweep_in<decltype(semiring_type)>(gpu, sweep, slab); });
}

}  // namespace shoal::hmm
