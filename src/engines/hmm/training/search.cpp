#include "engines/hmm/training/search.hpp"

#include "engines/hmm/sweep/model_tables.hpp"
#include "engines/hmm/training/starts.hpp"

namespace shoal::hmm {
namespace {

constexpr double labeled_pseudocount = 0.1;

bool is_seeded(const TrainingRequest& request) {
    return !request.has_initial_model() && request.labels.empty();
}

// One sequence has one first state, and a start that is fitted to it would rule out all the others. A
// stationary start costs K^3 in each update, so many states keep the uniform start of their seed instead.
StartRule start_rule(const TrainingRequest& request) {
    constexpr std::size_t most_stationary_states = 256;
    const TrainingOptions& options = request.options;
    if (options.fixed[start_part]) return StartRule::kept;
    if (options.stationary_start)
        return *options.stationary_start ? StartRule::stationary : StartRule::fitted;
    std::size_t sequences = 0;
    for (std::size_t i = 0; i < request.sequences.count() && sequences < 2; ++i)
        sequences += request.sequences.length(i) > 0 ? 1 : 0;
    if (!is_seeded(request) || sequences != 1) return StartRule::fitted;
    return request.model.states <= most_stationary_states ? StartRule::stationary : StartRule::kept;
}

bool is_better(const CandidateFit& a, const CandidateFit& b) {
    const auto rank = [](const CandidateFit& own) {
        return std::tuple(own.has_twins, own.collapse.variances, -own.fit.log_likelihood);
    };
    return rank(a) < rank(b);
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
    if (request.options.fixed[emission_part] && !request.has_initial_model()) {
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
                    "If each row is one step, use hmm_fit(value, ... ORDER BY time) on two rows or more.");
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
      start_rule_(start_rule(request)),
      wanted_attempts_(request.options.restarts) {}

void Search::advance(Cpu& cpu, std::size_t most_starts) {
    std::vector<CandidateFit> trained = std::exchange(candidates_, {});
    for (CandidateFit& candidate : trained)
        candidate.has_twins = is_seeded(request_) && has_twin_states(cpu, candidate.model);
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
            if (best_->collapse.variances > 0 && is_seeded(request_)) return avoid_collapse(cpu, most_starts);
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
    stage_ = has_labels ? Stage::counting_labels : Stage::converging;
    add_candidate(cpu, {std::move(model)}, has_labels ? 0 : request_.options.max_iter);
}

void Search::add_candidate(Cpu& cpu, CandidateFit candidate, std::int32_t more_updates) {
    const std::int32_t done = candidate.fit.iterations;
    candidate.max_updates = done + std::min(more_updates, std::numeric_limits<std::int32_t>::max() - done);
    const bool is_put_off = start_rule_ == StartRule::stationary && stage_ == Stage::screening;
    candidate.start_rule = is_put_off ? StartRule::fitted : start_rule_;
    updater_.begin(cpu, candidate);
    candidates_.push_back(std::move(candidate));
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
            add_candidate(cpu, std::move(finalist), options.max_iter);
        return;
    }
    // A single start has no rival, and needs no screening.
    const std::int32_t updates = options.restarts > 1 ? std::min(options.max_iter, screening_updates) : 0;
    const Sequences steps = is_on_sample() ? sample() : request_.sequences;
    for (; attempts_ < wanted_attempts_ && candidates_.size() < most_starts; ++attempts_)
        add_candidate(cpu, {random_start(cpu, uniform_, steps, data_, options, attempts_)}, updates);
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
    if (best_->collapse.sound_floors.empty() || std::exchange(has_tried_last_resort_, true)) {
        stage_ = Stage::done;
        return;
    }
    CandidateFit held{.model = copy_parameters(cpu.job(), best_->model),
                      .fit = best_->fit,
                      .floors = best_->floors,
                      .repeat_floors = best_->repeat_floors};
    updater_.hold_above(cpu, held, best_->collapse.sound_floors);
    add_candidate(cpu, std::move(held), request_.options.max_iter);
}

TrainingResult Search::take_result(Cpu& cpu) {
    assert(stage_ == Stage::done);
    const TrainingOptions& options = request_.options;
    best_->fit.fixed = Parts(options.fixed).set(start_part, start_rule_ != StartRule::fitted);
    best_->model.fit = best_->fit;
    return result_of(cpu, std::move(*best_),
                     is_seeded(request_) ? options.order_by.value_or(StateOrder::mean) : options.order_by);
}

}  // namespace shoal::hmm
