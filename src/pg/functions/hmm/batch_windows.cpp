// hmm_viterbi_batch, hmm_forward_batch and hmm_posterior_batch, whose rows each hold a sequence and a model.
// ShoalBatch computes the plain functions by the same code.
#include "pg/functions/hmm/sequence_batch.hpp"
#include "pg/plan/window_function.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using hmm::Task;

enum Argument : std::uint8_t { obs, model };

class BatchWindow final : public WindowFunction {
public:
    BatchWindow(const WindowSite& site, Task task)
        : task_(task), models_(model, list_length(site.arguments()) - model) {}

    Scope scope() const override { return Scope::rows; }

    // Takes as many rows as fit comfortably in memory, with their results.
    WindowResult solve(Call& call, Rows& rows) override {
        constexpr std::size_t sample_rows = 64;
        const std::size_t room = std::min(host_budget().available() / 8, std::size_t{512} << 20);
        std::size_t bytes_to_come = 0;
        SequenceBatch batch(task_);
        const std::size_t solved = rows.take_fitting(room, [&](const Block& block, std::size_t i) {
            // Growing the arrays step by step would touch three times the memory.
            if (batch.size() == sample_rows) {
                const std::size_t bytes = 1 + batch.observation_bytes() + bytes_to_come;
                batch.reserve(std::min(divide_up(rows.size(), sample_rows), room / 2 / bytes));
            }
            return bytes_to_come += add_row(batch, block, i, rows.number(block.first + i));
        });
        batch.solve(call);
        return {solved, SequenceBatch::results(share(std::move(batch)))};
    }

private:
    // Returns the memory that solving the row will take.
    std::size_t add_row(SequenceBatch& batch, const Block& block, std::size_t i, std::size_t row_number) {
        constexpr std::size_t engine_bytes_per_row = 128;
        const SharedModel& loaded = models_.of(block, i);
        if (!loaded || block[obs][i].isnull) {
            batch.add_null();
            return 0;
        }
        hmm::SequenceStore& sequences = batch.add(loaded);
        const std::size_t steps_before = sequences.bounds.back();
        loaded->reader.add_sequence(array_of(block[obs][i].value), row_number, sequences);
        const std::size_t steps = sequences.bounds.back() - steps_before;
        check_result_size(task_, steps, loaded->model().states);
        return engine_bytes_per_row + steps * output_bytes_per_step(task_, loaded->model().states);
    }

    Task task_;
    RowModels models_;
};

std::unique_ptr<WindowFunction> make_filter_batch(const WindowSite& site) {
    return std::make_unique<BatchWindow>(site, Task::filter);
}

}  // namespace

SHOAL_WINDOW_FUNCTION(hmm_viterbi_batch, BatchWindow, Task::path);
SHOAL_WINDOW_FUNCTION(hmm_forward_batch, BatchWindow, Task::likelihood);
SHOAL_WINDOW_FUNCTION(hmm_posterior_batch, BatchWindow, Task::posterior);

SHOAL_BATCHED_FUNCTION(hmm_viterbi, make_hmm_viterbi_batch);
SHOAL_BATCHED_FUNCTION(hmm_forward, make_hmm_forward_batch);
SHOAL_BATCHED_FUNCTION(hmm_posterior, make_hmm_posterior_batch);
SHOAL_BATCHED_FUNCTION(hmm_filter, make_filter_batch);

}  // namespace shoal::pg
