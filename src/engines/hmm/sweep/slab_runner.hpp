// Runs the first sweep of a pass, one slab at a time, within a memory budget.
//
// The slabs are divided into groups, each of which one worker takes in order. A GPU has a single group of
// large slabs. A CPU has many groups of small slabs, which stay in cache. The division depends on the size of
// the pass and on the budget, but not on the number of threads, so the sums of training do not either.
#pragma once

#include <mutex>

#include "engines/hmm/sweep/device_inputs.hpp"
#include "engines/hmm/sweep/passes.hpp"
#include "engines/hmm/sweep/scoring.hpp"
#include "engines/hmm/sweep/slabs.hpp"

namespace shoal::hmm {

struct Pass {
    Semiring semiring;
    Direction direction;
    std::span<const Chunk> chunks;
    const Boundaries& entries;
    std::size_t arrays;             // This many arrays have a row for each step. The first is the trellis.
    std::size_t sums = 0;           // The pass adds up this many numbers.
    double* step_scores = nullptr;  // Sweep describes these two.
    double* last_vectors = nullptr;
};

template <class Kernels>
class SlabRunner {
    using Device = typename Kernels::Device;
    template <class T>
    using Array = ArrayOn<Device, T>;

public:
    // A slab that has had the first sweep.
    struct SweptSlab {
        Device& worker;
        const Slab& slab;
        const Sweep& sweep;
        std::size_t array_size;  // The pass's arrays lie this far apart.
        double* sums;            // They belong to the slab's group.
    };

    // The slabs may take half of the memory that is free now.
    SlabRunner(Device& device, DeviceInputs<Device>& inputs)
        : device_(device), inputs_(inputs), budget_(Kernels::budget().available() / 2) {}

    void free_workspaces() { workspaces_.clear(); }

    // Sweeps each slab and then calls finish(slab). If the pass has sums, `totals` receives those of all
    // groups.
    PassResult run(const Pass& pass, FunctionRef<void(const SweptSlab&)> finish,
                   Vector<double>* totals = nullptr) {
        const Model& model = inputs_.model();
        const std::size_t stride = Kernels::stride(inputs_.tables());
        // A step of numbers also needs a row of emissions and its peak.
        const bool has_symbols = model.has_symbols();
        const std::size_t row_size = pass.arrays * stride + (has_symbols ? 0 : stride + 1);
        const PassSize size{pass.chunks.size(), model.states, row_size * sizeof(double), budget_};
        const Slabs slabs(pass.chunks, Kernels::slab_limits(size));
        const std::size_t array_size = slabs.most_rows() * stride;
        const std::size_t workspace_size = slabs.most_rows() * row_size;
        const std::size_t affordable = budget_ / sizeof(double) / (1 + workspace_size + pass.sums);
        const std::size_t groups =
            std::max<std::size_t>(1, std::min({Kernels::most_groups, slabs.count(), affordable}));

        const auto entries = device_.upload(pass.entries);
        Array<double> exits(pass.entries.size());
        Array<ChunkResult> results(pass.chunks.size());
        Array<double> sums(groups * pass.sums);
        Sweep common{};
        common.direction = pass.direction;
        common.transitions = inputs_.transitions(pass.semiring, pass.direction);
        if (has_symbols) common.emissions = inputs_.symbol_rows(pass.semiring);
        common.entries = entries.data();
        common.exits = exits.data();
        common.results = results.data();
        common.stop = device_.stop_token();
        common.stride = stride;
        common.step_scores = pass.step_scores;
        common.last_vectors = pass.last_vectors;

        Kernels::for_groups(device_, groups, [&](Device& worker, std::size_t group) {
            Workspace workspace = borrow_workspace(workspace_size);
            double* group_sums = sums.data() + group * pass.sums;
            Kernels::clear(worker, {group_sums, pass.sums});
            for (std::size_t i = slabs.count() * group / groups; i < slabs.count() * (group + 1) / groups;
                 ++i) {
                const std::size_t rows = slabs.lay_out(i, workspace.chunks);
                const auto chunks = worker.upload(workspace.chunks);
                const Slab slab{workspace.chunks, {chunks.data(), chunks.size()}, rows};
                Sweep sweep = common;
                sweep.chunks = slab.on_device;
                if (pass.arrays > 0) sweep.trellis = workspace.rows.data();
                if (!has_symbols) {
                    sweep.emissions =
                        score(worker, pass.semiring, slab, workspace.rows.data() + pass.arrays * array_size);
                }
                Kernels::sweep(worker, pass.semiring, sweep, slab);
                finish({worker, slab, sweep, array_size, group_sums});
                if (groups == 1) device_.job().report_loop(i + 1, slabs.count());
            }
            return_workspace(std::move(workspace));
        });

        if (totals != nullptr) *totals = add_groups(device_.download(std::move(sums)), pass.sums);
        return {device_.download(std::move(results)), device_.download(std::move(exits))};
    }

private:
    struct Workspace {
        Array<double> rows;
        Vector<Chunk> chunks;
    };

    // Computes the emissions of a slab of numbers into `memory`.
    EmissionRows score(Device& worker, Semiring semiring, const Slab& slab, double* memory) const {
        const std::size_t stride = Kernels::stride(inputs_.tables());
        double* log_peaks = memory + slab.rows * stride;
        Kernels::score(worker, semiring, {inputs_.emission_data(), memory, log_peaks, stride}, slab);
        return {nullptr, memory, log_peaks, stride};
    }

    // Workspaces are kept from pass to pass, because fresh memory costs more than the sweep that fills it.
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

    // Adds the groups' sums, of `size` numbers each, in order.
    Vector<double> add_groups(Vector<double> sums, std::size_t size) const {
        device_.host().for_ranges(size, Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
            for (std::size_t group = size; group < sums.size(); group += size) {
                for (std::size_t i = begin; i < end; ++i) sums[i] += sums[group + i];
            }
        });
        sums.resize(size);
        return sums;
    }

    Device& device_;
    DeviceInputs<Device>& inputs_;
    std::size_t budget_;
    std::mutex mutex_;
    std::vector<Workspace> workspaces_;
};

}  // namespace shoal::hmm
