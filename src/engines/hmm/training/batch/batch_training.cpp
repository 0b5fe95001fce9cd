#include "engines/hmm/training/batch/batch_training.hpp"

#include <bit>

#include "engines/hmm/sweep/chunked_sweeps.hpp"
#include "engines/hmm/training/search.hpp"

namespace shoal::hmm {
namespace {

// Returns true for an error that lies in one row's observations. Any other ends the whole batch.
bool is_about_observations(const Error& error) {
    return error.state == sqlstate::data_exception || error.state == sqlstate::numeric_value_out_of_range;
}

void train_row(BatchTrainingResult::value_type& result, FunctionRef<TrainingResult()> train) {
    try {
        result = train();
    } catch (const Error& error) {
        if (!is_about_observations(error)) throw;
        result = error;
    }
}

// Fits that advance together have one width, and lengths within a factor of four. A round lasts as long as
// its longest.
std::size_t size_class(const TrainingRequest& row) {
    constexpr std::size_t least_steps = 256;
    const std::size_t bits = std::bit_width(std::max(row.sequences.steps(), least_steps) - 1);
    return divide_up(bits, 2) * 2 + (row.model.states > narrow_fit ? 1 : 0);
}

// Trains small fits, as many at a time as memory allows. Returns the rows that must be trained alone after
// all.
Vector<Index> train_in_lockstep(BatchDevice& device, const BatchTrainingRequest& request, Vector<Index> rows,
                                BatchTrainingResult& results) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;
    const auto class_of = [&](Index row) { return size_class(request.rows[row]); };
    std::ranges::stable_sort(rows, {}, class_of);
    Vector<Index> left_over;
    for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
        const std::size_t room = std::min({most_bytes, Cpu::available_bytes() / 2, device.available_bytes()});
        std::size_t bytes = lockstep_bytes(request.rows[rows[first]]);
        for (end = first + 1; end < rows.size() && class_of(rows[end]) == class_of(rows[first]); ++end) {
            bytes += lockstep_bytes(request.rows[rows[end]]);
            if (bytes > room) break;
        }
        const Vector<Index> failed =
            run_in_lockstep(device, request, std::span(rows).subspan(first, end - first), results);
        left_over.insert(left_over.end(), failed.begin(), failed.end());
    }
    return left_over;
}

}  // namespace

bool is_small_fit(const TrainingRequest& row) {
    constexpr std::size_t most_steps = std::size_t{1} << 16;
    constexpr std::size_t most_emission_rows = 1024;
    const EmissionSizes rows = emission_sizes(row.model);
    return row.model.states <= wide_fit && row.sequences.steps() <= most_steps &&
           std::max(rows.parameters, rows.statistics) <= most_emission_rows;
}

bool needs_whole_device(const TrainingRequest& row) {
    constexpr std::size_t least_numbers = std::size_t{1} << 18;
    return row.sequences.steps() * std::max(row.model.states, narrow_fit) > least_numbers;
}

BatchTrainingResult train_batch(BatchDevice& device, const BatchTrainingRequest& request) {
    Cpu& host = device.host;
    BatchTrainingResult results(request.rows.size());
    Vector<Index> small;
    Vector<Index> on_threads;
    Vector<Index> in_turn;
    for (Index i = 0; i < request.rows.size(); ++i) {
        const TrainingRequest& row = request.rows[i];
        assert(row.labels.empty());
        if (!is_small_fit(row)) require_host_memory(least_training_bytes(row));
        (is_small_fit(row) ? small : needs_whole_device(row) ? in_turn : on_threads).push_back(i);
    }
    const Vector<Index> left_over = train_in_lockstep(device, request, std::move(small), results);
    on_threads.insert(on_threads.end(), left_over.begin(), left_over.end());

    host.job().enter("training a model on each thread");
    Vector<std::uint8_t> lacked_memory(on_threads.size(), 0);
    const auto train_on_thread = [&](std::size_t i) {
        Job job(host.stop_token());
        Cpu thread(job, 1);
        try {
            train_row(results[on_threads[i]],
                      [&] { return solve(SweepDevice(thread), request.rows[on_threads[i]]); });
        } catch (const Error& error) {
            // The other threads may have taken the memory, so the row gets another try without them.
            if (error.state != sqlstate::out_of_memory) throw;
            lacked_memory[i] = 1;
        }
    };
    host.for_each(on_threads.size(), train_on_thread, 1);
    for (std::size_t i = 0; i < on_threads.size(); ++i) {
        if (lacked_memory[i] != 0) in_turn.push_back(on_threads[i]);
    }
    for (const Index i : in_turn) train_row(results[i], [&] { return device.train_alone(request.rows[i]); });
    return results;
}

// Sweeps build tables and slabs for every update. That pays only if threads can share the chunks.
TrainingResult solve(Cpu& cpu, const TrainingRequest& request) {
    const Sequences& sequences = request.sequences;
    if (request.labels.empty() && is_small_fit(request) &&
        sequences.count() * sequences.steps() <= longest_chunk) {
        BatchDevice device(cpu);
        BatchTrainingResult results(1);
        if (run_in_lockstep(device, {{&request, 1}}, std::array{Index{0}}, results).empty())
            return std::get<TrainingResult>(std::move(results[0]));
    }
    return solve(SweepDevice(cpu), request);
}

}  // namespace shoal::hmm
