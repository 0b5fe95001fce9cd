#include "hmm/training.hpp"

#include <algorithm>
#include <numeric>

#include "core/algorithms.hpp"
#include "hmm/cost.hpp"
#include "hmm/emission.hpp"
#include "hmm/run.hpp"
#include "hmm/starts.hpp"

namespace shoal::hmm {
namespace {

// Seeded starts get this many updates on a sample, and the best few go on with all the data.
constexpr std::int32_t screening_updates = 50;
constexpr std::size_t finalists = 3;
constexpr double labeled_pseudocount = 0.1;

std::size_t screening_steps(const Model& model) {
    return std::max<std::size_t>(16384, 256 * model.states);
}

Model copy_of(const Cpu& cpu, const Model& model) {
    const auto copy = [&](const auto& values) { return shoal::copy_of(cpu, values); };
    const auto& [family, states, dimensions, state_names, symbols, unknown_is_missing, start, transition,
                 emission, means, covariances, rates, fit] = model;
    return {family,      states,           dimensions,     state_names, symbols,           unknown_is_missing,
            copy(start), copy(transition), copy(emission), copy(means), copy(covariances), copy(rates),
            fit};
}

Counts copy_of(const Cpu& cpu, const Counts& counts) {
    const auto copy = [&](const auto& values) { return shoal::copy_of(cpu, values); };
    const auto& [centres, sums, gap_weights, transitions] = counts;
    return {copy(centres), copy(sums), copy(gap_weights), copy(transitions)};
}

// Sequences that stay on the device from one update, and one start, to the next.
class Trainer {
public:
    Trainer(Cpu& cpu, OpenPasses open_passes, const Sequences& sequences, const DataSummary& data,
            const Model& initial, const TrainingOptions& options)
        : cpu_(cpu),
          job_(cpu_.job()),
          evidence_(cpu_, sequences, initial),
          updater_(cpu_, evidence_, data, initial, options),
          passes_(open_passes(evidence_, {})),
          states_(initial.states),
          verdicts_(sequences.count()),
          all_(run_in(Algebra::real, [](std::size_t /*i*/) { return true; })),
          least_gain_(options.tol > 0 ? options.tol * static_cast<double>(sequences.steps()) : -infinity) {}

    Model baum_welch(Model model, std::int32_t max_updates, const char* phase) {
        Fit fit{.log_likelihood = -infinity};
        for (;; ++fit.iterations) {
            job_.enter(phase, fit.iterations, std::size_t{1} + max_updates);
            ModelTables prepared(model);
            std::optional<Counts> counts;
            const double before =
                std::exchange(fit.log_likelihood,
                              fit.iterations < max_updates ? expect(prepared, counts) : score(prepared));
            fit.converged = fit.log_likelihood - before < least_gain_;
            if (fit.converged || !counts) break;
            model = updater_.update(std::move(model), *counts);
        }
        model.fit = fit;
        return model;
    }

    Model fit_labels(Model model, std::span<const std::int32_t> labels) {
        // The first round finds the means about which the second takes exact moments. Gaps need true EM.
        const int rounds = evidence_.gaps.count() > 0 ? 100 : model.means.empty() ? 1 : 2;
        for (int round = 0; round < rounds; ++round) {
            job_.enter("counting labeled steps", round, rounds);
            Counts counts = count_labels(model, labels);
            model = updater_.update(std::move(model), counts);
        }
        model = baum_welch(std::move(model), 0, "scoring the model");
        model.fit->converged = true;
        return model;
    }

private:
    const Sequences& sequences() const { return evidence_.sequences; }

    double total() const {
        const Vector<double>& each = verdicts_.log_likelihoods;
        const auto impossible_one = std::ranges::find(each, -infinity);
        if (impossible_one == each.end()) return std::accumulate(each.begin(), each.end(), 0.0);
        throw Error(
            sqlstate::data_exception,
            concat("the sequence in row ", impossible_one - each.begin() + 1,
                   " is impossible under the initial model"),
            "Training keeps zero probabilities at zero. Give those that the sequence needs a small value.");
    }

    Run run_in(Algebra algebra, FunctionRef<bool(std::size_t)> is_wanted) {
        return {job_, *passes_, sequences(), states_, algebra, verdicts_, is_wanted};
    }

    bool is_any_faint() const { return std::ranges::any_of(verdicts_.findings, needs_logarithms); }

    double score(ModelTables& model) {
        passes_->use(model);
        all_.likelihood();
        if (is_any_faint()) {
            run_in(Algebra::log, [&](std::size_t i) {
                return needs_logarithms(verdicts_.findings[i]);
            }).likelihood();
        }
        return total();
    }

    // The E step.
    double expect(ModelTables& model, std::optional<Counts>& counts) {
        passes_->use(model);
        const auto empty_counts = [&] {
            counts.reset();
            return &counts.emplace(updater_.empty_counts(model.model()));
        };
        all_.smooth(empty_counts);
        if (!is_any_faint()) return total();

        // A sequence that proves too faint has spoilt the counts, so the others are counted again without it.
        Vector<std::uint8_t> in_logs(sequences().count(), 0);
        while (is_any_faint()) {
            for (std::size_t i = 0; i < in_logs.size(); ++i) {
                if (needs_logarithms(std::exchange(verdicts_.findings[i], 0))) in_logs[i] = 1;
            }
            empty_counts();
            run_in(Algebra::real, [&](std::size_t i) { return in_logs[i] == 0; }).smooth(empty_counts);
        }
        const Counts so_far = std::exchange(counts, std::nullopt).value();
        run_in(Algebra::log, [&](std::size_t i) { return in_logs[i] != 0; }).smooth([&] {
            return &counts.emplace(copy_of(cpu_, so_far));
        });
        return total();
    }

    Counts count_labels(const Model& model, std::span<const std::int32_t> labels) const {
        Counts counts = updater_.empty_counts(model);
        const Vector<double> certain(model.states, 1);
        const Tally tally{evidence_.emitter(model), certain.data(), 0, counts.centres.data(),
                          counts.gap_weights.data()};
        for (std::size_t i = 0; i < sequences().count(); ++i) {
            for (std::size_t step = sequences().bounds[i]; step < sequences().bounds[i + 1]; ++step) {
                job_.check_stop();
                const std::size_t state = labels[step] - 1;
                const bool opens = step == sequences().bounds[i];
                tally.add({.first = step, .opens = opens}, 0, state, state + 1, counts.sums.data());
                if (!opens) ++counts.transitions[(labels[step - 1] - 1) * model.states + state];
            }
        }
        return counts;
    }

    Cpu& cpu_;
    Job& job_;
    Evidence evidence_;
    Updater updater_;
    std::unique_ptr<Passes> passes_;
    std::size_t states_;
    Verdicts verdicts_;
    Run all_;
    double least_gain_;
};

double log_likelihood_of(const Model& fitted) {
    return fitted.fit->log_likelihood;
}

// The most promising of the seeded starts, best first.
std::vector<Model> screen_starts(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request,
                                 const DataSummary& data, const Model& uniform) {
    const TrainingOptions& options = request.options;
    const SequenceStore sample = sample_of(request.sequences, uniform.dimensions, screening_steps(uniform));
    Trainer trainer(cpu, open_passes, sample.view(), data, uniform, options);
    std::vector<Model> best;
    for (int attempt = 0; attempt < options.restarts; ++attempt) {
        Model start = random_start(cpu, copy_of(cpu, uniform), sample.view(), data, options, attempt);
        const std::int32_t updates = options.restarts > 1 ? std::min(options.max_iter, screening_updates) : 0;
        Model model = trainer.baum_welch(std::move(start), updates, "screening starts");
        soften(cpu, model, uniform);
        const auto place = std::ranges::upper_bound(best, log_likelihood_of(model), std::ranges::greater(),
                                                    log_likelihood_of);
        best.insert(place, std::move(model));
        if (best.size() > finalists) best.pop_back();
    }
    return best;
}

Model fit(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request) {
    TrainingOptions options = request.options;
    const Sequences& sequences = request.sequences;
    const bool has_scores = request.model.family == Family::scores;
    cpu.job().enter("summarising the observations");
    const DataSummary data(cpu, has_scores ? Sequences{} : sequences, request.model.dimensions);
    if (request.has_initial_model()) {
        return Trainer(cpu, open_passes, sequences, data, request.model, options)
            .baum_welch(copy_of(cpu, request.model), options.max_iter, "updating the model");
    }
    Model uniform = uniform_model(cpu, copy_of(cpu, request.model), data);
    if (!request.labels.empty()) {
        options.pseudocount = options.pseudocount.value_or(labeled_pseudocount);
        Trainer trainer(cpu, open_passes, sequences, data, uniform, options);
        return trainer.fit_labels(std::move(uniform), request.labels);
    }
    std::vector<Model> starts = screen_starts(cpu, open_passes, request, data, uniform);
    Trainer trainer(cpu, open_passes, sequences, data, uniform, options);
    for (Model& model : starts)
        model = trainer.baum_welch(std::move(model), options.max_iter, "updating the model");
    return sort_states(cpu, std::move(*std::ranges::max_element(starts, {}, log_likelihood_of)));
}

void check(const TrainingRequest& request) {
    const Sequences& sequences = request.sequences;
    if (request.options.fixed_emission && !request.has_initial_model()) {
        throw Error(sqlstate::invalid_parameter_value, "a fixed emission needs an initial model",
                    "Pass hmm_baum_welch a model in place of the number of states.");
    }
    if (std::ranges::all_of(sequences.codes, [](std::int32_t code) { return code == missing_code; }) &&
        std::ranges::all_of(sequences.numbers, is_missing)) {
        throw Error(sqlstate::data_exception, "there are no observations to train on");
    }
    const auto has_a_transition = [](std::size_t begin, std::size_t end) { return end - begin > 1; };
    if (request.model.states > 1 &&
        std::ranges::adjacent_find(sequences.bounds, has_a_transition) == sequences.bounds.end()) {
        throw Error(sqlstate::data_exception, "no sequence has two steps, so transitions cannot be learned",
                    "Each row must hold a whole sequence. Make one with array_agg(value ORDER BY time) in a "
                    "subquery.");
    }
}

}  // namespace

Model train(Cpu& cpu, OpenPasses open_passes, const TrainingRequest& request) {
    check(request);
    return make_model(fields_of(fit(cpu, open_passes, request)), cpu.job());
}

Cost estimate(const TrainingRequest& request) {
    constexpr double sweeps_per_update = 3.5;
    constexpr std::int32_t usual_updates = 50;
    const Model& model = request.model;
    const TrainingOptions& options = request.options;
    double updates = request.labels.empty()
                         ? std::min(options.max_iter, options.tol > 0 ? usual_updates : options.max_iter)
                         : 0;
    if (!request.has_initial_model()) {
        const auto steps = static_cast<double>(request.sequences.steps() + 1);
        updates *=
            finalists + options.restarts * std::min(1.0, static_cast<double>(screening_steps(model)) / steps);
    }
    const std::size_t edges = request.has_initial_model() ? count_edges(model) : model.states * model.states;
    return sweep_cost(model, product_cost(model.states, edges), request.sequences,
                      1 + sweeps_per_update * updates, 0);
}

}  // namespace shoal::hmm
