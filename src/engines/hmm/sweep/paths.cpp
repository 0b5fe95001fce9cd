// Scores a given path, and draws a random one. Neither needs a sweep.
#include <numeric>

#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/sweep/model_tables.hpp"
#include "engines/hmm/sweep/scoring.hpp"

namespace shoal::hmm {

double solve(Cpu& cpu, const PathScoreRequest& request) {
    const Model& model = request.model.model();
    const std::span<const std::int32_t> path = request.path;
    assert(request.sequence.count() == 1 && path.size() == request.sequence.steps());
    const PreparedSequences sequence(cpu, request.sequence, model);
    const Vector<double> gap_scores = sequence.gaps.scores(cpu, model);
    EmissionData data = sequence.emission_data(model);
    data.parameters = request.model.tables().parameters(cpu).data();
    data.gap_scores = gap_scores.data();

    const bool has_symbols = model.has_symbols();
    const auto step_score = [&](std::size_t step) {
        const std::size_t state = path[step] - 1;
        const double entering = step == 0
                                    ? model.log_of_start(state)
                                    : std::log(model.transition[(path[step - 1] - 1) * model.states + state]);
        return has_symbols ? entering + Categorical::log_probability(model, state, sequence.codes[step])
                           : entering + score_state(data, step, state) + data.shared_score(step);
    };
    // Parts of a fixed size are added in order, so the sum does not depend on the number of threads.
    constexpr std::size_t part_steps = 1024;
    Vector<double> parts(divide_up(path.size(), part_steps), 0);
    cpu.for_ranges(path.size(), part_steps, [&](std::size_t begin, std::size_t end) {
        for (std::size_t step = begin; step < end; ++step) parts[begin / part_steps] += step_score(step);
    });
    return std::accumulate(parts.begin(), parts.end(), 0.0);
}

void solve(Cpu& cpu, const SampleRequest& request) {
    const Job& job = cpu.job();
    const Model& model = request.model;
    const std::size_t width = request.numbers.empty() ? 0 : model.dimensions;
    assert(request.numbers.size() == request.path.size() * width);
    Draws draws{Random(static_cast<std::uint64_t>(request.seed))};
    const RowSampler start(job, model.start, model.states);
    const RowSampler transition(job, model.transition, model.states);
    const Sampler emit = with_family(model.family, [&]<class F>(F) { return F::sampler(job, model); });
    for (std::size_t step = 0, state = 0; step < request.path.size(); ++step) {
        job.check_stop();
        state = step == 0 ? start.draw(draws.random, 0) : transition.draw(draws.random, state);
        request.path[step] = static_cast<std::int32_t>(state + 1);
        std::int32_t code = missing_code;
        emit(draws, state, {code, request.numbers.subspan(step * width, width)});
        if (!request.codes.empty()) request.codes[step] = code;
    }
}

}  // namespace shoal::hmm
