#include "hmm/inference.hpp"

#include <algorithm>
#include <numeric>

#include "hmm/cost.hpp"
#include "hmm/emission.hpp"
#include "hmm/run.hpp"

namespace shoal::hmm {

InferenceResult infer(Cpu& host, OpenPasses open_passes, const InferenceRequest& request) {
    Job& job = host.job();
    const Model& model = request.model.model();
    job.enter("preparing the model and sequences");
    const Evidence evidence(host, request.sequences, model);
    const std::unique_ptr<Passes> passes = open_passes(evidence, request.outputs);
    passes->use(request.model.tables());

    Verdicts verdicts(request.sequences.count());
    const auto run_in = [&](Algebra algebra, FunctionRef<bool(std::size_t)> is_wanted) {
        Run run(job, *passes, request.sequences, model.states, algebra, verdicts, is_wanted);
        if (request.task == Task::likelihood) run.likelihood();
        if (request.task == Task::path) run.decode();
        if (request.task == Task::filter) run.filter();
        if (request.task == Task::posterior) run.smooth([]() -> Counts* { return nullptr; });
    };
    job.enter("sweeping sequences");
    run_in(request.task == Task::path ? Algebra::max : Algebra::real, [](std::size_t /*i*/) { return true; });
    if (std::ranges::any_of(verdicts.findings, needs_logarithms)) {
        job.enter("sweeping improbable sequences in logarithms");
        run_in(Algebra::log, [&](std::size_t i) { return needs_logarithms(verdicts.findings[i]); });
    }
    job.enter("collecting results");
    passes->deliver();
    return {std::move(verdicts.log_likelihoods)};
}

Cost estimate(const InferenceRequest& request) {
    const Model& model = request.model.model();
    const std::size_t products = product_cost(model.states, request.model.tables().edges());
    const double sweeps = request.task == Task::posterior ? 2 : request.task == Task::path ? 1.5 : 1;
    const std::size_t output_bytes =
        request.outputs.path.size_bytes() + request.outputs.probabilities.size_bytes();
    return sweep_cost(model, products, request.sequences, sweeps, output_bytes);
}

Cost estimate(const PathScoreRequest& request) {
    return {.cpu_seconds = 2e-8 * static_cast<double>(request.path.size() + request.sequence.numbers.size())};
}

double solve(Cpu& cpu, const PathScoreRequest& request) {
    ModelTables& prepared = request.model.tables();
    const Sequences& sequence = request.sequence;
    const std::span<const std::int32_t> path = request.path;
    const Model& model = prepared.model();
    const Evidence evidence(cpu, sequence, model);
    const Vector<double> gap_scores = evidence.gaps.scores(cpu, model);
    Emitter emitter = evidence.emitter(model);
    emitter.parameters = prepared.parameters(cpu).data();
    emitter.gap_scores = gap_scores.data();
    const auto step_score = [&](std::size_t step) {
        const std::size_t state = path[step] - 1;
        const double entering =
            step == 0 ? model.start[state] : model.transition[(path[step - 1] - 1) * model.states + state];
        if (model.family != Family::categorical) {
            return std::log(entering) + emitter.score(step, state) + emitter.shared_score(step);
        }
        const std::int32_t code = sequence.codes[step];
        return std::log(entering) +
               (code == missing_code ? 0 : std::log(model.emission[state * model.symbols.size() + code - 1]));
    };
    constexpr std::size_t grain = 1024;
    Vector<double> parts(divide_up(path.size(), grain), 0);
    cpu.for_ranges(path.size(), grain, [&](std::size_t begin, std::size_t end) {
        for (std::size_t step = begin; step < end; ++step) parts[begin / grain] += step_score(step);
    });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
}

}  // namespace shoal::hmm
