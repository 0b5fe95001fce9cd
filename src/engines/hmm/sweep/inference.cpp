// Scores, decodes and advances: each request becomes sweeps in the semirings that it needs.
#include "engines/hmm/sweep/chunked_sweeps.hpp"

namespace shoal::hmm {
namespace {

void run_task(Task task, ChunkedSweeps sweeps) {
    switch (task) {
        case Task::likelihood:
            return sweeps.likelihood();
        case Task::path:
            return sweeps.decode();
        case Task::filter:
        case Task::step_scores:
        case Task::step_forecasts:
        case Task::last_filter:
            return sweeps.filter();
        case Task::posterior:
            return sweeps.smooth([]() -> Counts* { return nullptr; });
    }
}

// A step that emits nothing has no score. Nor has one that follows an impossible step, since nothing can be
// conditioned on that.
void clear_undefined_scores(Cpu& cpu, const PreparedSequences& sequences,
                            std::span<const double> log_likelihoods, std::span<double> scores) {
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        if (log_likelihoods[i] > -infinity) continue;
        bool is_ruled_out = false;
        for (double& score : scores.subspan(sequences.bounds[i], sequences.length(i))) {
            cpu.job().check_stop();
            if (is_ruled_out) score = missing_number;
            is_ruled_out |= score == -infinity;
        }
    }
    cpu.for_each(scores.size(), [&](std::size_t step) {
        if (sequences.is_missing_step(step)) scores[step] = missing_number;
    });
}

// The filter of an impossible step is all zeros, and the rows after it were never written.
void clear_undefined_filters(const Job& job, const Sequences& sequences,
                             std::span<const double> log_likelihoods, std::size_t states,
                             std::span<double> probabilities) {
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        if (log_likelihoods[i] > -infinity) continue;
        bool is_ruled_out = false;
        for (std::size_t step = sequences.bounds[i]; step < sequences.bounds[i + 1]; ++step) {
            job.check_stop();
            const std::span<double> row = probabilities.subspan(step * states, states);
            is_ruled_out = is_ruled_out || std::ranges::max(row) == 0;
            if (is_ruled_out) std::ranges::fill(row, missing_number);
        }
    }
}

// Takes the logarithms of the start. Those too low for a double to hold the probability are kept beside it.
void set_start(Model& model, Vector<double> logs) {
    for (std::size_t j = 0; j < model.states; ++j) {
        const bool is_tiny = logs[j] > -infinity && logs[j] < std::log(tiny_start);
        model.start[j] = is_tiny ? tiny_start : std::exp(logs[j]);
        if (!is_tiny) logs[j] = 0;
    }
    model.log_start = std::move(logs);
}

// Returns the last numbers of the history and the sequence together, back to the first that is missing.
Vector<double> latest_numbers(const Model& model, std::span<const double> numbers) {
    Vector<double> latest = model.history;
    for (const double x : numbers.last(std::min(model.lags, numbers.size()))) {
        if (latest.size() == model.lags) latest.erase(latest.begin());
        latest.push_back(x);
        if (is_missing(x)) latest.clear();
    }
    return latest;
}

}  // namespace

// All sequences are swept with scaled probabilities, which is fast. Those that come near underflow are then
// swept again in logarithms. Viterbi works in logarithms from the start.
InferenceResult solve(const SweepDevice& device, const InferenceRequest& request) {
    if (request.task == Task::step_forecasts) return forecast_steps(device, request);
    Cpu& host = device.host;
    Job& job = host.job();
    const Model& model = request.model.model();
    const Task task = request.task;
    assert(task != Task::path || request.outputs.path.size() == request.sequences.steps());
    assert((task != Task::filter && task != Task::posterior) ||
           request.outputs.probabilities.size() == request.sequences.steps() * model.states);

    job.enter("preparing the model and sequences");
    const PreparedSequences sequences(host, request.sequences, model);
    const std::unique_ptr<Passes> passes = device.open_passes(sequences, request.outputs);
    passes->use(request.model.tables());

    SequenceResults results(sequences.count());
    const auto run_in = [&](Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted) {
        run_task(task, {job, *passes, sequences, model.states, semiring, results, is_wanted});
    };
    job.enter("sweeping sequences");
    run_in(task == Task::path ? Semiring::max : Semiring::real, [](std::size_t /*i*/) { return true; });
    Vector<std::size_t> in_logs;
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        if (results.needs_logarithms(i)) in_logs.push_back(i);
    }
    if (!in_logs.empty()) {
        job.enter("sweeping improbable sequences in logarithms");
        run_in(Semiring::log, [&](std::size_t i) { return results.needs_logarithms(i); });
    }
    if (task == Task::step_scores || task == Task::filter) {
        const auto is_impossible = [&](std::size_t i) { return results.log_likelihoods[i] == -infinity; };
        ChunkedSweeps(job, *passes, sequences, model.states, Semiring::log, results, is_impossible)
            .filter_in_order();
    }
    job.enter("collecting results");
    passes->download_outputs();
    if (task == Task::step_scores)
        clear_undefined_scores(host, sequences, results.log_likelihoods, request.outputs.scores);
    if (task == Task::filter)
        clear_undefined_filters(job, sequences, results.log_likelihoods, model.states,
                                request.outputs.probabilities);
    for (std::size_t i = 0; i < sequences.count() && task == Task::last_filter; ++i) {
        if (std::ranges::binary_search(in_logs, i)) continue;
        for (double& p : request.outputs.last_probabilities.subspan(i * model.states, model.states))
            p = std::log(p);
    }
    return {std::move(results.log_likelihoods)};
}

// The next state's distribution is the filter at one more step, which is missing. The sweep then notices a
// probability near underflow there as it does at any other step.
std::optional<Model> solve(const SweepDevice& device, const AdvanceRequest& request) {
    Cpu& host = device.host;
    const Sequences& seen = request.sequence;
    assert(seen.count() == 1);
    Model model = copy_parameters(host.job(), request.model.model());
    if (seen.steps() == 0) return model;

    SequenceStore longer;
    const auto extend = [&](auto& to, auto from, std::size_t width, auto missing) {
        to.resize(from.size() + width);
        host.for_each(to.size(), [&](std::size_t i) { to[i] = i < from.size() ? from[i] : missing; });
    };
    extend(longer.codes, seen.codes, model.has_symbols() ? 1 : 0, missing_code);
    extend(longer.numbers, seen.numbers, model.dimensions, missing_number);
    longer.close(seen.steps() + 1);
    StepOutputs outputs;
    Vector<double> logs(model.states, 0);
    outputs.last_probabilities = logs;
    if (solve(device, InferenceRequest{Task::last_filter, request.model, longer.view(), outputs})
            .log_likelihoods[0] == -infinity)
        return std::nullopt;
    set_start(model, std::move(logs));
    model.history = latest_numbers(model, seen.numbers);
    return make_model(fields_of(std::move(model)), host.job());
}

}  // namespace shoal::hmm
