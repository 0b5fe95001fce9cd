// One update of Baum-Welch in two halves, between which the counts travel as one array of numbers. The array
// has a header, then Counts::transitions, and then Counts::sums. Every element is a sum over the sequences.
#include <bit>

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/training/trainer.hpp"

namespace shoal::hmm {
namespace {

enum Header : std::uint8_t { log_likelihood, steps, steps_times_fingerprint, header_size };

// Moments are taken about a model's own means, so under other means they would give a wrong update and no
// sign of it. This returns a hash of the means, from 1 to 2.
double fingerprint_of(const Job& job, const Model& model) {
    std::uint64_t hash = 0;
    const auto add = [&](std::span<const double> values) {
        for (const double value : values) {
            job.check_stop();
            hash = (std::rotl(hash, 29) ^ std::bit_cast<std::uint64_t>(value)) * 0x9E3779B97F4A7C15;
        }
    };
    for (const auto array : {&Model::means, &Model::intercepts, &Model::coefficients}) add(model.*array);
    for (const ColumnParameters& column : model.columns) add(column);
    return 1 + static_cast<double>(hash >> 12U) * 0x1p-52;
}

void check_counts(Cpu& cpu, const Model& model, std::span<const double> array) {
    constexpr double tolerance = 1e-10;
    const std::size_t chain_end = header_size + (model.states + 1) * model.states;
    const std::size_t unsigned_end = model.has_variances() ? chain_end : array.size();
    for (std::size_t i = 0; i < array.size(); ++i) {
        cpu.job().check_stop();
        if (std::isfinite(array[i]) && (array[i] >= 0 || i == log_likelihood || i >= unsigned_end)) continue;
        throw Error(sqlstate::invalid_parameter_value,
                    concat("counts[", i + 1, "] adds up to ", array[i], ", which hmm_counts cannot return"));
    }
    const double expected = array[steps] * fingerprint_of(cpu.job(), model);
    if (std::abs(array[steps_times_fingerprint] - expected) > tolerance * expected) {
        throw Error(sqlstate::invalid_parameter_value, "the counts were taken under another model",
                    "Pass hmm_counts and hmm_update the same model.");
    }
}

}  // namespace

std::size_t counts_size(const Model& model) {
    return header_size + (model.states + 1 + emission_sizes(model).statistics) * model.states;
}

Vector<double> solve(const SweepDevice& device, const CountsRequest& request) {
    Cpu& host = device.host;
    const Model& model = request.model;
    const TrainingOptions options;
    host.job().enter("counting");
    Trainer trainer(device, request.sequences, model);
    const Counts counts = trainer.expected_counts(Updater(model, nullptr, options), model);

    Vector<double> array(counts_size(model));
    array[log_likelihood] = trainer.total_log_likelihood();
    array[steps] = static_cast<double>(request.sequences.steps());
    array[steps_times_fingerprint] = array[steps] * fingerprint_of(host.job(), model);
    const std::size_t edges = counts.transitions.size();
    host.for_each(array.size() - header_size, [&](std::size_t i) {
        array[header_size + i] = i < edges ? counts.transitions[i] : counts.sums[i - edges];
        if (std::isfinite(array[header_size + i])) return;
        throw Error(sqlstate::numeric_value_out_of_range, "the observations are too large to train on",
                    "Rescale the data, or make extreme values NULL.");
    });
    return array;
}

TrainingResult solve(Cpu& cpu, const UpdateRequest& request) {
    const TrainingOptions& options = request.options;
    assert(request.counts.size() == counts_size(request.model));
    check_counts(cpu, request.model, request.counts);
    const Updater updater(request.model, nullptr, options);
    Counts counts = updater.empty_counts(cpu, request.model, 0);
    const std::size_t edges = counts.transitions.size();
    cpu.for_each(edges + counts.sums.size(), [&](std::size_t i) {
        (i < edges ? counts.transitions[i] : counts.sums[i - edges]) = request.counts[header_size + i];
    });

    CandidateFit candidate{copy_parameters(cpu.job(), request.model)};
    if (options.stationary_start.value_or(false)) candidate.start_rule = StartRule::stationary;
    updater.begin(cpu, candidate);
    updater.update(cpu, candidate, counts);
    updater.judge(cpu, candidate);
    return result_of(cpu, std::move(candidate), options.order_by);
}

}  // namespace shoal::hmm
