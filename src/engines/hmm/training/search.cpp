#include "engines/hmm/training/search.hpp"

#include "engines/hmm/model/variances.hpp"
#include "engines/hmm/sweep/model_tables.hpp"
#include "engines/hmm/training/starts.hpp"

namespace shoal::hmm {
namespace {

constexpr double labeled_pseudocount = 0.1;

bool is_seeded(const TrainingRequest& request) {
    return !request.has_initial_model() && request.labels.empty();
}

bool is_better(const CandidateFit& a, const CandidateFit& b) {
    return a.collapse.variances != b.collapse.variances ? a.collapse.variances < b.collapse.variances
                                                        : a.fit.log_likelihood > b.fit.log_likelihood;
}

// Returns true if some step of an autoregression has all the earlier numbers that it needs.
bool has_a_full_window(const Job& job, const Model& model, const Sequences& sequences) {
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        std::size_t known = model.history.size();
        for (const double x : sequences.numbers.subspan(sequences.bounds[i], sequences.length(i))) {
            job.check_stop();
            known = is_missing(x) ? 0 : known + 1;
            if (known > model.lags) return true;
        }
    }
    return false;
}

void check_trainable(const Job& job, const TrainingRequest& request) {
    const Model& model = request.model;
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
    if (model.states > 1 &&
        std::ranges::adjacent_find(sequences.bounds, has_a_transition) == sequences.bounds.end()) {
        throw Error(sqlstate::data_exception, "no sequence has two steps, so transitions cannot be learned",
                    "Each row must hold a whole sequence. Make one with array_agg(value ORDER BY time) in a "
                    "subquery.");
    }
    if (model.lags > 0 && !has_a_full_window(job, model, sequences)) {
        throw Error(sqlstate::data_exception,
                    concat("no sequence has ", model.lags + 1,
                           " values in a row, so the coefficients cannot be learned"));
    }
}

DataSummary checked_summary(Cpu& cpu, const TrainingRequest& request) {
    check_trainable(cpu.job(), request);
    require_host_memory(least_training_bytes(request));
    // Log-likelihoods may be infinite, and no parameter is estimated from them.
    const bool has_scores = traits_of(request.model.family).observations == ObservationKind::log_likelihoods;
    return {cpu, has_scores ? Sequences{} : request.sequences, request.model.dimensions};
}

// Takes stretches that are spread evenly over the sequences. It adds those that hold extreme values, so that
// a start can give a rare no-data code a state of its own.
SequenceStore sample_of(const Sequences& sequences, const Model& model, const DataSummary& data) {
    constexpr std::size_t longest_stretch = 512;
    const std::size_t n = model.dimensions;
    const double share = static_cast<double>(screening_steps(model)) / static_cast<double>(sequences.steps());
    SequenceStore sample;
    for (std::size_t i = 0; i < sequences.count() && share < 1; ++i) {
        for (std::size_t first = sequences.bounds[i]; first < sequences.bounds[i + 1];
             first += longest_stretch) {
            const std::size_t length = std::min(longest_stretch, sequences.bounds[i + 1] - first);
            const auto extreme = std::ranges::lower_bound(data.extreme_steps, first);
            const bool has_extreme = extreme != data.extreme_steps.end() && *extreme < first + length;
            if (!has_extreme &&
                static_cast<double>(sample.bounds.back()) > share * static_cast<double>(first))
                continue;
            const auto append = [&](auto& to, auto from) { to.insert(to.end(), from.begin(), from.end()); };
            if (n == 0) append(sample.codes, sequences.codes.subspan(first, length));
            append(sample.numbers, sequences.numbers.subspan(first * n, length * n));
            sample.close(length);
        }
    }
    return sample;
}

}  // namespace

// A search holds the uniform model, the promising starts and the one in training. A dense E step adds the
// matrix for each direction, and two copies of the counts.
std::size_t least_training_bytes(const TrainingRequest& request) {
    const Model& model = request.model;
    const std::size_t entries = model.states * model.states;
    const std::size_t models = request.has_initial_model() ? 1
                               : is_seeded(request)
                                   ? 2 + std::min<std::size_t>(request.options.restarts - 1, finalists)
                                   : 2;
    const bool has_labels = !request.labels.empty();
    const bool has_updates = !has_labels && request.options.max_iter > 0;
    const bool is_dense =
        !request.has_initial_model() || product_cost(model.states, count_edges(model)) == entries;
    std::size_t numbers = models * check_size(model.family, model.sizes());
    if (has_labels || has_updates) numbers += counts_size(model);
    if (has_updates) numbers += counts_size(model) - entries + (is_dense ? 3 * entries : 0);
    return numbers * sizeof(double);
}

Search::Search(Cpu& cpu, const TrainingRequest& request)
    : request_(request),
      data_(checked_summary(cpu, request)),
      uniform_(request.has_initial_model()
                   ? Model()
                   : uniform_model(cpu, copy_parameters(cpu.job(), request.model), data_)),
      sample_(is_seeded(request) ? sample_of(request.sequences, uniform_, data_) : SequenceStore()),
      updater_(basis(), &data_, request.options, request.labels.empty() ? 0 : labeled_pseudocount),
      wanted_attempts_(request.options.restarts) {}

void Search::advance(Cpu& cpu, std::size_t most_starts) {
    std::vector<CandidateFit> trained = std::exchange(candidates_, {});
    switch (stage_) {
        case Stage::new_search:
            return begin(cpu, most_starts);
        case Stage::screening:
            keep_promising(cpu, std::move(trained));
            return screen_or_converge(cpu, most_starts);
        case Stage::converging:
        case Stage::counting_labels:
            for (CandidateFit& candidate : trained) {
                if (!best_ || is_better(candidate, *best_)) best_ = std::move(candidate);
            }
            return best_->collapse.variances > 0 && is_seeded(request_) ? avoid_collapse(cpu, most_starts)
                                                                        : finish(cpu);
        case Stage::rescoring:
            best_->model = std::move(trained[0].model);
            best_->fit.log_likelihood = trained[0].fit.log_likelihood;
            [[fallthrough]];
        case Stage::done:
            stage_ = Stage::done;
    }
}

void Search::begin(Cpu& cpu, std::size_t most_starts) {
    if (is_seeded(request_)) return screen_or_converge(cpu, most_starts);
    const bool has_labels = !request_.labels.empty();
    Model model = copy_parameters(cpu.job(), basis());
    if (has_labels && model.components > 1) seed_components(cpu, model, request_);
    add_candidate(cpu, std::move(model), has_labels ? 0 : request_.options.max_iter);
    stage_ = has_labels ? Stage::counting_labels : Stage::converging;
}

void Search::add_candidate(Cpu& cpu, Model model, std::int32_t max_updates) {
    if (!request_.options.fixed_emission) raise_variances(cpu, model, request_.options.min_variance);
    candidates_.push_back({std::move(model), max_updates});
}

void Search::keep_promising(Cpu& cpu, std::vector<CandidateFit> screened) {
    for (CandidateFit& candidate : screened) {
        if (candidate.collapse.variances > 0) allow_more_starts(1);
        mix_with_uniform(cpu, candidate.model, uniform_);
        const auto place = std::ranges::upper_bound(promising_, candidate, is_better);
        promising_.insert(place, std::move(candidate));
        if (promising_.size() > finalists) promising_.pop_back();
    }
}

void Search::screen_or_converge(Cpu& cpu, std::size_t most_starts) {
    const TrainingOptions& options = request_.options;
    stage_ = attempts_ < wanted_attempts_ ? Stage::screening : Stage::converging;
    if (stage_ == Stage::converging) {
        for (CandidateFit& finalist : std::exchange(promising_, {}))
            add_candidate(cpu, std::move(finalist.model), options.max_iter);
        return;
    }
    // A single start has no rival, and needs no screening.
    const std::int32_t updates = options.restarts > 1 ? std::min(options.max_iter, screening_updates) : 0;
    const Sequences steps = is_on_sample() ? sample() : request_.sequences;
    for (; attempts_ < wanted_attempts_ && candidates_.size() < most_starts; ++attempts_)
        add_candidate(
            cpu, random_start(cpu, copy_parameters(cpu.job(), uniform_), steps, data_, options, attempts_),
            updates);
}

// On some data every start collapses, so their number is limited. Returns false if that limit had been
// reached.
bool Search::allow_more_starts(int count) {
    constexpr int most_per_restart = 5;
    const int most = most_per_restart * request_.options.restarts;
    return std::exchange(wanted_attempts_, std::min(most, wanted_attempts_ + count)) < most;
}

// Some lone outliers draw every start onto them. As a last resort, the best fit goes on with no variance
// allowed below those of its sound states.
void Search::avoid_collapse(Cpu& cpu, std::size_t most_starts) {
    if (allow_more_starts(request_.options.restarts)) return screen_or_converge(cpu, most_starts);
    if (best_->collapse.sound_floors.empty() || !best_->floors.empty()) return finish(cpu);
    CandidateFit& held = candidates_.emplace_back(
        CandidateFit{copy_parameters(cpu.job(), best_->model), request_.options.max_iter});
    held.floors = std::exchange(best_->collapse.sound_floors, {});
    raise_variances(cpu, held.model, held.floors);
}

void Search::finish(Cpu& cpu) {
    const TrainingOptions& options = request_.options;
    apply_final_options(cpu, best_->model,
                        is_seeded(request_) ? options.order_by.value_or(StateOrder::mean) : options.order_by,
                        options.stationary_start);
    stage_ = options.stationary_start ? Stage::rescoring : Stage::done;
    if (stage_ == Stage::rescoring) candidates_.push_back({std::move(best_->model)});
}

TrainingResult Search::take_result(const Job& job) {
    assert(stage_ == Stage::done);
    best_->model.fit = best_->fit;
    // Passing through make_model gives the result the bits that it has after being stored and read.
    return {make_model(fields_of(std::move(best_->model)), job), best_->collapse.variances > 0};
}

}  // namespace shoal::hmm
