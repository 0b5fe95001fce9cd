// Computes the joint probability of a sequence and a given path, which needs no sweep.
#include <numeric>

#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model_tables.hpp"
#include "engines/hmm/prepared_sequences.hpp"
#include "engines/hmm/scoring.hpp"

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
        const double entering = std::log(
            step == 0 ? model.start[state] : model.transition[(path[step - 1] - 1) * model.states + state]);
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

}  // namespace shoal::hmm
