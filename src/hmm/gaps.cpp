#include "hmm/gaps.hpp"

#include <algorithm>
#include <map>

#include "hmm/covariance.hpp"

namespace shoal::hmm {

Gaps::Gaps(Cpu& cpu, const Sequences& sequences, std::size_t dimensions)
    : numbers_(sequences.numbers), dimensions_(dimensions) {
    std::map<Vector<char>, Vector<std::size_t>> by_pattern;
    Vector<char> pattern(dimensions);
    for (std::size_t step = 0; step < sequences.steps(); ++step) {
        cpu.job().check_stop();
        const std::span<const double> x = numbers_of(step);
        if (std::ranges::none_of(x, is_missing)) continue;
        std::transform(x.begin(), x.end(), pattern.begin(), is_missing);
        by_pattern[pattern].push_back(step);
    }
    if (by_pattern.empty()) return;
    pattern_start_.push_back(0);
    for (const auto& entry : by_pattern) {
        steps_.insert(steps_.end(), entry.second.begin(), entry.second.end());
        pattern_start_.push_back(steps_.size());
    }
    of_step_.assign(sequences.steps(), no_index);
    cpu.for_each(count(), [&](std::size_t gap) { of_step_[steps_[gap]] = static_cast<Index>(gap); });
}

// Calls visit(state, gaussian, first gap, end gap) for each state and pattern. One thread makes all the calls
// for a state.
template <class Visit>
void Gaps::for_patterns(Cpu& cpu, const Model& model, const Visit& visit) const {
    const std::size_t n = dimensions_;
    const auto visit_state = [&](std::size_t state) {
        for (std::size_t pattern = 0; pattern + 1 < pattern_start_.size(); ++pattern) {
            const std::size_t first = pattern_start_[pattern];
            const PartialGaussian gaussian(cpu.job(), &model.means[state * n],
                                           &model.covariances[state * n * n], numbers_of(steps_[first]));
            visit(state, gaussian, first, pattern_start_[pattern + 1]);
        }
    };
    if (count() > 0) cpu.for_each(model.states, visit_state, 1);
}

Vector<double> Gaps::scores(Cpu& cpu, const Model& model) const {
    Vector<double> scores(count() * model.states);
    const auto score = [&](std::size_t state, const PartialGaussian& gaussian, std::size_t gap,
                           std::size_t end) {
        for (; gap < end; ++gap) {
            cpu.job().check_stop();
            scores[gap * model.states + state] = gaussian.log_density(numbers_of(steps_[gap]).data());
        }
    };
    for_patterns(cpu, model, score);
    return scores;
}

void Gaps::accumulate(Cpu& cpu, const Model& model, Counts& counts) const {
    const std::size_t k = model.states;
    const std::size_t n = dimensions_;
    double* sums = counts.sums.data() + k;  // The rows are those of FullGaussian.
    const auto add = [&](std::size_t state, const PartialGaussian& gaussian, std::size_t gap,
                         std::size_t end) {
        // A step with no numbers at all would only pull the model towards its current parameters.
        if (std::ranges::all_of(numbers_of(steps_[gap]), is_missing)) return;
        const Vector<double> residual = gaussian.residual_covariance();
        Vector<double> x(n);
        for (; gap < end; ++gap) {
            cpu.job().check_stop();
            const double weight = counts.gap_weights[gap * k + state];
            gaussian.complete(numbers_of(steps_[gap]).data(), x.data());
            sums[state] += weight;
            for (std::size_t d = 0, row = 1 + n; d < n; ++d) {
                x[d] -= counts.centres[d * k + state];
                sums[(1 + d) * k + state] += weight * x[d];
                for (std::size_t e = 0; e <= d; ++e) {
                    sums[row++ * k + state] += weight * (x[d] * x[e] + residual[d * n + e]);
                }
            }
        }
    };
    for_patterns(cpu, model, add);
}

}  // namespace shoal::hmm
