
#include <algorithm>
#include <map>
#include <numeric>

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/gaussian/full_gaussian.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/model/covariance.hpp"
#include "engines/hmm/model/semirings.hpp"

namespace shoal::hmm {
namespace {

// Adds each run of `width` probabilities, which are given and returned as logarithms.
Vector<double> log_sums(Cpu& cpu, const Vector<double>& logs, std::size_t width) {
    return tabulate<double>(cpu, logs.size() / width, [&](std::size_t i) {
        return std::accumulate(&logs[i * width], &logs[i * width] + width, Log::zero, Log::plus);
    });
}

}  // namespace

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

// Calls visit(g, partial, first gap, end gap) for each Gaussian g and each pattern. One thread makes all the
// calls for a Gaussian.
template <class Visit>
void Gaps::for_patterns(Cpu& cpu, const Model& model, const Visit& visit) const {
    const std::size_t n = dimensions_;
    const auto visit_gaussian = [&](std::size_t g) {
        for (std::size_t pattern = 0; pattern + 1 < pattern_start_.size(); ++pattern) {
            const std::size_t first = pattern_start_[pattern];
            const PartialGaussian partial(cpu.job(), &model.means[g * n], &model.covariances[g * n * n],
                                          numbers_of(steps_[first]));
            visit(g, partial, first, pattern_start_[pattern + 1]);
        }
    };
    if (count() > 0) cpu.for_each(model.gaussians(), visit_gaussian, 1);
}

// Returns a row for each gap, with a column for each Gaussian. A component's score includes its weight.
Vector<double> Gaps::gaussian_scores(Cpu& cpu, const Model& model) const {
    Vector<double> scores(count() * model.gaussians());
    const auto score = [&](std::size_t g, const PartialGaussian& partial, std::size_t gap, std::size_t end) {
        const double log_weight = std::log(model.weight_of(g));
        for (; gap < end; ++gap) {
            cpu.job().check_stop();
            scores[gap * model.gaussians() + g] =
                log_weight + partial.log_density(numbers_of(steps_[gap]).data());
        }
    };
    for_patterns(cpu, model, score);
    return scores;
}

Vector<double> Gaps::scores(Cpu& cpu, const Model& model) const {
    Vector<double> scores = gaussian_scores(cpu, model);
    return model.components == 1 ? std::move(scores) : log_sums(cpu, scores, model.components);
}

void Gaps::accumulate(Cpu& cpu, const Model& model, Counts& counts) const {
    if (count() == 0) return;
    const std::size_t k = model.states;
    const std::size_t n = dimensions_;
    const std::size_t components = model.components;
    const Vector<double> parts = components > 1 ? gaussian_scores(cpu, model) : Vector<double>();
    const Vector<double> wholes = log_sums(cpu, parts, components);
    const auto weight_of = [&](std::size_t gap, std::size_t g) {
        const std::size_t i = gap * k + g / components;
        const double weight = counts.gap_weights[i];
        return components == 1 || weight == 0
                   ? weight
                   : weight * std::exp(parts[gap * model.gaussians() + g] - wholes[i]);
    };
    const auto add = [&](std::size_t g, const PartialGaussian& partial, std::size_t gap, std::size_t end) {
        // A step with no numbers at all would only pull the model towards its current parameters.
        if (std::ranges::all_of(numbers_of(steps_[gap]), is_missing)) return;
        const std::size_t state = g / components;
        const GaussianCounts own(model, counts, g, FullGaussian::rows(n));
        double* sums = &counts.sums[(1 + g % components * FullGaussian::rows(n)) * k + state];
        // This follows the layout of a Mixture.
        const std::size_t weight_row = 1 + components * FullGaussian::rows(n) + g % components;
        const Vector<double> residual = partial.residual_covariance();
        Vector<double> x(n);
        for (; gap < end; ++gap) {
            cpu.job().check_stop();
            const double weight = weight_of(gap, g);
            partial.complete(numbers_of(steps_[gap]).data(), x.data());
            sums[0] += weight;
            if (!model.weights.empty()) counts.sums[weight_row * k + state] += weight;
            for (std::size_t d = 0, row = 1 + n; d < n; ++d) {
                x[d] -= own.centre(d);
                sums[(1 + d) * k] += weight * x[d];
                for (std::size_t e = 0; e <= d; ++e)
                    sums[row++ * k] += weight * (x[d] * x[e] + residual[d * n + e]);
            }
        }
    };
    for_patterns(cpu, model, add);
}

}  // namespace shoal::hmm
