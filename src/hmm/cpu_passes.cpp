#include "hmm/cpu_simd.hpp"
#include "hmm/device_passes.hpp"
#include "hmm/inference.hpp"
#include "hmm/training.hpp"

namespace shoal::hmm {
namespace {

// Work is divided for this many, and not for the threads at hand, so that no result depends on those.
constexpr std::size_t usual_threads = 16;

void sweep_in_logs(Cpu& cpu, const Sweep& sweep) {
    const unsigned k = sweep.transitions.states;
    Vector<double> current(k);
    Vector<double> predicted(k);
    for (const Piece& piece : sweep.pieces) {
        Progress progress;
        for (unsigned j = 0; j < k; ++j) current[j] = sweep.entry<Log>(piece, j);
        for (unsigned done = 0; done < piece.length; ++done) {
            cpu.job().check_stop();
            for (unsigned j = 0; j < k; ++j)
                predicted[j] = sweep.transitions.column_product<Log>(current.data(), j);
            advance<Log>(Solo{}, sweep, piece, done, predicted.data(), current.data(), progress);
        }
        progress.report(sweep, piece);
    }
}

template <class S>
void add_edge_flows_in(Cpu& cpu, const Sweep& smoothed, std::size_t rows, double* flows) {
    const Transitions& ways = smoothed.transitions;
    for (std::size_t start = 0; start < rows * smoothed.stride; start += smoothed.stride) {
        cpu.job().check_stop();
        for (unsigned j = 0; j < ways.states; ++j) {
            for (Index e = ways.column_start[j]; e < ways.column_start[j + 1]; ++e) {
                flows[e] += smoothed.flow<S>(start, ways.source[e], ways.weight[e], j);
            }
        }
    }
}

// What DevicePasses needs of a device. Each function returns when its work is done. Those that take a slab
// run on the one thread of a share.
struct CpuKernels {
    using Device = Cpu;

    // The most shares that the slabs of a pass are dealt into.
    static constexpr std::size_t shares = 64;
    // Modest, since a scan wastes its extra work where there are few threads.
    static constexpr std::size_t pieces_at_once = usual_threads / 2;

    // Host memory as kernels write it: fetch() brings them what it holds, and deliver() takes it back.
    template <class T>
    struct Output : std::span<T> {
        explicit Output(std::span<T> on_host) : std::span<T>(on_host) {}
        void fetch(Cpu& /*cpu*/) {}
        void deliver(Cpu& /*cpu*/) {}
    };

    static Budget& budget() { return host_budget(); }
    // Of a slab's rows.
    static std::size_t stride(const ModelTables& model) { return model.stride(); }

    static SlabLimits slab_limits(const PassSize& size) {
        // Pieces side by side share their loads of the matrix, but threads need slabs too.
        constexpr std::size_t most_bytes = std::size_t{128} << 20;
        const std::size_t side_by_side = size.states <= small_model_states ? 8 : most_simd_pieces;
        return {
            std::clamp<std::size_t>(size.pieces / usual_threads, 1, side_by_side),
            std::min(most_bytes, size.budget / usual_threads) / std::max<std::size_t>(size.bytes_per_row, 1)};
    }

    static void for_shares(Cpu& cpu, std::size_t count, FunctionRef<void(Cpu&, std::size_t)> body) {
        const auto run_share = [&](std::size_t share) {
            Cpu worker(cpu.job(), 1);
            body(worker, share);
        };
        cpu.for_each(count, run_share, 1);
    }

    static void clear(Cpu& cpu, std::span<double> values) {
        cpu.for_each(values.size(), [=](std::size_t i) { values[i] = 0; });
    }

    // Calls body(team, step, row) for each step of the slab.
    template <class Body>
    static void for_steps(Cpu& cpu, const Slab& slab, std::size_t /*states*/, const Body& body) {
        for (const Piece& piece : slab.on_host) {
            for (std::size_t offset = 0; offset < piece.length; ++offset) {
                cpu.job().check_stop();
                body(Solo{}, piece.first + offset, piece.row + offset);
            }
        }
    }

    static void score(Cpu& cpu, Algebra algebra, const Scoring& scoring, const Slab& slab) {
        if (algebra == Algebra::log)
            return for_steps(cpu, slab, scoring.emitter.states, ScoreSteps<Log>{scoring});
        simd_score(algebra, scoring, slab.on_host, cpu.stop_token());
        cpu.job().check_stop();
    }

    static void sweep(Cpu& cpu, Algebra algebra, const Sweep& sweep, const Slab& /*slab*/) {
        if (algebra == Algebra::log) {
            sweep_in_logs(cpu, sweep);
        } else {
            simd_sweep(algebra, sweep);
            cpu.job().check_stop();
        }
    }

    static void trace(Cpu& cpu, const Trace& trace) {
        simd_trace(trace);
        cpu.job().check_stop();
    }

    // Adds to flows[edge] how often each edge is expected to be taken.
    static void add_edge_flows(Cpu& cpu, Algebra algebra, const Sweep& smoothed, std::size_t rows,
                               double* flows) {
        (algebra == Algebra::log ? add_edge_flows_in<Log> : add_edge_flows_in<Real>)(cpu, smoothed, rows,
                                                                                     flows);
    }

    // Adds to products[i * stride + j] the sum over the rows of trellis[i] * onward[j].
    static void add_pair_products(Cpu& cpu, const Sweep& smoothed, std::size_t rows, double* products) {
        simd_add_pair_products(smoothed, rows, products);
        cpu.job().check_stop();
    }

    static void tally(Cpu& cpu, const Tally& tally, const Slab& slab, std::span<double> sums) {
        simd_tally(tally, slab.on_host, cpu.stop_token(), sums.data());
        cpu.job().check_stop();
    }
};

}  // namespace

InferenceResult solve(Cpu& cpu, const InferenceRequest& request) {
    return infer(cpu.host(), passes_on<CpuKernels>(cpu), request);
}

Model solve(Cpu& cpu, const TrainingRequest& request) {
    return train(cpu.host(), passes_on<CpuKernels>(cpu), request);
}

}  // namespace shoal::hmm
