// Implements Passes for both devices. Each pass is a forward or backward sweep, which SlabRunner runs slab by
// slab, and a few kernels that follow on each slab while its rows are in memory. CpuKernels (cpu_passes.cpp)
// describes the kernels, and GpuKernels has the same members.
#pragma once

#include "engines/hmm/sweep/backtrack.hpp"
#include "engines/hmm/sweep/slab_runner.hpp"

namespace shoal::hmm {

// Sets to[step][j] to the plain probability of rows[row][j]. If `to` is `rows`, it converts them in place.
template <class S>
struct WriteProbabilities {
    const double* rows;
    std::size_t stride;
    std::size_t states;
    double* to;

    template <class Team>
    SHOAL_HD void operator()(const Team& team, std::size_t step, std::size_t row) const {
        double* out = to + (to == rows ? row * stride : step * states);
        for (std::size_t j = team.rank(); j < states; j += Team::size) {
            out[j] = std::min(1.0, S::probability(rows[row * stride + j]));
        }
    }
};

template <class Kernels>
class DevicePasses final : public Passes {
    using Device = typename Kernels::Device;
    using SweptSlab = typename SlabRunner<Kernels>::SweptSlab;
    template <class T>
    using Output = typename Kernels::template Output<T>;

public:
    DevicePasses(Device& device, const PreparedSequences& sequences, const StepOutputs& outputs)
        : device_(device),
          inputs_(device, sequences),
          path_(outputs.path),
          probabilities_(outputs.probabilities),
          last_probabilities_(outputs.last_probabilities),
          scores_(outputs.scores),
          runner_(device, inputs_) {}

    std::size_t chunks_at_once() const override { return Kernels::chunks_at_once; }
    void use(ModelTables& tables) override { inputs_.use(tables); }

    PassResult sweep(Semiring semiring, Direction direction, std::span<const Chunk> chunks,
                     const Boundaries& entries) override {
        return runner_.run({semiring, direction, chunks, entries, 0}, [](const SweptSlab& /*swept*/) {});
    }

    PassResult decode(std::span<const Chunk> chunks, const Boundaries& entries) override {
        return runner_.run({Semiring::max, Direction::forward, chunks, entries, 1},
                           [&](const SweptSlab& swept) {
                               Kernels::trace(swept.worker, Backtrack{swept.sweep, path_.data()});
                           });
    }

    PassResult filter(Semiring semiring, std::span<const Chunk> chunks, const Boundaries& entries) override {
        if (probabilities_.empty()) {
            return runner_.run({semiring, Direction::forward, chunks, entries, 0, 0, data_or_null(scores_),
                                data_or_null(last_probabilities_)},
                               [](const SweptSlab& /*swept*/) {});
        }
        return runner_.run({semiring, Direction::forward, chunks, entries, 1}, [&](const SweptSlab& swept) {
            write_probabilities(semiring, swept, swept.sweep.trellis, probabilities_.data());
        });
    }

    // The forward sweep stores alpha in the trellis. The backward sweep then forms gamma = alpha * beta /
    // total, which overwrites alpha. Training keeps three arrays instead, because it counts the transitions
    // as xi(i, j) = alpha(i) * A(i, j) * onward(j), and the emissions by gamma.
    PassResult smooth(Semiring semiring, std::span<const Chunk> chunks, const Boundaries& forward_entries,
                      const Boundaries& backward_entries, Counts* counts) override {
        const bool is_training = counts != nullptr;
        const Transitions reversed = inputs_.transitions(semiring, Direction::backward);
        const auto entries = device_.upload(backward_entries);
        ArrayOn<Device, double> exits(backward_entries.size());
        const auto sweep_back = [&](const SweptSlab& swept) {
            Sweep back = swept.sweep;
            back.direction = Direction::backward;
            back.transitions = reversed;
            back.entries = entries.data();
            back.exits = exits.data();
            back.posterior = back.trellis + (is_training ? swept.array_size : 0);
            back.onward = is_training ? back.posterior + swept.array_size : nullptr;
            Kernels::sweep(swept.worker, semiring, back, swept.slab);
            return back;
        };
        const auto output_posterior = [&](const SweptSlab& swept) {
            write_probabilities(semiring, swept, sweep_back(swept).posterior, probabilities_.data());
        };
        const Pass pass{semiring, Direction::forward, chunks, forward_entries, is_training ? 3U : 1U};
        PassResult result =
            is_training ? count(pass, sweep_back, *counts) : runner_.run(pass, output_posterior);
        result.backward_exits = device_.download(std::move(exits));
        return result;
    }

    void download_outputs() override {
        runner_.free_workspaces();
        path_.download(device_);
        probabilities_.download(device_);
        last_probabilities_.download(device_);
        scores_.download(device_);
    }

private:
    std::size_t stride() const { return Kernels::stride(inputs_.tables()); }

    void write_probabilities(Semiring semiring, const SweptSlab& swept, const double* rows,
                             double* to) const {
        const std::size_t k = inputs_.model().states;
        if (semiring == Semiring::log) {
            Kernels::for_steps(swept.worker, swept.slab, k, WriteProbabilities<Log>{rows, stride(), k, to});
        } else if (to != rows) {
            Kernels::for_steps(swept.worker, swept.slab, k, WriteProbabilities<Real>{rows, stride(), k, to});
        }
    }

    // Adds a pass to the counts. The device sums one array: the transitions, and then Counts::sums.
    PassResult count(Pass pass, FunctionRef<Sweep(const SweptSlab&)> sweep_back, Counts& counts) {
        Cpu& host = device_.host();
        const Model& model = inputs_.model();
        const TransitionTables& matrix =
            inputs_.tables().transitions(host, pass.semiring, Direction::forward);
        const std::size_t transition_sums =
            matrix.is_dense() ? model.states * stride() : inputs_.tables().edges();
        pass.sums = transition_sums + counts.sums.size();
        const auto centres = device_.upload(counts.centres);
        Output<double> gap_weights(counts.gap_weights);
        gap_weights.upload(device_);

        const auto add_slab = [&](const SweptSlab& swept) {
            Sweep smoothed = sweep_back(swept);
            smoothed.transitions = swept.sweep.transitions;
            if (matrix.is_dense()) {
                Kernels::add_pair_products(swept.worker, smoothed, swept.slab.rows, swept.sums);
            } else {
                Kernels::add_edge_counts(swept.worker, pass.semiring, smoothed, swept.slab.rows, swept.sums);
            }
            write_probabilities(pass.semiring, swept, smoothed.posterior, smoothed.posterior);
            const Accumulator accumulator{inputs_.emission_data(), smoothed.posterior, stride(),
                                          centres.data(), gap_weights.data()};
            Kernels::accumulate(swept.worker, accumulator, swept.slab,
                                {swept.sums + transition_sums, counts.sums.size()});
        };
        Vector<double> totals;
        PassResult result = runner_.run(pass, add_slab, &totals);

        gap_weights.download(device_);
        host.for_each(counts.sums.size(),
                      [&](std::size_t i) { counts.sums[i] += totals[transition_sums + i]; });
        add_transition_counts(host, model, matrix, std::span(totals).first(transition_sums),
                              counts.transitions);
        return result;
    }

    Device& device_;
    DeviceInputs<Device> inputs_;
    Output<std::int32_t> path_;
    Output<double> probabilities_;
    Output<double> last_probabilities_;
    Output<double> scores_;
    SlabRunner<Kernels> runner_;  // It comes last, to measure the memory that the others leave.
};

// Returns SweepDevice::open_passes.
template <class Kernels>
auto passes_on(typename Kernels::Device& device) {
    return
        [&device](const PreparedSequences& sequences, const StepOutputs& outputs) -> std::unique_ptr<Passes> {
            return std::make_unique<DevicePasses<Kernels>>(device, sequences, outputs);
        };
}

}  // namespace shoal::hmm
