#include "hmm/trainer.hpp"

#include <numeric>

#include "core/algorithms.hpp"
#include "hmm/scoring.hpp"

namespace shoal::hmm {
namespace {

// With gaps, even known states leave missing numbers to estimate, which takes this many rounds of EM.
constexpr int rounds_with_gaps = 100;

Counts copy_of(const Cpu& cpu, const Counts& counts) {
    const auto copy = [&](const auto& values) { return shoal::copy_of(cpu, values); };
    const auto& [centres, sums, gap_weights, transitions] = counts;
    return {copy(centres), copy(sums), copy(gap_weights), copy(transitions)};
}

}  // namespace

Trainer::Trainer(Cpu& host, OpenPasses open_passes, const Sequences& sequences, const DataSummary& data,
                 const Model& initial, const TrainingOptions& options)
    : cpu_(host),
      sequences_(host, sequences, initial),
      updater_(host, sequences_, data, initial, options),
      passes_(open_passes(sequences_, {})),
      states_(initial.states),
      results_(sequences.count()),
      all_sequences_(sweeps_in(Semiring::real, [](std::size_t /*i*/) { return true; })),
      least_gain_(options.tol > 0 ? options.tol * static_cast<double>(sequences.steps()) : -infinity) {}

// Each round scores the model before it updates it, so the log-likelihood is that of the model returned.
Model Trainer::baum_welch(Model model, std::int32_t max_updates, const char* phase) {
    assert(model.states == states_);
    Fit fit{.log_likelihood = -infinity};
    for (;; ++fit.iterations) {
        cpu_.job().enter(phase, fit.iterations, std::size_t{1} + max_updates);
        ModelTables tables(model);
        passes_->use(tables);
        std::optional<Counts> counts;
        if (fit.iterations < max_updates) {
            counts = expected_counts(model);
        } else {
            score();
        }
        const double before = std::exchange(fit.log_likelihood, total_log_likelihood());
        fit.converged = fit.log_likelihood - before < least_gain_;
        if (fit.converged || !counts) break;
        updater_.update(model, *counts);
    }
    model.fit = fit;
    return model;
}

Model Trainer::fit_labels(Model model, std::span<const std::int32_t> labels) {
    assert(labels.size() == sequences_.steps());
    // Moments are accurate only about a centre near the mean, so a first round finds the means.
    const int rounds = sequences_.gaps.count() > 0 ? rounds_with_gaps : model.means.empty() ? 1 : 2;
    for (int round = 0; round < rounds; ++round) {
        cpu_.job().enter("counting labeled steps", round, rounds);
        Counts counts = count_labels(model, labels);
        updater_.update(model, counts);
    }
    model = baum_welch(std::move(model), 0, "scoring the model");
    model.fit->converged = true;
    return model;
}

ChunkedSweeps Trainer::sweeps_in(Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted) {
    return {cpu_.job(), *passes_, sequences_, states_, semiring, results_, is_wanted};
}

double Trainer::total_log_likelihood() const {
    const Vector<double>& each = results_.log_likelihoods;
    const auto impossible_one = std::ranges::find(each, -infinity);
    if (impossible_one == each.end()) return std::accumulate(each.begin(), each.end(), 0.0);
    throw Error(
        sqlstate::data_exception,
        concat("the sequence in row ", impossible_one - each.begin() + 1,
               " is impossible under the initial model"),
        "Training keeps zero probabilities at zero. Give those that the sequence needs a small value.");
}

void Trainer::score() {
    all_sequences_.likelihood();
    if (!results_.any_needs_logarithms()) return;
    sweeps_in(Semiring::log, [&](std::size_t i) { return results_.needs_logarithms(i); }).likelihood();
}

// This is the E step. It scores the sequences too.
Counts Trainer::expected_counts(const Model& model) {
    std::optional<Counts> counts;
    const auto restart_counts = [&] {
        counts.reset();
        return &counts.emplace(updater_.empty_counts(model));
    };
    all_sequences_.smooth(restart_counts);
    if (!results_.any_needs_logarithms()) return std::move(counts).value();

    // A sequence that came near underflow has added wrong numbers, so the others are counted again without
    // it.
    Vector<std::uint8_t> in_logs(sequences_.count(), 0);
    while (results_.any_needs_logarithms()) {
        for (std::size_t i = 0; i < in_logs.size(); ++i) {
            if (results_.needs_logarithms(i)) in_logs[i] = 1;
            results_.flags[i] = 0;
        }
        restart_counts();
        sweeps_in(Semiring::real, [&](std::size_t i) { return in_logs[i] == 0; }).smooth(restart_counts);
    }
    const Counts of_others = std::exchange(counts, std::nullopt).value();
    sweeps_in(Semiring::log, [&](std::size_t i) { return in_logs[i] != 0; }).smooth([&] {
        return &counts.emplace(copy_of(cpu_, of_others));
    });
    return std::move(counts).value();
}

// A label gives its state the weight 1, and a stride of 0 makes every step read the same row of weights.
Counts Trainer::count_labels(const Model& model, std::span<const std::int32_t> labels) const {
    Counts counts = updater_.empty_counts(model);
    const Vector<double> ones(model.states, 1);
    const Accumulator accumulator{sequences_.emission_data(model), ones.data(), 0, counts.centres.data(),
                                  counts.gap_weights.data()};
    for (std::size_t i = 0; i < sequences_.count(); ++i) {
        for (std::size_t step = sequences_.bounds[i]; step < sequences_.bounds[i + 1]; ++step) {
            cpu_.job().check_stop();
            const std::size_t state = labels[step] - 1;
            const bool is_first = step == sequences_.bounds[i];
            accumulator.add({.first = step, .starts_sequence = is_first}, 0, state, state + 1,
                            counts.sums.data());
            if (!is_first) ++counts.transitions[(labels[step - 1] - 1) * model.states + state];
        }
    }
    return counts;
}

}  // namespace shoal::hmm
