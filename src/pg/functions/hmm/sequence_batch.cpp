#include "pg/functions/hmm/sequence_batch.hpp"

#include <algorithm>

#include "pg/functions/hmm/step_arrays.hpp"

namespace shoal::pg {

using hmm::Task;

hmm::SequenceStore& SequenceBatch::add(const SharedModel& model) {
    const auto [known, is_new] =
        group_of_.try_emplace(model->prepared.get(), static_cast<Index>(groups_.size()));
    if (is_new) groups_.push_back({model->prepared, model->model().states});
    hmm::SequenceStore& sequences = groups_[known->second].sequences;
    places_.push_back({known->second, static_cast<Index>(sequences.view().count())});
    return sequences;
}

std::size_t SequenceBatch::observation_bytes() const {
    std::size_t bytes = 0;
    for (const Group& group : groups_)
        bytes += group.sequences.view().codes.size_bytes() + group.sequences.view().numbers.size_bytes();
    return bytes;
}

void SequenceBatch::reserve(std::size_t factor) {
    const auto grow = [&](auto& values) { values.reserve(values.size() * (factor + factor / 8)); };
    for (Group& group : groups_) {
        grow(group.sequences.bounds);
        grow(group.sequences.codes);
        grow(group.sequences.numbers);
    }
}

void SequenceBatch::Group::solve(Call& call, Task task) {
    const std::size_t steps = sequences.bounds.back();
    if (task == Task::path) path.resize(steps);
    if (task == Task::filter || task == Task::posterior) probabilities.resize(steps * states);
    if (task == Task::step_scores) scores.resize(steps);
    log_likelihoods =
        call.run(hmm::InferenceRequest{task, *model, sequences.view(), {path, probabilities, {}, scores}})
            .log_likelihoods;
    sequences.codes = Vector<std::int32_t>();
    sequences.numbers = Vector<double>();
    model.reset();
}

void SequenceBatch::solve(Call& call) {
    // With fewer models, starting threads would cost more than it saves.
    constexpr std::size_t min_groups_side_by_side = 8;
    group_of_.clear();
    if (groups_.size() >= min_groups_side_by_side && call.can_run_side_by_side())
        call.run_side_by_side(groups_.size(),
                              [&](Call& own, std::size_t i) { groups_[i].solve(own, task_); });
    for (Group& group : groups_) {
        if (group.model) group.solve(call, task_);
    }
}

NullableDatum SequenceBatch::result(std::size_t sequence) const {
    const Place place = places_[sequence];
    if (place.group == no_index) return null_datum;
    const Group& group = groups_[place.group];
    const double log_likelihood = group.log_likelihoods[place.sequence];
    if (task_ == Task::likelihood) return float8_value(log_likelihood);
    if (log_likelihood == -infinity) return null_datum;

    const std::size_t first = group.sequences.bounds[place.sequence];
    const std::size_t steps = group.sequences.bounds[place.sequence + 1] - first;
    ArrayType* array = allocate_result(task_, steps, group.states);
    if (task_ == Task::path) {
        std::copy_n(group.path.data() + first, steps, elements_of<std::int32_t>(array));
    } else {
        std::copy_n(group.probabilities.data() + first * group.states, steps * group.states,
                    elements_of<double>(array));
    }
    return not_null(PointerGetDatum(array));
}

NullableDatum SequenceBatch::step_result(std::size_t sequence, std::size_t step) const {
    const Place place = places_[sequence];
    if (place.group == no_index) return null_datum;
    const Group& group = groups_[place.group];
    const std::size_t at = group.sequences.bounds[place.sequence] + step;
    if (task_ == Task::step_scores)
        return hmm::is_missing(group.scores[at]) ? null_datum : float8_value(group.scores[at]);
    if (group.log_likelihoods[place.sequence] == -infinity) return null_datum;
    if (task_ == Task::path) return int_value(group.path[at]);
    return not_null(float8_array({&group.probabilities[at * group.states], group.states}));
}

}  // namespace shoal::pg
