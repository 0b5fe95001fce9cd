// The public interface of the engine for hidden Markov models.
//
// Each kind of job is a request. estimate(request) forecasts its cost, and solve(device, request) runs it.
// A request owns nothing, and solve() leaves its input as it was, so it can be run again on another device.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "core/dispatch.hpp"
#include "engines/hmm/formats/formats.hpp"
#include "engines/hmm/model/sequences.hpp"

namespace shoal::hmm {

class ModelTables;
class Passes;
struct PreparedSequences;
struct StepOutputs;

// Either device, as the algorithms see it. They reach it only through its Passes, so they are compiled once.
struct SweepDevice {
    SweepDevice(Cpu& cpu);
    SweepDevice(Gpu& gpu);

    Cpu& host;
    // Uploads sequences, which must outlive the result.
    std::function<std::unique_ptr<Passes>(const PreparedSequences&, const StepOutputs&)> open_passes;
};

// A model, together with what is worth keeping from one request to the next.
class PreparedModel {
public:
    explicit PreparedModel(Model model, const Job& job = Job());
    PreparedModel(const PreparedModel&) = delete;
    PreparedModel& operator=(const PreparedModel&) = delete;

    // Any number of threads may use these two at once.
    const Model& model() const { return model_; }
    const SymbolIndex& symbols() const { return symbols_; }

    // The engine fills these tables as it needs them, so only one request may use a model at a time.
    ModelTables& tables() const { return *tables_; }

private:
    Model model_;
    SymbolIndex symbols_;
    std::shared_ptr<ModelTables> tables_;
};

// Scoring and decoding.

enum class Task : std::uint8_t {
    likelihood,      // This is the forward algorithm.
    path,            // This is Viterbi's algorithm.
    filter,          // This gives each state's probability at each step, given the steps so far.
    posterior,       // This gives the same, but given the whole sequence.
    step_scores,     // This gives the log-probability of each step, given the steps before it.
    step_forecasts,  // This gives what the model expected of each step of numbers, given the steps before it.
    last_filter,  // This gives the log of the filter at the last step of each sequence, which must have one.
};

enum ForecastPart : std::uint8_t { forecast_mean, forecast_variance, forecast_cdf, forecast_parts };

// The results for single steps go into the caller's memory, because they are too large to copy. They are
// laid out as the steps of the sequences are. A span that the task does not fill stays empty.
struct StepOutputs {
    std::span<std::int32_t> path;  // Each step has a state, counting from 1.
    // Each step has a row of all states. A filter has missing_number from the first impossible step on.
    std::span<double> probabilities;
    std::span<double> last_probabilities{};  // Each sequence has one such row.
    // A step that emits nothing has missing_number, and so have all after the first impossible one.
    std::span<double> scores{};
    // Each step has a row of all dimensions for each ForecastPart. What is not defined is missing_number: all
    // after an impossible step or without an autoregression's earlier values, and the cdf of an angle or a
    // missing number.
    std::span<double> forecasts{};
};

struct InferenceRequest {
    Task task;
    const PreparedModel& model;
    Sequences sequences;
    StepOutputs outputs;
};

struct InferenceResult {
    // A sequence that is impossible has -infinity here, and its path and posterior mean nothing.
    // Task::path reports only that: its finite values are not log-likelihoods.
    Vector<double> log_likelihoods;
};

Cost estimate(const InferenceRequest& request);
InferenceResult solve(const SweepDevice& device, const InferenceRequest& request);

// Asks for the model that has seen one sequence. The result is nothing if the sequence is impossible.
struct AdvanceRequest {
    const PreparedModel& model;
    Sequences sequence;
};

Cost estimate(const AdvanceRequest& request);
std::optional<Model> solve(const SweepDevice& device, const AdvanceRequest& request);

// Training.

enum class Covariance : std::uint8_t { diagonal, full, tied, spherical };
enum class StateOrder : std::uint8_t { mean, variance };

// docs/hmm-training.md describes these.
struct TrainingOptions {
    std::int32_t max_iter = 200;
    double tol = 1e-7;
    std::int32_t restarts = 10;
    std::int64_t seed = 0;
    Parts fixed;
    std::optional<bool> stationary_start;
    std::vector<double> min_variance;  // It may be empty, or have one number for all dimensions or for each.
    std::optional<double> pseudocount;
    std::optional<StateOrder> order_by;

    // The remaining options describe the model. They reach training only through the two functions below,
    // which throw if one does not apply.
    std::optional<Family> emission;  // A diagonal family stands for the full one too.
    // For Family::columns, these are the families of the columns. Unless they are listed, one stands for all.
    std::vector<ColumnFamily> columns;
    bool lists_columns = false;
    std::optional<Covariance> covariance;
    std::optional<std::size_t> components;
    std::optional<std::size_t> lags;
    std::optional<Names> symbols;
    std::optional<bool> unknown_is_missing;

    // Returns a model without states or parameters. `usual` is the family that the data suggests. The caller
    // sets the dimensions, unless the columns are listed.
    Model outline(const Job& job, Family usual) const;
    Model applied_to(const Job& job, Model initial) const;
};

// With labels, the model is fitted by counting. Otherwise Baum-Welch runs from the initial model, or from
// several seeded starts. Errors refer to sequence i as row i + 1.
struct TrainingRequest {
    // This is the initial model, or a model without parameters that gives the family, sizes and names.
    const Model& model;
    Sequences sequences;
    const TrainingOptions& options;
    std::span<const std::int32_t> labels;  // If there are any, each step has a state, counting from 1.

    bool has_initial_model() const { return !model.start.empty(); }
};

struct TrainingResult {
    Model model;
    // A state lies on a few points or on repeated values, and not only on a rare no-data code.
    bool has_collapsed_state = false;
};

Cost estimate(const TrainingRequest& request);
TrainingResult solve(const SweepDevice& device, const TrainingRequest& request);
// This trains a tiny model as a batch of one row, and any other as above.
TrainingResult solve(Cpu& cpu, const TrainingRequest& request);

// Counts the parameters that training chose freely.
std::size_t free_parameters(const Model& model);

// Asks for many independent models, which are trained side by side and without labels.
struct BatchTrainingRequest {
    std::span<const TrainingRequest> rows;
};

// Each row has its model, or the error that says why its observations allow none.
using BatchTrainingResult = Vector<std::variant<TrainingResult, Error>>;

Cost estimate(const BatchTrainingRequest& request);
BatchTrainingResult solve(Cpu& cpu, const BatchTrainingRequest& request);
BatchTrainingResult solve(Gpu& gpu, const BatchTrainingRequest& request);

// Asks for the first half of one update: the expected counts, as an array. The arrays of one model can be
// added.
struct CountsRequest {
    const Model& model;
    Sequences sequences;
};

Cost estimate(const CountsRequest& request);
Vector<double> solve(const SweepDevice& device, const CountsRequest& request);

// Returns the length of that array.
std::size_t counts_size(const Model& model);

// The remaining jobs take too little time for each step to repay a transfer, so they run on the CPU alone.

// Asks for the second half of an update, from counts that were taken under the model.
struct UpdateRequest {
    const Model& model;
    std::span<const double> counts;
    const TrainingOptions& options;
};

Cost estimate(const UpdateRequest& request);
TrainingResult solve(Cpu& cpu, const UpdateRequest& request);

// Asks what the model expects of its first steps.
struct ForecastRequest {
    const Model& model;
    std::size_t steps;
};

// Each matrix has a row for each step, or is empty if it does not apply to the model's family.
struct ForecastResult {
    Vector<double> state_probabilities;
    Vector<double> means;
    Vector<double> variances;
    Vector<double> symbol_probabilities;
};

Cost estimate(const ForecastRequest& request);
ForecastResult solve(Cpu& cpu, const ForecastRequest& request);

// Asks for a description of each state.
struct StatesRequest {
    const Model& model;
};

struct StateDescriptions {
    Vector<double> shares;     // These are the states' shares of the steps in the long run.
    Vector<double> durations;  // These are the mean lengths of a stay.
    // These have a row for each state, or are empty unless the model emits numbers.
    Vector<double> means;
    Vector<double> variances;
};

Cost estimate(const StatesRequest& request);
StateDescriptions solve(Cpu& cpu, const StatesRequest& request);

// Asks for the log of the joint probability of one sequence and one path.
struct PathScoreRequest {
    const PreparedModel& model;
    Sequences sequence;
    std::span<const std::int32_t> path;  // Each step has a state, counting from 1.
};

Cost estimate(const PathScoreRequest& request);
double solve(Cpu& cpu, const PathScoreRequest& request);

// Asks for one random sequence, which is written to the three spans. A seed always gives the same sequence,
// and a shorter sequence is the beginning of a longer one.
struct SampleRequest {
    const Model& model;
    std::int64_t seed;
    std::span<std::int32_t> path;   // Each step has a state, counting from 1.
    std::span<std::int32_t> codes;  // Each step has one, if the model emits symbols.
    std::span<double> numbers;      // Each step has a row, if the model emits numbers or counts.
};

Cost estimate(const SampleRequest& request);
void solve(Cpu& cpu, const SampleRequest& request);

}  // namespace shoal::hmm
