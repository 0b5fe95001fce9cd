// Forecasts the running time of each request.

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/sweep/chunked_sweeps.hpp"
#include "engines/hmm/training/batch/batch_training.hpp"
#include "engines/hmm/training/search.hpp"

namespace shoal::hmm {
namespace {

// These times are in seconds, on one CPU thread.
namespace cpu_time {
constexpr double step = 1e-8;
constexpr double state = 5e-10;           // A step takes this long for each state.
constexpr double matrix_entry = 0.8e-10;  // This assumes that several chunks share each load of the matrix.
constexpr double lone_matrix_entry = 2.5e-10;
constexpr std::size_t least_sharing_chunks = 32;
constexpr double score_operation = 4e-10;
constexpr double path_value = 2e-8;
constexpr double sampled_value = 5e-8;
constexpr double small_fit_step = 2e-8;  // A step takes this long in one update.
constexpr double small_fit_update = 2e-6;
}  // namespace cpu_time

// These times are in seconds, on an H100.
namespace gpu_time {
constexpr double multiply_add = 1.3e-13;
constexpr double multiply_adds_per_score_operation = 4;
constexpr double state = 1e-11;
// The steps of one chunk follow each other, so each takes at least this long.
constexpr double small_model_latency = 6e-7;
constexpr double large_model_latency = 1e-5;
constexpr double sweep = 3e-4;
constexpr double matrix_entry_upload = 2e-9;
constexpr double transferred_byte = 1e-10;
constexpr double small_fit_step = 6e-11;
constexpr double small_fit_latency = 1e-6;
}  // namespace gpu_time

// An exponential costs about as much as this many multiply-adds.
constexpr double exponential_work = 6;
// A model that never forgets its start loses about this many rounds to wrong guesses.
constexpr std::size_t wasted_rounds = 8;
constexpr double usual_threads = 16;
constexpr double sweeps_per_update = 3.5;
constexpr std::int32_t usual_updates = 50;

double sweeps_of(Task task) {
    return task == Task::posterior ? 2 : task == Task::path ? 1.5 : 1;
}

double as_double(std::size_t n) {
    return static_cast<double>(n);
}

bool reaches_every_state(const Model& model, std::size_t from) {
    std::vector<std::size_t> reached = {from};
    std::vector<bool> is_reached(model.states);
    is_reached[from] = true;
    for (std::size_t next = 0; next < reached.size() && reached.size() < model.states; ++next) {
        for (std::size_t j = 0; j < model.states; ++j) {
            if (model.transition[reached[next] * model.states + j] == 0 || is_reached[j]) continue;
            is_reached[j] = true;
            reached.push_back(j);
        }
    }
    return reached.size() == model.states;
}

// A model with no way back, such as a left-to-right one, never forgets where it began.
bool may_forget(const Model& model) {
    return model.transition.empty() ||
           (reaches_every_state(model, 0) && reaches_every_state(model, model.states - 1));
}

struct Parallelism {
    std::size_t chunks;        // This many can be swept at the same time.
    std::size_t serial_steps;  // This many must follow each other.
};

Parallelism parallelism_of(const Model& model, const Sequences& sequences) {
    std::size_t chunks = 0;
    std::size_t longest = 0;
    for (std::size_t i = 0; i < sequences.count(); ++i) {
        chunks += divide_up(sequences.length(i), longest_chunk);
        longest = std::max(longest, sequences.length(i));
    }
    if (longest <= longest_chunk || may_forget(model)) return {chunks, std::min(longest, longest_chunk)};
    // When the guesses have failed, a small model is scanned, and a large one takes its chunks in turn.
    const std::size_t rounds =
        wasted_rounds + (model.states <= small_model_states ? 2 * model.states : chunks);
    return {sequences.count(), std::min(longest, rounds * longest_chunk)};
}

// Returns the cost of that many sweeps over the sequences, which are uploaded once.
Cost sweep_cost(const Model& model, std::size_t edges, const Sequences& sequences, double sweeps,
                std::size_t output_bytes) {
    const Parallelism parallelism = parallelism_of(model, sequences);
    const double steps = sweeps * as_double(sequences.steps());
    const double states = as_double(model.states);
    const double entries = as_double(product_cost(model.states, edges));
    const double scoring =
        model.has_symbols() ? 0 : states * (exponential_work + emission_sizes(model).score_work);
    const double bytes =
        as_double(sequences.codes.size_bytes() + sequences.numbers.size_bytes() + output_bytes);

    const double cpu_entry = parallelism.chunks < cpu_time::least_sharing_chunks ? cpu_time::lone_matrix_entry
                                                                                 : cpu_time::matrix_entry;
    const double cpu_step =
        cpu_time::step + states * cpu_time::state + entries * cpu_entry + scoring * cpu_time::score_operation;

    const double gpu_latency =
        model.states <= small_model_states ? gpu_time::small_model_latency : gpu_time::large_model_latency;
    const double gpu_arithmetic =
        steps * (entries + gpu_time::multiply_adds_per_score_operation * scoring) * gpu_time::multiply_add;
    const double gpu_sweep = gpu_time::sweep + entries * gpu_time::matrix_entry_upload +
                             as_double(parallelism.serial_steps) * gpu_latency;
    return {.cpu_seconds = steps * cpu_step,
            .gpu_seconds = gpu_arithmetic + steps * states * gpu_time::state + sweeps * gpu_sweep +
                           bytes * gpu_time::transferred_byte,
            .gpu_float8_seconds = gpu_arithmetic,
            .max_threads = as_double(std::max<std::size_t>(parallelism.chunks, 1))};
}

// Counts an update of a sample as its share of an update of all the data.
double expected_updates(const TrainingRequest& request) {
    const TrainingOptions& options = request.options;
    if (!request.labels.empty()) return 0;
    const double each = options.tol > 0 ? std::min(options.max_iter, usual_updates) : options.max_iter;
    if (request.has_initial_model()) return each;
    const double sample_share =
        as_double(screening_steps(request.model)) / as_double(request.sequences.steps() + 1);
    return each * (finalists + options.restarts * std::min(1.0, sample_share));
}

}  // namespace

Cost estimate(const InferenceRequest& request) {
    const StepOutputs& outputs = request.outputs;
    const Model& model = request.model.model();
    Cost cost = sweep_cost(model, request.model.tables().edges(), request.sequences, sweeps_of(request.task),
                           outputs.path.size_bytes() + outputs.probabilities.size_bytes() +
                               outputs.scores.size_bytes() + outputs.forecasts.size_bytes());
    // Host threads do the distribution functions for either device.
    const double seconds =
        as_double(outputs.forecasts.size() / forecast_parts * model.gaussians()) * cpu_time::sampled_value;
    cost.cpu_seconds += seconds;
    cost.gpu_seconds += seconds / usual_threads;
    return cost;
}

Cost estimate(const AdvanceRequest& request) {
    return estimate(InferenceRequest{Task::last_filter, request.model, request.sequence, {}});
}

Cost estimate(const TrainingRequest& request) {
    const Model& model = request.model;
    const std::size_t edges = request.has_initial_model() ? count_edges(model) : model.states * model.states;
    return sweep_cost(model, edges, request.sequences, 1 + sweeps_per_update * expected_updates(request), 0);
}

// A GPU helps with the small fits and the long rows. Threads take the others on either device.
Cost estimate(const BatchTrainingRequest& request) {
    Cost total{.max_threads = 0};
    double longest_wait = 0;
    for (const TrainingRequest& row : request.rows) {
        const Cost alone = estimate(row);
        if (!is_small_fit(row)) {
            total.cpu_seconds += alone.cpu_seconds;
            total.gpu_seconds +=
                needs_whole_device(row) ? alone.gpu_seconds : alone.cpu_seconds / usual_threads;
            total.max_threads += alone.max_threads;
            continue;
        }
        const double steps = as_double(row.sequences.steps());
        const double updates = 1 + expected_updates(row);
        const double score_work = emission_sizes(row.model).score_work;
        const double work = steps * updates * (row.model.states <= narrow_fit ? 1 : 3) * (1 + score_work / 4);
        total.cpu_seconds += work * cpu_time::small_fit_step + updates * cpu_time::small_fit_update;
        total.gpu_float8_seconds += work * gpu_time::small_fit_step;
        total.gpu_seconds +=
            work * gpu_time::small_fit_step + updates * cpu_time::small_fit_update / usual_threads;
        total.max_threads += row.has_initial_model() ? 1 : finalists;
        const double rounds = row.options.max_iter + (row.has_initial_model() ? 0.0 : screening_updates);
        longest_wait =
            std::max(longest_wait, rounds * (gpu_time::sweep + steps * gpu_time::small_fit_latency));
    }
    total.gpu_seconds += longest_wait;
    total.max_threads = std::max(total.max_threads, 1.0);
    return total;
}

Cost estimate(const CountsRequest& request) {
    return sweep_cost(request.model, count_edges(request.model), request.sequences, sweeps_per_update, 0);
}

Cost estimate(const StatesRequest& request) {
    const double states = as_double(request.model.states);
    return {.cpu_seconds = states * states * states * cpu_time::lone_matrix_entry +
                           as_double(request.model.numbers()) * cpu_time::path_value};
}

Cost estimate(const UpdateRequest& request) {
    return {.cpu_seconds = cpu_time::path_value * as_double(request.counts.size()) +
                           (request.options.stationary_start.value_or(false)
                                ? estimate(StatesRequest{request.model}).cpu_seconds
                                : 0)};
}

Cost estimate(const ForecastRequest& request) {
    const Model& model = request.model;
    const std::size_t entries = model.states * (model.states + model.width()) * (1 + model.lags * model.lags);
    return {.cpu_seconds = as_double(request.steps) *
                           (cpu_time::step + as_double(entries) * cpu_time::lone_matrix_entry)};
}

Cost estimate(const PathScoreRequest& request) {
    return {.cpu_seconds =
                cpu_time::path_value * as_double(request.path.size() + request.sequence.numbers.size())};
}

Cost estimate(const SampleRequest& request) {
    return {.cpu_seconds = cpu_time::sampled_value * as_double(request.path.size() + request.numbers.size())};
}

}  // namespace shoal::hmm
