#include "pg/hmm/answers.hpp"

#include <algorithm>

#include "pg/server/array.hpp"

namespace shoal::pg {

using hmm::Task;

hmm::InferenceResult run_inference(Call& call, const hmm::InferenceRequest& request) {
    return call.run(hmm::estimate(request), [&](auto& device) { return hmm::solve(device, request); });
}

ArrayType* allocate_result(Task task, std::size_t steps, std::size_t states) {
    if (task == Task::likelihood) return nullptr;
    return task == Task::path ? allocate_array(INT4OID, sizeof(std::int32_t), {steps})
                              : allocate_array(FLOAT8OID, sizeof(double), {steps, states});
}

void check_result_size(Task task, std::size_t steps, std::size_t states) {
    if (steps * output_bytes_per_step(task, states) > MaxAllocSize) allocate_result(task, steps, states);
}

std::size_t output_bytes_per_step(Task task, std::size_t states) {
    if (task == Task::likelihood) return 0;
    return task == Task::path ? sizeof(std::int32_t) : states * sizeof(double);
}

Answers::Answers(Call& call, Task task, const hmm::PreparedModel& model, hmm::SequenceStore sequences)
    : task_(task), states_(model.model().states) {
    const std::size_t steps = sequences.bounds.back();
    if (task == Task::path) path_.resize(steps);
    if (task == Task::filter || task == Task::posterior) probabilities_.resize(steps * states_);
    log_likelihoods_ =
        run_inference(call, {task, model, sequences.view(), {path_, probabilities_}}).log_likelihoods;
    bounds_ = std::move(sequences.bounds);
}

NullableDatum Answers::of_sequence(std::size_t sequence) const {
    if (task_ == Task::likelihood) return not_null(Float8GetDatum(log_likelihoods_[sequence]));
    if (log_likelihoods_[sequence] == -infinity) return null_datum;
    const std::size_t first = bounds_[sequence];
    const std::size_t steps = bounds_[sequence + 1] - first;
    ArrayType* result = allocate_result(task_, steps, states_);
    if (task_ == Task::path) {
        std::copy_n(path_.data() + first, steps, elements_of<std::int32_t>(result));
    } else {
        std::copy_n(probabilities_.data() + first * states_, steps * states_, elements_of<double>(result));
    }
    return not_null(PointerGetDatum(result));
}

NullableDatum Answers::of_step(std::size_t step) const {
    if (log_likelihoods_[0] == -infinity) return null_datum;
    if (task_ == Task::path) return not_null(Int32GetDatum(path_[step]));
    ArrayType* result = allocate_array(FLOAT8OID, sizeof(double), {states_});
    std::copy_n(&probabilities_[step * states_], states_, elements_of<double>(result));
    return not_null(PointerGetDatum(result));
}

}  // namespace shoal::pg
