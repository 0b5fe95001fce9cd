// The passes, written once over a set of kernels: CpuKernels (cpu_passes.cpp, where they are described) or
// GpuKernels. A GPU takes one large slab at a time. A CPU's threads each take small ones, which stay in
// cache.
#pragma once

#include <mutex>

#include "core/algorithms.hpp"
#include "hmm/emission.hpp"
#include "hmm/passes.hpp"
#include "hmm/slabs.hpp"
#include "hmm/trace.hpp"

namespace shoal::hmm {

// Copies rows of a slab to `to` as plain probabilities: by step and state, or with `by_row` in place.
template <class S>
struct Publish {
    const double* rows;
    std::size_t stride;
    std::size_t states;
    double* to;
    bool by_row;

    template <class Team>
    SHOAL_HD void operator()(const Team& team, std::size_t step, std::size_t row) const {
        double* out = to + (by_row ? row * stride : step * states);
        for (std::size_t j = team.rank(); j < states; j += Team::size) {
            out[j] = std::min(1.0, S::probability(rows[row * stride + j]));
        }
    }
};

template <class Kernels>
class DevicePasses final : public Passes {
    using Device = typename Kernels::Device;
    template <class T>
    using Array = ArrayOn<Device, T>;
    template <class T>
    using Uploaded = UploadedTo<Device, T>;
    template <class T>
    using Output = typename Kernels::template Output<T>;

public:
    DevicePasses(Device& device, const Evidence& evidence, const StepOutputs& outputs)
        : device_(device),
          evidence_(evidence),
          codes_(device.upload(evidence.sequences.codes)),
          numbers_(device.upload(evidence.sequences.numbers)),
          shared_scores_(device.upload(evidence.shared_scores)),
          gap_of_step_(device.upload(evidence.gaps.of_step())),
          path_(outputs.path),
          probabilities_(outputs.probabilities),
          budget_(Kernels::budget().available() / 2) {}

    std::size_t pieces_at_once() const override { return Kernels::pieces_at_once; }

    void use(ModelTables& model) override {
        model_ = &model;
        transitions_ = {};
        symbols_ = {};
        parameters_ = device_.upload(model.parameters(host()));
        host_gap_scores_ = evidence_.gaps.scores(host(), model.model());
        gap_scores_ = device_.upload(host_gap_scores_);
    }

    Swept sweep(Algebra algebra, Direction direction, std::span<const Piece> pieces,
                const Boundaries& entries) override {
        return run({algebra, direction, pieces, entries, 0}, [](const Turn& /*turn*/) {});
    }

    Swept decode(std::span<const Piece> pieces, const Boundaries& entries) override {
        return run({Algebra::max, Direction::forward, pieces, entries, 1},
                   [&](const Turn& turn) { Kernels::trace(turn.worker, Trace{turn.sweep, path_.data()}); });
    }

    Swept filter(Algebra algebra, std::span<const Piece> pieces, const Boundaries& entries) override {
        return run({algebra, Direction::forward, pieces, entries, 1}, [&](const Turn& turn) {
            publish(algebra, turn, turn.sweep.trellis, probabilities_.data());
        });
    }

    Swept smooth(Algebra algebra, std::span<const Piece> pieces, const Boundaries& forward_entries,
                 const Boundaries& backward_entries, Counts* counts) override {
        const Transitions reversed = transitions(algebra, Direction::backward);
        const auto entries = device_.upload(backward_entries);
        Array<double> exits(backward_entries.size());
        const auto sweep_back = [&](const Turn& turn) {
            Sweep back = turn.sweep;
            back.direction = Direction::backward;
            back.transitions = reversed;
            back.entries = entries.data();
            back.exits = exits.data();
            back.posterior = back.trellis + (counts != nullptr ? turn.array_size : 0);
            back.onward = counts != nullptr ? back.posterior + turn.array_size : nullptr;
            Kernels::sweep(turn.worker, algebra, back, turn.slab);
            return back;
        };
        const Pass pass{algebra, Direction::forward, pieces, forward_entries, counts != nullptr ? 3U : 1U};
        Swept swept = counts != nullptr ? count(pass, sweep_back, *counts) : run(pass, [&](const Turn& turn) {
            publish(algebra, turn, sweep_back(turn).posterior, probabilities_.data());
        });
        swept.exits_of(Direction::backward) = device_.download(std::move(exits));
        return swept;
    }

    void deliver() override {
        workspaces_.clear();
        path_.deliver(device_);
        probabilities_.deliver(device_);
    }

private:
    struct Pass {
        Algebra algebra;
        Direction direction;
        std::span<const Piece> pieces;
        const Boundaries& entries;
        std::size_t arrays;          // that have a row for each step, the trellis first
        std::size_t share_size = 0;  // the numbers that each share of the slabs adds up
    };

    // A slab that has had the pass's first sweep.
    struct Turn {
        Device& worker;
        const Slab& slab;
        const Sweep& sweep;
        std::size_t array_size;
        double* share_sums;
    };

    struct UploadedTransitions {
        Uploaded<double> initial;
        Uploaded<double> panels;
        Uploaded<double> columns;
        Uploaded<Index> column_start;
        Uploaded<std::uint16_t> source;
        Uploaded<double> weight;
    };

    struct UploadedSymbols {
        Uploaded<double> values;
        Uploaded<double> log_peaks;
    };

    struct Workspace {
        Array<double> rows;
        Vector<Piece> pieces;
    };

    template <class Range>
    static auto data_or_null(const Range& range) {
        return range.empty() ? nullptr : range.data();
    }

    Cpu& host() const { return device_.host(); }
    const Model& model() const { return model_->model(); }
    std::size_t stride() const { return Kernels::stride(*model_); }

    Emitter emitter() const {
        return {model().family,    model().states,  model().dimensions,           parameters_.data(),
                codes_.data(),     numbers_.data(), data_or_null(shared_scores_), data_or_null(gap_of_step_),
                gap_scores_.data()};
    }

    Transitions transitions(Algebra algebra, Direction direction) {
        auto& held = transitions_[static_cast<std::size_t>(algebra)][static_cast<std::size_t>(direction)];
        if (held.initial.empty()) {
            const TransitionTables& tables = model_->transitions(host(), algebra, direction);
            held = {device_.upload(tables.initial), device_.upload(tables.panels),
                    device_.upload(tables.columns), device_.upload(tables.column_start),
                    device_.upload(tables.source),  device_.upload(tables.weight)};
        }
        return {held.initial.data(),
                data_or_null(held.panels),
                held.columns.data(),
                held.column_start.data(),
                held.source.data(),
                held.weight.data(),
                static_cast<unsigned>(model().states),
                static_cast<Index>(model_->edges())};
    }

    EmissionRows symbol_rows(Algebra algebra) {
        UploadedSymbols& held = symbols_[static_cast<std::size_t>(algebra)];
        if (held.values.empty()) {
            const SymbolTables& tables = model_->symbols(host(), algebra);
            held = {device_.upload(tables.values), device_.upload(tables.log_peaks)};
        }
        return {codes_.data(), held.values.data(), held.log_peaks.data(), model_->stride()};
    }

    // Fills `memory` with the rows of a slab of numbers.
    EmissionRows score(Device& worker, Algebra algebra, const Slab& slab, double* memory) const {
        double* log_peaks = memory + slab.rows * stride();
        Kernels::score(worker, algebra, {emitter(), memory, log_peaks, stride()}, slab);
        return {nullptr, memory, log_peaks, stride()};
    }

    void publish(Algebra algebra, const Turn& turn, const double* rows, double* to) const {
        const std::size_t k = model().states;
        if (algebra == Algebra::log) {
            Kernels::for_steps(turn.worker, turn.slab, k, Publish<Log>{rows, stride(), k, to, to == rows});
        } else if (to != rows) {
            Kernels::for_steps(turn.worker, turn.slab, k, Publish<Real>{rows, stride(), k, to, false});
        }
    }

    // Workspaces are kept from pass to pass, since fresh memory costs more than the sweep that fills it.
    Workspace borrow_workspace(std::size_t size) {
        const std::scoped_lock lock(mutex_);
        while (!workspaces_.empty() && workspaces_.back().rows.size() < size) workspaces_.pop_back();
        if (workspaces_.empty()) return {Array<double>(size), {}};
        Workspace workspace = std::move(workspaces_.back());
        workspaces_.pop_back();
        return workspace;
    }

    void return_workspace(Workspace workspace) {
        const std::scoped_lock lock(mutex_);
        workspaces_.push_back(std::move(workspace));
    }

    // Sweeps each slab and calls `then`. Slabs are dealt into shares by the size of the pass and the budget,
    // never by the threads at hand, so what the shares add up does not depend on those.
    Swept run(const Pass& pass, FunctionRef<void(const Turn&)> then, Vector<double>* totals = nullptr) {
        const bool has_symbols = model().family == Family::categorical;
        const std::size_t row_size = pass.arrays * stride() + (has_symbols ? 0 : stride() + 1);
        const PassSize size{pass.pieces.size(), model().states, row_size * sizeof(double), budget_};
        const Slabs slabs(pass.pieces, Kernels::slab_limits(size));
        const std::size_t array_size = slabs.most_rows() * stride();
        const std::size_t workspace_size = slabs.most_rows() * row_size;
        const std::size_t affordable = budget_ / sizeof(double) / (1 + workspace_size + pass.share_size);
        const std::size_t shares =
            std::max<std::size_t>(1, std::min({Kernels::shares, slabs.count(), affordable}));

        const auto entries = device_.upload(pass.entries);
        Array<double> exits(pass.entries.size());
        Array<Outcome> outcomes(pass.pieces.size());
        Array<double> sums(shares * pass.share_size);
        Sweep common{};
        common.direction = pass.direction;
        common.transitions = transitions(pass.algebra, pass.direction);
        if (has_symbols) common.emissions = symbol_rows(pass.algebra);
        common.entries = entries.data();
        common.exits = exits.data();
        common.outcomes = outcomes.data();
        common.stop = device_.stop_token();
        common.stride = stride();

        Kernels::for_shares(device_, shares, [&](Device& worker, std::size_t share) {
            Workspace workspace = borrow_workspace(workspace_size);
            double* share_sums = sums.data() + share * pass.share_size;
            Kernels::clear(worker, {share_sums, pass.share_size});
            Vector<Piece>& laid = workspace.pieces;
            for (std::size_t i = slabs.count() * share / shares; i < slabs.count() * (share + 1) / shares;
                 ++i) {
                const std::size_t rows = slabs.lay_out(i, laid);
                const auto pieces = worker.upload(laid);
                const Slab slab{laid, {pieces.data(), pieces.size()}, rows};
                Sweep sweep = common;
                sweep.pieces = slab.on_device;
                if (pass.arrays > 0) sweep.trellis = workspace.rows.data();
                if (!has_symbols) {
                    sweep.emissions =
                        score(worker, pass.algebra, slab, workspace.rows.data() + pass.arrays * array_size);
                }
                Kernels::sweep(worker, pass.algebra, sweep, slab);
                then({worker, slab, sweep, array_size, share_sums});
                if (shares == 1) device_.job().report_loop(i + 1, slabs.count());
            }
            return_workspace(std::move(workspace));
        });

        if (totals != nullptr) *totals = add_shares(device_.download(std::move(sums)), pass.share_size);
        Swept swept{device_.download(std::move(outcomes)), {}};
        swept.exits_of(pass.direction) = device_.download(std::move(exits));
        return swept;
    }

    Vector<double> add_shares(Vector<double> sums, std::size_t size) const {
        host().for_ranges(size, Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
            for (std::size_t share = size; share < sums.size(); share += size) {
                for (std::size_t i = begin; i < end; ++i) sums[i] += sums[share + i];
            }
        });
        sums.resize(size);
        return sums;
    }

    Swept count(Pass pass, FunctionRef<Sweep(const Turn&)> sweep_back, Counts& counts) {
        const std::size_t k = model().states;
        const TransitionTables& tables = model_->transitions(host(), pass.algebra, Direction::forward);
        const bool by_edge = tables.panels.empty();
        const std::size_t flows = by_edge ? model_->edges() : k * stride();
        pass.share_size = flows + counts.sums.size();
        const auto centres = device_.upload(counts.centres);
        Output<double> gap_weights(counts.gap_weights);
        gap_weights.fetch(device_);

        const auto add_slab = [&](const Turn& turn) {
            Sweep smoothed = sweep_back(turn);
            smoothed.transitions = turn.sweep.transitions;
            if (by_edge) {
                Kernels::add_edge_flows(turn.worker, pass.algebra, smoothed, turn.slab.rows, turn.share_sums);
            } else {
                Kernels::add_pair_products(turn.worker, smoothed, turn.slab.rows, turn.share_sums);
            }
            publish(pass.algebra, turn, smoothed.posterior, smoothed.posterior);
            const Tally tally{emitter(), smoothed.posterior, stride(), centres.data(), gap_weights.data()};
            Kernels::tally(turn.worker, tally, turn.slab, {turn.share_sums + flows, counts.sums.size()});
        };
        Vector<double> totals;
        Swept swept = run(pass, add_slab, &totals);

        gap_weights.deliver(device_);
        host().for_each(counts.sums.size(), [&](std::size_t i) { counts.sums[i] += totals[flows + i]; });
        const auto add_column = [&](std::size_t j) {
            for (Index e = tables.column_start[j]; e < tables.column_start[j + 1]; ++e) {
                counts.transitions[tables.source[e] * k + j] += totals[e];
            }
        };
        const auto add_row = [&](std::size_t i) {
            for (std::size_t j = 0; j < k; ++j) {
                const double weight = Real::from_probability(model().transition[i * k + j]);
                counts.transitions[i * k + j] += totals[i * stride() + j] * weight;
            }
        };
        constexpr std::size_t grain = 32;
        by_edge ? host().for_each(k, add_column, grain) : host().for_each(k, add_row, grain);
        return swept;
    }

    Device& device_;
    const Evidence& evidence_;
    Uploaded<std::int32_t> codes_;
    Uploaded<double> numbers_;
    Uploaded<double> shared_scores_;
    Uploaded<Index> gap_of_step_;
    Output<std::int32_t> path_;
    Output<double> probabilities_;
    std::size_t budget_;

    ModelTables* model_ = nullptr;
    std::array<std::array<UploadedTransitions, 2>, 3> transitions_;
    std::array<UploadedSymbols, 3> symbols_;
    Uploaded<double> parameters_;
    Vector<double> host_gap_scores_;
    Uploaded<double> gap_scores_;

    std::mutex mutex_;
    std::vector<Workspace> workspaces_;
};

// Returns the OpenPasses of a device.
template <class Kernels>
auto passes_on(typename Kernels::Device& device) {
    return [&device](const Evidence& evidence, const StepOutputs& outputs) -> std::unique_ptr<Passes> {
        return std::make_unique<DevicePasses<Kernels>>(device, evidence, outputs);
    };
}

}  // namespace shoal::hmm
