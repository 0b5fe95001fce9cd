// Each state emits from one of its C Gaussians, which it draws with the probabilities in its row of
// `weights`. The components are those of a Gaussian family G, whose code does their part of the work.
#pragma once

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/gaussian/gaussian.hpp"
#include "engines/hmm/emissions/row_sampler.hpp"
#include "engines/hmm/model/portable_math.hpp"

namespace shoal::hmm {

template <class G>
struct Mixture : G {
    static EmissionSizes sizes(const Model& model) {
        constexpr double exponential_work = 10;
        const std::size_t c = model.components;
        const EmissionSizes one = G::sizes(model);
        return {c * (1 + one.parameters), c * (1 + one.statistics), c * one.centres,
                static_cast<double>(c) * (exponential_work + one.score_work)};
    }

    // Each component has the log of its weight, and then the rows of G.
    static void write_parameters(const Job& job, const Model& model, std::size_t state,
                                 FunctionRef<void(double)> append) {
        for (std::size_t g = state * model.components; g < (state + 1) * model.components; ++g) {
            append(std::log(model.weights[g]));
            G::write_parameters(job, model, g, append);
        }
    }

    template <std::size_t N>
    SHOAL_HD static void score(const EmissionData& data, std::size_t step, std::size_t first,
                               double (&scores)[N]) {
        if (data.gap(step) != no_index) return G::score(data, step, first, scores);
        if (!is_missing_step(data, step)) add_components(data, step, first, scores);
    }

    // Each component has the rows of G. A row of weights for each follows them all.
    SHOAL_HD static void accumulate(const EmissionData& data, std::size_t step,
                                    const WeightedStep& weighted) {
        if (data.gap(step) != no_index) return G::accumulate(data, step, weighted);
        if (is_missing_step(data, step)) return;
        for (std::size_t first = weighted.begin; first < weighted.end; first += states_at_once) {
            double totals[states_at_once] = {};
            add_components(data, step, first, totals);
            double shares[states_at_once];
            WeightedStep part = weighted;
            part.weights = shares;
            part.begin = first;
            part.end = first + states_at_once < weighted.end ? first + states_at_once : weighted.end;
            for (std::size_t c = 0; c < data.components; ++c) {
                score_component(data, step, c, first, shares);
                for_lanes<states_at_once>(
                    [&](std::size_t n) { shares[n] = portable_exp(shares[n] - totals[n]); });
                for (std::size_t j = first; j < part.end; ++j)
                    shares[j - first] *= weighted.weights[j - weighted.begin];
                G::accumulate(data, step, part);
                // The sums have moved on by c components, and the row of weights lies behind the others.
                part.add_weight((data.components - c) * G::rows(data.dimensions) + c);
                part.sums += G::rows(data.dimensions) * data.states;
                part.centres += data.dimensions * data.states;
            }
        }
    }
    static void update(const StateUpdate& update) {
        Model& model = update.model;
        G::update(update);
        update_distribution({&model.weights[update.state * model.components], model.components},
                            &update.statistic(model.components * G::rows(model.dimensions)), model.states,
                            update.pseudocount);
    }

    static Sampler sampler(const Job& job, const Model& model) {
        return
            [count = model.components, weights = RowSampler(job, model.weights, model.components),
             gaussians = G::sampler(job, model)](Draws& draws, std::size_t state, const SampledStep& step) {
                gaussians(draws, state * count + weights.draw(draws.random, state), step);
            };
    }

private:
    // A GPU thread has one state, and the CPU fills a vector.
#ifdef __CUDA_ARCH__
    static constexpr std::size_t states_at_once = 1;
#else
    static constexpr std::size_t states_at_once = 4;
#endif

    SHOAL_HD static bool is_missing_step(const EmissionData& data, std::size_t step) {
        for (std::size_t d = 0; d < data.dimensions; ++d) {
            if (!is_missing(data.numbers_of(step)[d])) return false;
        }
        return true;
    }

    // Writes the log of a component's weight times its density.
    template <std::size_t N>
    SHOAL_HD static void score_component(const EmissionData& data, std::size_t step, std::size_t component,
                                         std::size_t first, double (&scores)[N]) {
        const double* log_weights =
            data.parameters + component * (1 + G::rows(data.dimensions)) * data.states;
        EmissionData own = data;
        own.parameters = log_weights + data.states;
        for_lanes<N>([&](std::size_t n) { scores[n] = 0; });
        G::score(own, step, first, scores);
        for_lanes<N>([&](std::size_t n) { scores[n] += log_weights[first + n]; });
    }

    // Writes the log of the sum over the components. The sum is kept as a multiple of its largest term so
    // far.
    template <std::size_t N>
    SHOAL_HD static void add_components(const EmissionData& data, std::size_t step, std::size_t first,
                                        double (&peaks)[N]) {
        double sums[N];
        score_component(data, step, 0, first, peaks);
        for_lanes<N>([&](std::size_t n) { sums[n] = 1; });
        for (std::size_t c = 1; c < data.components; ++c) {
            double terms[N];
            score_component(data, step, c, first, terms);
            for_lanes<N>([&](std::size_t n) {
                const double ratio = portable_exp(-std::abs(terms[n] - peaks[n]));
                const bool is_larger = terms[n] > peaks[n];
                sums[n] = (is_larger ? sums[n] : 1) * ratio + (is_larger ? 1 : sums[n]);
                peaks[n] = is_larger ? terms[n] : peaks[n];
            });
        }
        for_lanes<N>([&](std::size_t n) { peaks[n] += portable_log(sums[n]); });
    }
};

}  // namespace shoal::hmm
