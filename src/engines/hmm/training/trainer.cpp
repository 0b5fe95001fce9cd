#include "engines/hmm/training/trainer.hpp"

#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/model/variances.hpp"
#include "engines/hmm/sweep/scoring.hpp"
#include "engines/hmm/training/search.hpp"

namespace shoal::hmm {
namespace {

// Even known states leave gaps, a mixture's components and Student's weights to estimate, which takes this
// many rounds of EM.
constexpr int rounds_with_unknowns = 100;

Counts copy_of(const Cpu& cpu, const Counts& counts) {
    const auto copy = [&](const auto& values) { return shoal::copy_of(cpu, values); };
    const auto& [centres, sums, gap_weights, transitions] = counts;
    return {copy(centres), copy(sums), copy(gap_weights), copy(transitions)};
}

}  // namespace

Trainer::Trainer(const SweepDevice& device, const Sequences& sequences, const Model& basis)
    : cpu_(device.host),
      sequences_(cpu_, sequences, basis),
      passes_(device.open_passes(sequences_, {})),
      states_(basis.states),
      results_(sequences.count()),
      all_sequences_(sweeps_in(Semiring::real, [](std::size_t /*i*/) { return true; })) {}

void Trainer::baum_welch(const Updater& updater, CandidateFit& candidate, const char* phase) {
    assert(candidate.model.states == states_);
    for (bool goes_on = true; goes_on;) {
        cpu_.job().enter(phase, candidate.fit.iterations, std::size_t{1} + candidate.max_updates);
        Counts counts;
        if (candidate.may_be_updated()) {
            counts = expected_counts(updater, candidate.model);
        } else {
            score(candidate.model);
        }
        goes_on = updater.take_round(cpu_, candidate, total_log_likelihood(), sequences_.steps(), counts);
    }
}

void Trainer::fit_labels(const Updater& updater, CandidateFit& candidate,
                         std::span<const std::int32_t> labels) {
    assert(labels.size() == sequences_.steps());
    const Model& model = candidate.model;
    // Moments are accurate only about a centre near the mean, so a first round finds the means.
    const int plain_rounds = model.has_variances() ? 2 : 1;
    const int rounds = sequences_.gaps.count() > 0 || model.components > 1 ||
                               std::ranges::count(model.column_families, ColumnFamily::student_t) > 0
                           ? rounds_with_unknowns
                           : plain_rounds;
    for (int round = 0; round < rounds; ++round) {
        cpu_.job().enter("counting labeled steps", round, rounds);
        updater.update(cpu_, candidate, count_labels(updater, model, labels));
    }
    baum_welch(updater, candidate, "scoring the model");
    candidate.fit.converged = true;
}

ChunkedSweeps Trainer::sweeps_in(Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted) {
    return {cpu_.job(), *passes_, sequences_, states_, semiring, results_, is_wanted};
}

double Trainer::total_log_likelihood() const {
    const Vector<double>& each = results_.log_likelihoods;
    const auto impossible_one = std::ranges::find(each, -infinity);
    if (impossible_one == each.end()) return std::accumulate(each.begin(), each.end(), 0.0);
    const std::string row = each.size() > 1 ? concat(" in row ", impossible_one - each.begin() + 1) : "";
    throw Error(
        sqlstate::data_exception, concat("the sequence", row, " is impossible under the initial model"),
        "Training keeps zero probabilities at zero. Give those that the sequence needs a small value.");
}

void Trainer::score(const Model& model) {
    ModelTables tables(model);
    passes_->use(tables);
    all_sequences_.likelihood();
    if (!results_.any_needs_logarithms()) return;
    sweeps_in(Semiring::log, [&](std::size_t i) { return results_.needs_logarithms(i); }).likelihood();
}

Counts Trainer::expected_counts(const Updater& updater, const Model& model) {
    ModelTables tables(model);
    passes_->use(tables);
    Counts counts = sweep_counts([&] { return updater.empty_counts(cpu_, model, sequences_.gaps.count()); });
    sequences_.gaps.accumulate(cpu_, model, counts);
    return counts;
}

Counts Trainer::sweep_counts(FunctionRef<Counts()> empty_counts) {
    std::optional<Counts> counts;
    const auto restart_counts = [&] {
        counts.reset();
        return &counts.emplace(empty_counts());
    };
    if (sequences_.steps() == 0) return empty_counts();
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
Counts Trainer::count_labels(const Updater& updater, const Model& model,
                             std::span<const std::int32_t> labels) const {
    Counts counts = updater.empty_counts(cpu_, model, sequences_.gaps.count());
    ModelTables tables(model);
    EmissionData data = sequences_.emission_data(model);
    data.parameters = tables.parameters(cpu_).data();
    const Vector<double> ones(model.states, 1);
    const Accumulator accumulator{data, ones.data(), 0, counts.centres.data(), counts.gap_weights.data()};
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
    sequences_.gaps.accumulate(cpu_, model, counts);
    return counts;
}

TrainingResult solve(const SweepDevice& device, const TrainingRequest& request) {
    Cpu& host = device.host;
    using Stage = Search::Stage;
    host.job().enter("summarising the observations");
    Search search(host, request);
    std::optional<Trainer> trainer;
    bool holds_sample = false;
    for (search.advance(host, 1); search.stage() != Stage::done; search.advance(host, 1)) {
        if (!trainer || holds_sample != search.is_on_sample()) {
            holds_sample = search.is_on_sample();
            trainer.emplace(device, holds_sample ? search.sample() : request.sequences, search.basis());
        }
        for (CandidateFit& candidate : search.candidates()) {
            if (search.stage() == Stage::counting_labels) {
                trainer->fit_labels(search.updater(), candidate, request.labels);
            } else {
                trainer->baum_welch(
                    search.updater(), candidate,
                    search.stage() == Stage::screening ? "screening starts" : "updating the model");
            }
        }
    }
    trainer.reset();
    return search.take_result(host);
}

}  // namespace shoal::hmm
