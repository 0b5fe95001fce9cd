// hmm_state, hmm_state_probs and hmm_step_log_prob, which take each partition as a sequence whose steps are
// the rows.
#include "pg/functions/hmm/frame_notice.hpp"
#include "pg/functions/hmm/sequence_batch.hpp"
#include "pg/input/partition_setting.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using hmm::Task;

enum Argument : std::uint8_t { obs, model, past_only };

bool read_past_only(NullableDatum argument) {
    return DatumGetBool(required(argument, "past_only"));
}

// Equal models may be stored apart.
bool are_equal(const SharedModel& a, const SharedModel& b) {
    return a == b || (a && b && text_view(model_datum(a->model())) == text_view(model_datum(b->model())));
}

class StepWindow final : public WindowFunction {
public:
    StepWindow(const WindowSite& site, Task task)
        : task_(task),
          frame_options_(site.frame_options),
          type_(site.argument_type(obs)),
          is_array_(server([&] { return type_is_array(type_); })) {}

    Scope scope() const override { return Scope::partitions; }

    WindowResult solve(Call& call, Rows& rows) override {
        std::optional<PartitionSetting<bool>> filters;
        if (task_ == Task::posterior) filters.emplace(call, rows, past_only, "past_only", read_past_only);
        const Task task = filters && **filters ? Task::filter : task_;

        SequenceBatch batch(task);
        Vector<Index> starts{0};
        SharedModel loaded;
        hmm::SequenceStore* sequence = nullptr;
        bool has_model = false;
        rows.for_each_block(call, [&](const Block& block) {
            const ScratchContext scratch;
            // The rows from i up to `end` lie in one partition and have the same settings.
            for (std::size_t i = 0, end = 0; i < block.size; i = end, scratch.reset()) {
                check_for_interrupts();
                const std::size_t row = block.first + i;
                const SharedModel& own = models_.of(block[model], i);
                if (row == starts.back()) {
                    starts.push_back(rows.partition_end(starts.size() - 1));
                    loaded = own;
                    has_model |= own != nullptr;
                    sequence = own ? &batch.add(own) : (batch.add_null(), nullptr);
                }
                rows.naming(row, [&] {
                    if (own != loaded && !are_equal(own, loaded)) reject_change("model");
                    if (filters) filters->check(block, i);
                });
                if (own != loaded) loaded = own;
                end = block[model].run_end(i, std::min(block.size, starts.back() - block.first));
                if (filters) end = block[past_only].run_end(i, end);
                if (sequence == nullptr) continue;
                loaded->reader.add_steps(block[obs].from(i), end - i, type_, is_array_, rows.number(row),
                                         *sequence);
                if (block.first + end == starts.back())
                    sequence->close(starts.back() - starts[starts.size() - 2]);
            }
        });
        batch.solve(call);
        if (has_model) notice_ignored_frame(call, task, frame_options_);
        return {rows.size(), SequenceBatch::step_results(share(std::move(batch)), std::move(starts))};
    }

private:
    Task task_;  // The argument past_only turns a posterior into a filter.
    int frame_options_;
    Oid type_;
    bool is_array_;
    RowModels models_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(hmm_state, StepWindow, Task::path);
SHOAL_WINDOW_FUNCTION(hmm_state_probs, StepWindow, Task::posterior);
SHOAL_WINDOW_FUNCTION(hmm_step_log_prob, StepWindow, Task::step_scores);

}  // namespace shoal::pg
