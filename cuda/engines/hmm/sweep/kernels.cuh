// The kernels that DevicePasses needs of the GPU. CpuKernels, in src/engines/hmm/sweep/cpu_passes.cpp,
// describes each member.
#pragma once

#include "core/gpu.cuh"
#include "engines/hmm/sweep/model_tables.hpp"
#include "engines/hmm/sweep/scoring.hpp"
#include "engines/hmm/sweep/slabs.hpp"
#include "engines/hmm/sweep/teams.cuh"

namespace shoal::hmm {

inline constexpr unsigned team_block = 128;
// A kernel that runs the families' code asks for this many blocks on a multiprocessor, which allows it 80
// registers. Left to choose, ptxas spills registers to fit more blocks.
inline constexpr unsigned emission_blocks = 6;

template <class Team>
LaunchShape shape_for_teams(std::size_t teams) {
    return {static_cast<unsigned>(divide_up(teams * Team::size, team_block)), team_block};
}

struct GpuKernels {
    using Device = Gpu;

    static constexpr std::size_t most_groups = 1;
    static constexpr std::size_t chunks_at_once = 2048;

    template <class T>
    class Output {
    public:
        explicit Output(std::span<T> on_host) : on_host_(on_host), on_gpu_(on_host.size()) {}
        T* data() { return on_gpu_.data(); }
        bool empty() const { return on_host_.empty(); }
        void upload(Gpu& gpu) {
            if (!on_host_.empty()) gpu.copy_to_gpu(data(), on_host_.data(), on_host_.size_bytes());
        }
        void download(Gpu& gpu) {
            if (!on_host_.empty()) gpu.copy_to_host(on_host_.data(), data(), on_host_.size_bytes());
        }

    private:
        std::span<T> on_host_;
        GpuArray<T> on_gpu_;
    };

    static Budget& budget() { return gpu_budget(); }
    static std::size_t stride(const ModelTables& model) { return model.model().states; }
    static SlabLimits slab_limits(const PassSize& size);

    static void for_groups(Gpu& gpu, std::size_t /*count*/, FunctionRef<void(Gpu&, std::size_t)> body) {
        body(gpu, 0);
    }

    static void clear(Gpu& /*gpu*/, std::span<double> values) {
        if (!values.empty())
            check(cudaMemsetAsync(values.data(), 0, values.size_bytes()), "clear GPU memory");
    }

    template <class Body>
    static void for_steps(Gpu& gpu, const Slab& slab, std::size_t states, const Body& body);

    static void score(Gpu& gpu, Semiring semiring, const Scoring& scoring, const Slab& slab);
    static void sweep(Gpu& gpu, Semiring semiring, const Sweep& sweep, const Slab& slab);
    static void trace(Gpu& gpu, const Backtrack& trace);
    static void add_edge_counts(Gpu& gpu, Semiring semiring, const Sweep& smoothed, std::size_t rows,
                                double* counts);
    static void add_pair_products(Gpu& gpu, const Sweep& smoothed, std::size_t rows, double* products);
    static void accumulate(Gpu& gpu, const Accumulator& accumulator, const Slab& slab,
                           std::span<double> sums);
};

}  // namespace shoal::hmm
