// hmm_state, hmm_state_probs, hmm_step_log_prob and hmm_step_forecast, which take each partition as a
// sequence whose steps are the rows.
#include "pg/functions/hmm/sequence_batch.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using hmm::Task;

enum Argument : std::uint8_t { obs, model, past_only };

bool read_past_only(NullableDatum argument) {
    return DatumGetBool(required(argument, "past_only"));
}

// Returns the task that obeys the window's frame. The default frame ends at the current row too, but nobody
// chose it. Scores and forecasts never look ahead, and take no notice of a frame.
Task task_in_frame(Task task, int frame) {
    const auto is = [&](int bits) { return (frame & (bits | FRAMEOPTION_EXCLUSION)) == bits; };
    if (task == Task::step_scores || task == Task::step_forecasts || (frame & FRAMEOPTION_NONDEFAULT) == 0 ||
        is(FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING))
        return task;
    if (task == Task::posterior &&
        is(FRAMEOPTION_ROWS | FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_CURRENT_ROW))
        return Task::filter;
    throw Error(sqlstate::feature_not_supported,
                concat(task == Task::path ? "hmm_state" : "hmm_state_probs", " cannot use this window frame"),
                "Leave the frame out to use the whole partition. To use only the rows so far, call "
                "hmm_state_probs with ROWS UNBOUNDED PRECEDING.");
}

void require_numbers(const hmm::Model& model) {
    if (model.emits_numbers()) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("hmm_step_forecast needs a model of numbers, not ", hmm::a_model_of(model.family)),
                "hmm_step_log_prob scores the rows under any model. To train on integers as numbers, set the "
                "option emission.");
}

// Two rows may hold equal models in different places, such as two rows of a table.
bool are_equal(const SharedModel& a, const SharedModel& b) {
    return a == b || (a && b && text_view(model_datum(a->model())) == text_view(model_datum(b->model())));
}

class StepWindow final : public WindowFunction {
public:
    StepWindow(const WindowSite& site, Task task)
        : task_(task_in_frame(task, site.frame_options)),
          has_past_only_(task == Task::posterior),
          type_(site.argument_type(obs)),
          is_array_(server([&] { return type_is_array(type_); })) {}

    Scope scope() const override { return Scope::partitions; }

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const Task task =
            has_past_only_ && settings.add(past_only, "past_only", read_past_only) ? Task::filter : task_;

        SequenceBatch batch(task);
        Vector<Index> starts{0};                 // Partition p is the rows [starts[p], starts[p + 1]).
        SharedModel loaded;                      // This is the current partition's model.
        hmm::SequenceStore* sequence = nullptr;  // Its steps go here, unless that model is NULL.
        rows.for_each_block([&](const Block& block) {
            const ScratchContext scratch;
            // The rows [i, end) share a partition, a model and past_only, so those are checked once for the
            // run.
            for (std::size_t i = 0, end = 0; i < block.size; i = end, scratch.reset()) {
                check_for_interrupts();
                const std::size_t row = block.first + i;
                const SharedModel& own = models_.of(block, i);
                if (row == starts.back()) {
                    starts.push_back(rows.partition_end(starts.size() - 1));
                    loaded = own;
                    if (own && task == Task::step_forecasts) require_numbers(own->model());
                    sequence = own ? &batch.add(own) : (batch.add_null(), nullptr);
                }
                rows.naming(row, [&] {
                    if (own != loaded && !are_equal(own, loaded)) reject_change("model");
                    settings.check(block, i);
                });
                if (own != loaded) loaded = own;
                end = block[model].run_end(i, std::min(block.size, starts.back() - block.first));
                end = block[past_only].run_end(i, end);
                if (sequence == nullptr) continue;
                loaded->reader.add_steps(block[obs].from(i), end - i, type_, is_array_, rows.number(row),
                                         *sequence);
                if (block.first + end == starts.back())
                    sequence->close(starts.back() - starts[starts.size() - 2]);
            }
        });
        batch.solve(call);
        return {rows.size(), SequenceBatch::step_results(share(std::move(batch)), std::move(starts))};
    }

private:
    Task task_;  // With past_only, Task::filter replaces Task::posterior.
    bool has_past_only_;
    Oid type_;
    bool is_array_;
    RowModels models_{model, 1};
};

}  // namespace

SHOAL_WINDOW_FUNCTION(hmm_state, StepWindow, Task::path);
SHOAL_WINDOW_FUNCTION(hmm_state_probs, StepWindow, Task::posterior);
SHOAL_WINDOW_FUNCTION(hmm_step_log_prob, StepWindow, Task::step_scores);
SHOAL_WINDOW_FUNCTION(hmm_step_forecast, StepWindow, Task::step_forecasts);

}  // namespace shoal::pg
