// Running a task on sequences, and giving its results to the server.
#pragma once

#include "hmm/hmm.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

hmm::InferenceResult run_inference(Call& call, const hmm::InferenceRequest& request);

// Room for the path or the probabilities of one sequence, as SQL returns them. Null for Task::likelihood.
ArrayType* allocate_result(hmm::Task task, std::size_t steps, std::size_t states);

// Throws now what allocate_result would throw after the work.
void check_result_size(hmm::Task task, std::size_t steps, std::size_t states);

// What a task needs to output for a step.
std::size_t output_bytes_per_step(hmm::Task task, std::size_t states);

// The results for many sequences, kept until their rows are asked for.
class Answers {
public:
    Answers(Call& call, hmm::Task task, const hmm::PreparedModel& model, hmm::SequenceStore sequences);

    // As the function for one sequence returns it.
    NullableDatum of_sequence(std::size_t sequence) const;
    // The state or the probabilities at a step of the first sequence.
    NullableDatum of_step(std::size_t step) const;

private:
    hmm::Task task_;
    std::size_t states_;
    Vector<std::size_t> bounds_;
    Vector<double> log_likelihoods_;
    Vector<std::int32_t> path_;
    Vector<double> probabilities_;
};

}  // namespace shoal::pg
