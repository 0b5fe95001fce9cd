// The public interface of the engine for hidden Markov models.
//
// Each kind of job is a request. estimate(request) forecasts its cost, and solve(device, request) runs it.
// A request owns nothing, and solve() leaves its input as it was, so it can be run again on another device.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/dispatch.hpp"
#include "hmm/model.hpp"
#include "hmm/sequences.hpp"

namespace shoal::hmm {

class ModelTables;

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
    likelihood,  // the forward algorithm
    path,        // Viterbi's algorithm
    filter,      // each state's probability at each step, given the steps so far
    posterior,   // each state's probability at each step, given the whole sequence
};

// The results for single steps go into the caller's memory, because they are too large to copy. They are
// laid out as the steps of the sequences are. A span that the task does not fill stays empty.
struct StepOutputs {
    std::span<std::int32_t> path;     // one state for each step, counting from 1
    std::span<double> probabilities;  // one row of all states for each step
};

struct InferenceRequest {
    Task task;
    const PreparedModel& model;
    Sequences sequences;
    StepOutputs outputs;
};

struct InferenceResult {
    // A sequence that is impossible has -infinity here, and its step outputs mean nothing. Task::path reports
    // only that: its finite values are not log-likelihoods.
    Vector<double> log_likelihoods;
};

Cost estimate(const InferenceRequest& request);
InferenceResult solve(Cpu& cpu, const InferenceRequest& request);
InferenceResult solve(Gpu& gpu, const InferenceRequest& request);

// Training.

// docs/hmm.md describes these.
struct TrainingOptions {
    std::int32_t max_iter = 200;
    double tol = 1e-7;
    std::int32_t restarts = 10;
    std::int64_t seed = 0;
    bool fixed_start = false;
    bool fixed_transition = false;
    bool fixed_emission = false;
    std::optional<Family> emission;  // diagonal_gaussian stands for both Gaussian families
    std::optional<bool> full_covariance;
    std::optional<double> pseudocount;
    std::optional<bool> unknown_is_missing;

    // Returns the family to fit, where the data or the initial model suggest `usual`. Throws if an option
    // does not apply to that family.
    Family family(Family usual) const;
};

// With labels, the model is fitted by counting. Otherwise Baum-Welch runs from the initial model, or from
// several seeded starts. Errors refer to sequence i as row i + 1.
struct TrainingRequest {
    // This is the initial model, or a model without parameters that gives the family, sizes and names.
    const Model& model;
    Sequences sequences;
    TrainingOptions options;
    std::span<const std::int32_t> labels;  // empty, or each step's state, counting from 1

    bool has_initial_model() const { return !model.start.empty(); }
};

Cost estimate(const TrainingRequest& request);
Model solve(Cpu& cpu, const TrainingRequest& request);
Model solve(Gpu& gpu, const TrainingRequest& request);

// The remaining jobs take too little time for each step to repay a transfer, so they run on the CPU alone.

// Asks for the log of the joint probability of one sequence and one path.
struct PathScoreRequest {
    const PreparedModel& model;
    Sequences sequence;
    std::span<const std::int32_t> path;  // one state for each step, counting from 1
};

Cost estimate(const PathScoreRequest& request);
double solve(Cpu& cpu, const PathScoreRequest& request);

// Asks for one random sequence, which is written to the three spans. A seed always gives the same sequence,
// and a shorter sequence is the beginning of a longer one.
struct SampleRequest {
    const Model& model;
    std::int64_t seed;
    std::span<std::int32_t> path;   // one state for each step, counting from 1
    std::span<std::int32_t> codes;  // one for each step, if the model emits symbols
    std::span<double> numbers;      // one row for each step, if the model emits numbers or counts
};

Cost estimate(const SampleRequest& request);
void solve(Cpu& cpu, const SampleRequest& request);

}  // namespace shoal::hmm
