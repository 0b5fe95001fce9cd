// The window functions: many sequences at a time, or one sequence whose steps are the rows.
#include <unordered_map>

#include "pg/hmm/answers.hpp"
#include "pg/hmm/frame_notice.hpp"
#include "pg/hmm/model_cache.hpp"
#include "pg/input/window_arguments.hpp"

namespace shoal::pg {
namespace {

using hmm::Task;

constexpr int obs_argument = 0;
constexpr int model_argument_number = 1;
constexpr int past_only_argument = 2;

// Each row's model, or null.
class RowModels {
public:
    explicit RowModels(FunctionCallInfo fcinfo)
        : argument_(fcinfo, model_argument_number), cache_(ModelCache::of(fcinfo)) {
        if (argument_.is_constant()) load(argument_.at(0));
    }

    const SharedModel& of(std::size_t row) {
        if (!argument_.is_constant()) load(argument_.at(row));
        return model_;
    }

private:
    void load(NullableDatum value) {
        if (value.isnull) {
            model_.reset();
        } else if (const SharedModel& model = cache_.get(value.value); model != model_) {
            model_ = model;
        }
    }

    WindowArgument argument_;
    ModelCache& cache_;
    SharedModel model_;
};

// The results of as many rows as fit comfortably in memory, from the current one on.
class Batch {
public:
    Batch(FunctionCallInfo fcinfo, Task task) : first_row_(Window(fcinfo).current_row()) {
        Call call(fcinfo);
        Vector<Group> groups = read(fcinfo, task);
        call.count_rows(places_.size());
        answers_.reserve(groups.size());
        for (Group& group : groups) {
            answers_.emplace_back(call, task, *group.model->prepared, std::move(group.sequences));
            group.model.reset();
        }
    }

    bool holds(std::size_t row) const { return row - first_row_ < places_.size(); }

    NullableDatum result(std::size_t row) const {
        const Place& place = places_[row - first_row_];
        return place.group == no_index ? null_datum : answers_[place.group].of_sequence(place.sequence);
    }

private:
    // The rows that share a model.
    struct Group {
        SharedModel model;
        hmm::SequenceStore sequences;
    };

    struct Place {
        Index group = no_index;
        Index sequence = 0;
    };

    static std::size_t stored_bytes(const Vector<Group>& groups) {
        std::size_t bytes = 0;
        for (const Group& group : groups) {
            bytes += group.sequences.view().codes.size_bytes() + group.sequences.view().numbers.size_bytes();
        }
        return bytes;
    }

    // Growing step by step would touch three times the memory.
    static void reserve(Vector<Group>& groups, std::size_t factor) {
        const auto grow = [&](auto& values) { values.reserve(values.size() * (factor + factor / 8)); };
        for (Group& group : groups) {
            grow(group.sequences.bounds);
            grow(group.sequences.codes);
            grow(group.sequences.numbers);
        }
    }

    Vector<Group> read(FunctionCallInfo fcinfo, Task task) {
        constexpr std::size_t sample_rows = 64;
        constexpr std::size_t engine_bytes_per_row = 128;
        const std::size_t room = std::min(host_budget().available() / 8, std::size_t{512} << 20);
        const std::size_t used_before = host_budget().used();
        std::size_t bytes_to_come = 0;
        const Window window(fcinfo);
        RowModels models(fcinfo);
        Vector<Group> groups;
        std::unordered_map<const LoadedModel*, Index> group_of;
        const std::size_t end = window.rows();
        Window::for_rows(first_row_, end, [&](std::size_t row) {
            if (row - first_row_ == sample_rows) {
                const std::size_t bytes = 1 + stored_bytes(groups) + bytes_to_come;
                reserve(groups, std::min(divide_up(end - first_row_, sample_rows), room / 2 / bytes));
            }
            Place& place = places_.emplace_back();
            const SharedModel& model = models.of(row);
            const NullableDatum obs = model ? window.fetch(obs_argument, row) : null_datum;
            if (!obs.isnull) {
                const auto [known, is_new] =
                    group_of.try_emplace(model.get(), static_cast<Index>(groups.size()));
                if (is_new) groups.push_back({model, {}});
                hmm::SequenceStore& sequences = groups[known->second].sequences;
                place = {known->second, static_cast<Index>(sequences.view().count())};
                model->reader.add_sequence(array_of(obs.value), row, sequences);
                const std::size_t steps = sequences.view().length(place.sequence);
                check_result_size(task, steps, model->model().states);
                bytes_to_come +=
                    engine_bytes_per_row + steps * output_bytes_per_step(task, model->model().states);
            }
            return host_budget().used() + bytes_to_come < used_before + room;
        });
        return groups;
    }

    std::size_t first_row_;
    Vector<Place> places_;
    Vector<Answers> answers_;
};

Datum answer_from_batch(FunctionCallInfo fcinfo, Task task) {
    const Window window(fcinfo);
    auto& batch = window.partition_state([] { return std::optional<Batch>(); });
    const std::size_t row = window.current_row();
    if (!batch || !batch->holds(row)) batch.emplace(fcinfo, task);
    return returned(fcinfo, batch->result(row));
}

bool read_past_only(NullableDatum argument) {
    return DatumGetBool(required(argument, "past_only"));
}

// Equal models may be stored apart.
bool are_equal(const SharedModel& a, const SharedModel& b) {
    return a == b || (a && b && text_view(model_datum(a->model())) == text_view(model_datum(b->model())));
}

// Nothing if the model is NULL.
std::optional<Answers> answer_partition(FunctionCallInfo fcinfo, bool wants_probabilities) {
    Call call(fcinfo);
    const Window window(fcinfo);
    const std::size_t rows = window.rows();
    std::optional<PartitionSetting<bool>> past_only;
    if (wants_probabilities) past_only.emplace(fcinfo, past_only_argument, "past_only", read_past_only);
    const Oid type = argument_type(fcinfo, obs_argument);
    const bool is_array = server([&] { return type_is_array(type); });

    RowModels models(fcinfo);
    SharedModel model = models.of(0);
    hmm::SequenceStore sequence;
    Window::for_rows(0, rows, [&](std::size_t row) {
        const SharedModel& own = models.of(row);
        naming_row(row, [&] {
            if (!are_equal(own, model)) reject_change("model");
            if (past_only) past_only->check(row);
        });
        if (own != model) model = own;
        if (model) model->reader.add_step(window.fetch(obs_argument, row), type, is_array, row, sequence);
    });
    call.count_rows(rows);
    if (!model) return std::nullopt;
    sequence.close(rows);
    const Task task = !past_only ? Task::path : **past_only ? Task::filter : Task::posterior;
    notice_ignored_frame(call, task, frame_options_of(fcinfo));
    return Answers(call, task, *model->prepared, std::move(sequence));
}

Datum answer_step(FunctionCallInfo fcinfo, bool wants_probabilities) {
    const Window window(fcinfo);
    const auto& answers =
        window.partition_state([&] { return answer_partition(fcinfo, wants_probabilities); });
    return returned(fcinfo, answers ? answers->of_step(window.current_row()) : null_datum);
}

}  // namespace

SHOAL_FUNCTION(hmm_viterbi_batch) {
    return answer_from_batch(fcinfo, Task::path);
}

SHOAL_FUNCTION(hmm_forward_batch) {
    return answer_from_batch(fcinfo, Task::likelihood);
}

SHOAL_FUNCTION(hmm_posterior_batch) {
    return answer_from_batch(fcinfo, Task::posterior);
}

SHOAL_FUNCTION(hmm_state) {
    return answer_step(fcinfo, false);
}

SHOAL_FUNCTION(hmm_state_probs) {
    return answer_step(fcinfo, true);
}

}  // namespace shoal::pg
