#include "hmm/inference.hpp"

#include "hmm/chunked_sweeps.hpp"

namespace shoal::hmm {
namespace {

void run_task(Task task, ChunkedSweeps sweeps) {
    switch (task) {
        case Task::likelihood:
            return sweeps.likelihood();
        case Task::path:
            return sweeps.decode();
        case Task::filter:
            return sweeps.filter();
        case Task::posterior:
            return sweeps.smooth([]() -> Counts* { return nullptr; });
    }
}

}  // namespace

// All sequences are swept with scaled probabilities, which is fast. Those that come near underflow are then
// swept again in logarithms. Viterbi works in logarithms from the start.
InferenceResult infer(Cpu& host, OpenPasses open_passes, const InferenceRequest& request) {
    Job& job = host.job();
    const Model& model = request.model.model();
    const Task task = request.task;
    assert(task != Task::path || request.outputs.path.size() == request.sequences.steps());
    assert((task != Task::filter && task != Task::posterior) ||
           request.outputs.probabilities.size() == request.sequences.steps() * model.states);

    job.enter("preparing the model and sequences");
    const PreparedSequences sequences(host, request.sequences, model);
    const std::unique_ptr<Passes> passes = open_passes(sequences, request.outputs);
    passes->use(request.model.tables());

    SequenceResults results(sequences.count());
    const auto run_in = [&](Semiring semiring, FunctionRef<bool(std::size_t)> is_wanted) {
        run_task(task, {job, *passes, sequences, model.states, semiring, results, is_wanted});
    };
    job.enter("sweeping sequences");
    run_in(task == Task::path ? Semiring::max : Semiring::real, [](std::size_t /*i*/) { return true; });
    if (results.any_needs_logarithms()) {
        job.enter("sweeping improbable sequences in logarithms");
        run_in(Semiring::log, [&](std::size_t i) { return results.needs_logarithms(i); });
    }
    job.enter("collecting results");
    passes->download_outputs();
    return {std::move(results.log_likelihoods)};
}

}  // namespace shoal::hmm
