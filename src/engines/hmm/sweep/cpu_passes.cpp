// Builds the engine for the CPU.
#include "engines/hmm/sweep/cpu_simd.hpp"
#include "engines/hmm/sweep/device_passes.hpp"

namespace shoal::hmm {

HWY_EXPORT(run_score);
HWY_EXPORT(run_accumulate);
HWY_EXPORT(run_sweep);
HWY_EXPORT(run_trace);
HWY_EXPORT(run_pair_products);

namespace {

// Work is divided as if for this many threads, so that no result depends on how many there really are.
constexpr std::size_t usual_threads = 16;

void sweep_in_logs(Cpu& cpu, const Sweep& sweep) {
    const unsigned k = sweep.transitions.states;
    Vector<double> current(k);
    Vector<double> predicted(k);
    for (const Chunk& chunk : sweep.chunks) {
        Normaliser normaliser;
        for (unsigned j = 0; j < k; ++j) current[j] = sweep.entry<Log>(chunk, j);
        for (unsigned done = 0; done < chunk.length; ++done) {
            cpu.job().check_stop();
            for (unsigned j = 0; j < k; ++j)
                predicted[j] = sweep.transitions.column_product<Log>(current.data(), j);
            advance<Log>(OneThread{}, sweep, chunk, done, predicted.data(), current.data(), normaliser);
        }
        normaliser.report(sweep, chunk);
    }
}

template <class S>
void add_edge_counts_in(Cpu& cpu, const Sweep& smoothed, std::size_t rows, double* counts) {
    const Transitions& matrix = smoothed.transitions;
    for (std::size_t start = 0; start < rows * smoothed.stride; start += smoothed.stride) {
        cpu.job().check_stop();
        for (unsigned j = 0; j < matrix.states; ++j) {
            for (Index e = matrix.column_start[j]; e < matrix.column_start[j + 1]; ++e) {
                counts[e] += smoothed.edge_posterior<S>(start, matrix.source[e], matrix.weight[e], j);
            }
        }
    }
}

// The kernels that DevicePasses needs of a device. Each returns when its work is done. Those that work on a
// slab run on the one thread that has its group.
struct CpuKernels {
    using Device = Cpu;

    // The slabs of a pass are divided into at most this many groups.
    static constexpr std::size_t most_groups = 64;
    // This is kept low, because a scan only adds work where there are few threads.
    static constexpr std::size_t chunks_at_once = usual_threads / 2;

    // An array on the host that kernels write. upload() copies it to the device, and download() copies it
    // back.
    template <class T>
    struct Output : std::span<T> {
        explicit Output(std::span<T> on_host) : std::span<T>(on_host) {}
        void upload(Cpu& /*cpu*/) {}
        void download(Cpu& /*cpu*/) {}
    };

    static Budget& budget() { return host_budget(); }
    // Returns the length of a slab's rows.
    static std::size_t stride(const ModelTables& model) { return model.stride(); }

    static SlabLimits slab_limits(const PassSize& size) {
        // The chunks of a slab share their loads of the matrix, but there must be enough slabs for the
        // threads.
        constexpr std::size_t most_bytes = std::size_t{128} << 20;
        const std::size_t side_by_side = size.states <= small_model_states ? 8 : most_simd_chunks;
        return {
            std::clamp<std::size_t>(size.chunks / usual_threads, 1, side_by_side),
            std::min(most_bytes, size.budget / usual_threads) / std::max<std::size_t>(size.bytes_per_row, 1)};
    }

    static void for_groups(Cpu& cpu, std::size_t count, FunctionRef<void(Cpu&, std::size_t)> body) {
        const auto run_group = [&](std::size_t group) {
            Cpu worker(cpu.job(), 1);
            body(worker, group);
        };
        cpu.for_each(count, run_group, 1);
    }

    static void clear(Cpu& cpu, std::span<double> values) {
        cpu.job().for_blocks(values.size(), [&](std::size_t begin, std::size_t end) {
            std::fill_n(&values[begin], end - begin, 0.0);
        });
    }

    // Calls body(team, step, row) for each step of the slab.
    template <class Body>
    static void for_steps(Cpu& cpu, const Slab& slab, std::size_t /*states*/, const Body& body) {
        for (const Chunk& chunk : slab.on_host) {
            for (std::size_t offset = 0; offset < chunk.length; ++offset) {
                cpu.job().check_stop();
                body(OneThread{}, chunk.first + offset, chunk.row + offset);
            }
        }
    }

    static void score(Cpu& cpu, Semiring semiring, const Scoring& scoring, const Slab& slab) {
        if (semiring == Semiring::log)
            return for_steps(cpu, slab, scoring.data.states, ScoreSteps<Log>{scoring});
        HWY_DYNAMIC_DISPATCH(run_score)(semiring, scoring, slab.on_host, cpu.stop_token());
        cpu.job().check_stop();
    }

    static void sweep(Cpu& cpu, Semiring semiring, const Sweep& sweep, const Slab& /*slab*/) {
        if (semiring == Semiring::log) return sweep_in_logs(cpu, sweep);
        HWY_DYNAMIC_DISPATCH(run_sweep)(semiring, sweep);
        cpu.job().check_stop();
    }

    static void trace(Cpu& cpu, const Backtrack& trace) {
        HWY_DYNAMIC_DISPATCH(run_trace)(trace);
        cpu.job().check_stop();
    }

    // Adds to counts[edge] how often each edge of a sparse matrix is expected to be taken.
    static void add_edge_counts(Cpu& cpu, Semiring semiring, const Sweep& smoothed, std::size_t rows,
                                double* counts) {
        (semiring == Semiring::log ? add_edge_counts_in<Log> : add_edge_counts_in<Real>)(cpu, smoothed, rows,
                                                                                         counts);
    }

    // Adds to products[i * stride + j] the sum over the rows of trellis[i] * onward[j].
    static void add_pair_products(Cpu& cpu, const Sweep& smoothed, std::size_t rows, double* products) {
        HWY_DYNAMIC_DISPATCH(run_pair_products)(smoothed, rows, products);
        cpu.job().check_stop();
    }

    static void accumulate(Cpu& cpu, const Accumulator& accumulator, const Slab& slab,
                           std::span<double> sums) {
        HWY_DYNAMIC_DISPATCH(run_accumulate)(accumulator, slab.on_host, cpu.stop_token(), sums.data());
        cpu.job().check_stop();
    }
};

}  // namespace

SweepDevice::SweepDevice(Cpu& cpu) : host(cpu), open_passes(passes_on<CpuKernels>(cpu)) {}

}  // namespace shoal::hmm
