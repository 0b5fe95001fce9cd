#pragma once

#include <array>

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/sweep/model_tables.hpp"

namespace shoal::hmm {

template <class Range>
auto data_or_null(Range& range) {
    return range.empty() ? nullptr : range.data();
}

// Holds the sequences and the current model in a device's memory, and hands out the views that kernels read.
// The sequences are uploaded once, and each of a model's tables when it is first asked for.
template <class Device>
class DeviceInputs {
public:
    DeviceInputs(Device& device, const PreparedSequences& sequences)
        : device_(device),
          sequences_(sequences),
          codes_(device.upload(sequences.codes)),
          numbers_(device.upload(sequences.numbers)),
          shared_scores_(device.upload(sequences.shared_scores)),
          gap_of_step_(device.upload(sequences.gaps.of_step())) {}

    void use(ModelTables& tables) {
        tables_ = &tables;
        transitions_ = {};
        symbols_ = {};
        parameters_ = device_.upload(tables.parameters(device_.host()));
        host_gap_scores_ = sequences_.gaps.scores(device_.host(), model());
        gap_scores_ = device_.upload(host_gap_scores_);
    }

    ModelTables& tables() const {
        assert(tables_ != nullptr);
        return *tables_;
    }
    const Model& model() const { return tables().model(); }

    EmissionData emission_data() const {
        EmissionData data = sequences_.emission_data(model());
        data.parameters = parameters_.data();
        data.codes = codes_.data();
        data.numbers = numbers_.data();
        data.shared_scores = data_or_null(shared_scores_);
        data.gap_of_step = data_or_null(gap_of_step_);
        data.gap_scores = gap_scores_.data();
        return data;
    }

    Transitions transitions(Semiring semiring, Direction direction) {
        auto& held = transitions_[static_cast<std::size_t>(semiring)][static_cast<std::size_t>(direction)];
        if (held.initial.empty()) {
            const TransitionTables& on_host = tables().transitions(device_.host(), semiring, direction);
            held = {device_.upload(on_host.initial), device_.upload(on_host.panels),
                    device_.upload(on_host.columns), device_.upload(on_host.column_start),
                    device_.upload(on_host.source),  device_.upload(on_host.weight)};
        }
        return {.initial = held.initial.data(),
                .panels = data_or_null(held.panels),
                .columns = held.columns.data(),
                .column_start = held.column_start.data(),
                .source = held.source.data(),
                .weight = held.weight.data(),
                .states = static_cast<unsigned>(model().states),
                .edges = static_cast<Index>(tables().edges())};
    }

    EmissionRows symbol_rows(Semiring semiring) {
        auto& held = symbols_[static_cast<std::size_t>(semiring)];
        if (held.values.empty()) {
            const SymbolTables& on_host = tables().symbols(device_.host(), semiring);
            held = {device_.upload(on_host.values), device_.upload(on_host.log_peaks)};
        }
        return {codes_.data(), held.values.data(), held.log_peaks.data(), tables().stride()};
    }

private:
    template <class T>
    using Uploaded = UploadedTo<Device, T>;

    Device& device_;
    const PreparedSequences& sequences_;
    Uploaded<std::int32_t> codes_;
    Uploaded<double> numbers_;
    Uploaded<double> shared_scores_;
    Uploaded<Index> gap_of_step_;

    ModelTables* tables_ = nullptr;
    // They are indexed by semiring and direction.
    std::array<std::array<TransitionArrays<Uploaded>, 2>, 3> transitions_;
    std::array<SymbolArrays<Uploaded>, 3> symbols_;  // They are indexed by semiring.
    Uploaded<double> parameters_;
    Vector<double> host_gap_scores_;
    Uploaded<double> gap_scores_;
};

}  // namespace shoal::hmm
