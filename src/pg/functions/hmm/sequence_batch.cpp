#include "pg/functions/hmm/sequence_batch.hpp"

namespace shoal::pg {

using hmm::Task;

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

NullableDatum to_datum(const KnownNumbers& list, Allocate allocate) {
    const std::size_t size = list.numbers.size();
    const std::size_t known = size - std::ranges::count_if(list.numbers, hmm::is_missing);
    if (known == 0) return null_datum;
    if (known == size) return to_datum(list.numbers, allocate);
    ArrayType* array = start_array(FLOAT8OID, {&size, 1}, size, known * sizeof(double), true, allocate);
    auto* next = elements_of<double>(array);
    for (std::size_t i = 0; i < size; ++i) {
        if (hmm::is_missing(list.numbers[i])) continue;
        ARR_NULLBITMAP(array)[i / 8] |= 1U << i % 8;
        *next++ = list.numbers[i];
    }
    return not_null(PointerGetDatum(array));
}

hmm::SequenceStore& SequenceBatch::add(const SharedModel& model) {
    const auto [known, is_new] =
        group_of_.try_emplace(model->prepared.get(), static_cast<Index>(groups_.size()));
    if (is_new) groups_.push_back({model->prepared, model->model().states, model->model().dimensions});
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
    if (task == Task::step_forecasts) forecasts.resize(steps * hmm::forecast_parts * dimensions);
    log_likelihoods =
        call.run(hmm::InferenceRequest{
                     task, *model, sequences.view(), {path, probabilities, {}, scores, forecasts}})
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

ResultColumn SequenceBatch::results(const std::shared_ptr<const SequenceBatch>& batch) {
    // value_of(group, i) is the result of the group's sequence i.
    const auto column = [=](auto value_of) {
        return [=](std::size_t row) -> decltype(value_of(batch->groups_[0], 0)) {
            const Place place = batch->places_[row];
            if (place.group == no_index) return std::nullopt;
            return value_of(batch->groups_[place.group], place.sequence);
        };
    };
    const auto steps_of = [](const Group& group, Index i, const auto& values, std::size_t width) {
        const auto& bounds = group.sequences.bounds;
        return std::span(values).subspan(bounds[i] * width, (bounds[i + 1] - bounds[i]) * width);
    };
    if (batch->task_ == Task::likelihood)
        return column([](const Group& group, Index i) { return std::optional(group.log_likelihoods[i]); });
    if (batch->task_ == Task::path) {
        return column([=](const Group& group, Index i) {
            return only_if(group.is_possible(i), steps_of(group, i, group.path, 1));
        });
    }
    return column([=](const Group& group, Index i) {
        return only_if(group.is_possible(i),
                       Matrix{steps_of(group, i, group.probabilities, group.states), group.states});
    });
}

ResultColumn SequenceBatch::step_results(const std::shared_ptr<const SequenceBatch>& batch,
                                         Vector<Index> starts) {
    // value_of(group, i, at) is the result at the group's step `at`, which lies in its sequence i.
    const auto column = [&batch, starts = share(std::move(starts))](auto value_of) {
        return ResultColumn::with_scratch<RunCursor>(
            [=](std::size_t row, RunCursor& cursor) -> decltype(value_of(batch->groups_[0], 0, 0)) {
                const std::size_t sequence = cursor.seek(*starts, row);
                const Place place = batch->places_[sequence];
                if (place.group == no_index) return std::nullopt;
                const Group& group = batch->groups_[place.group];
                return value_of(group, place.sequence,
                                group.sequences.bounds[place.sequence] + row - (*starts)[sequence]);
            });
    };
    if (batch->task_ == Task::step_scores) {
        return column([](const Group& group, Index /*i*/, std::size_t at) {
            return only_if(!hmm::is_missing(group.scores[at]), group.scores[at]);
        });
    }
    if (batch->task_ == Task::path) {
        return column([](const Group& group, Index i, std::size_t at) {
            return only_if(group.is_possible(i), group.path[at]);
        });
    }
    if (batch->task_ == Task::step_forecasts) {
        const auto field = [&](hmm::ForecastPart part) {
            return column([=](const Group& group, Index /*i*/, std::size_t at) {
                return std::optional(
                    KnownNumbers{{&group.forecasts[(at * hmm::forecast_parts + part) * group.dimensions],
                                  group.dimensions}});
            });
        };
        return record_of(
            {field(hmm::forecast_mean), field(hmm::forecast_variance), field(hmm::forecast_cdf)});
    }
    return column([is_filter = batch->task_ == Task::filter](const Group& group, Index i, std::size_t at) {
        const std::span row(&group.probabilities[at * group.states], group.states);
        return only_if(is_filter ? !hmm::is_missing(row[0]) : group.is_possible(i), row);
    });
}

}  // namespace shoal::pg
