#include "hmm/update.hpp"

#include <algorithm>

#include "core/algorithms.hpp"
#include "hmm/gaussian.hpp"

namespace shoal::hmm {
namespace {

// A count below this is no evidence, and may be only what Real's floors added.
constexpr double no_data = 0x1p-60;
constexpr double variance_floor_share = 1e-9;
// These leave room for sums of squares.
constexpr double largest_number = 1e140;
constexpr double least_spread = 1e-140;

}  // namespace

DataSummary::DataSummary(Cpu& cpu, const Sequences& sequences, std::size_t dimensions)
    : lowest(dimensions, infinity),
      highest(dimensions, -infinity),
      mean(dimensions, 0),
      variance(dimensions, 0) {
    Vector<double> count(dimensions, 0);
    Vector<double> origin(dimensions, missing_number);
    const auto for_numbers = [&](const auto& visit) {
        for (std::size_t first = 0; first < sequences.numbers.size(); first += dimensions) {
            cpu.job().check_stop();
            for (std::size_t d = 0; d < dimensions; ++d) {
                if (const double x = sequences.numbers[first + d]; !is_missing(x)) visit(d, x);
            }
        }
    };
    for_numbers([&](std::size_t d, double x) {
        if (count[d]++ == 0) origin[d] = x;
        lowest[d] = std::min(lowest[d], x);
        highest[d] = std::max(highest[d], x);
        mean[d] += x - origin[d];
    });
    for (std::size_t d = 0; d < dimensions; ++d) {
        if (count[d] == 0) {
            lowest[d] = highest[d] = 0;
            continue;
        }
        const double extreme = -lowest[d] > highest[d] ? lowest[d] : highest[d];
        if (std::abs(extreme) > largest_number) {
            throw Error(sqlstate::numeric_value_out_of_range,
                        concat("the observation ", extreme, " is too large to train on"),
                        "Rescale the data, or make such values NULL.");
        }
        if (const double spread = highest[d] - lowest[d]; spread > 0 && spread < least_spread) {
            throw Error(sqlstate::numeric_value_out_of_range,
                        concat("observations that differ by at most ", spread, " are too close to train on"),
                        "Rescale the data.");
        }
        mean[d] = origin[d] + mean[d] / count[d];
    }
    for_numbers([&](std::size_t d, double x) { variance[d] += (x - mean[d]) * (x - mean[d]); });
    for (std::size_t d = 0; d < dimensions; ++d) {
        variance[d] = lowest[d] < highest[d] ? variance[d] / count[d] : 1;
    }
}

Updater::Updater(Cpu& cpu, const Evidence& evidence, const DataSummary& data, const Model& initial,
                 const TrainingOptions& options)
    : cpu_(cpu), evidence_(evidence), data_(data), options_(options), variance_floors_(data.variance) {
    const std::size_t n = initial.dimensions;
    for (double& floor : variance_floors_) floor *= variance_floor_share;
    // A floor above an initial variance would force a worse model.
    for (std::size_t i = 0; i < initial.means.size(); ++i) {
        const double variance =
            initial.covariances[initial.family == Family::full_gaussian ? i * n + i % n : i];
        variance_floors_[i % n] = std::min(variance_floors_[i % n], variance);
    }
}

Counts Updater::empty_counts(const Model& model) const {
    const std::size_t n = model.dimensions;
    Vector<double> centres(model.means.size());
    for (std::size_t i = 0; i < centres.size(); ++i) {
        centres[i % n * model.states + i / n] =
            std::clamp(model.means[i], data_.lowest[i % n], data_.highest[i % n]);
    }
    const auto zeros = [&](std::size_t rows) { return filled(cpu_, rows * model.states, 0.0); };
    return {.centres = std::move(centres),
            .sums = zeros(1 + emission_rows(model)),
            .gap_weights = zeros(evidence_.gaps.count()),
            .transitions = zeros(model.states)};
}

Model Updater::update(Model model, Counts& counts) const {
    const std::size_t k = model.states;
    evidence_.gaps.tally(cpu_, model, counts.gap_weights, counts.centres, counts.sums.data() + k);
    if (!options_.fixed_start) update_distribution(model.start, counts.sums.data(), 1);
    const auto update_state = [&](std::size_t state) {
        if (!options_.fixed_transition) {
            update_distribution({&model.transition[state * k], k}, &counts.transitions[state * k], 1);
        }
        if (!options_.fixed_emission) update_emission(model, counts, state);
    };
    cpu_.for_each(k, update_state, divide_up(std::size_t{1} << 14, k + counts.sums.size() / k));
    return model;
}

void Updater::update_distribution(std::span<double> probabilities, const double* counts,
                                  std::size_t stride) const {
    const double pseudocount = options_.pseudocount.value_or(0);
    const auto count = [&](std::size_t i) {
        return probabilities[i] > 0 ? counts[i * stride] + pseudocount : 0;
    };
    double seen = 0;
    double total = 0;
    for (std::size_t i = 0; i < probabilities.size(); ++i) {
        seen += counts[i * stride];
        total += count(i);
    }
    if (seen < no_data) return;
    for (std::size_t i = 0; i < probabilities.size(); ++i) probabilities[i] = count(i) / total;
}

void Updater::update_emission(Model& model, const Counts& counts, std::size_t state) const {
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    if (model.family == Family::scores) return;
    const double* sums = &counts.sums[k + state];
    if (model.family == Family::full_gaussian) return update_full_gaussian(model, counts, state);
    if (model.family == Family::categorical) {
        const std::size_t symbols = model.symbols.size();
        return update_distribution({&model.emission[state * symbols], symbols}, sums + k, k);
    }
    for (std::size_t d = 0; d < n; ++d) {
        const double* moments = sums + d * (model.family == Family::poisson ? 2 : 3) * k;
        if (moments[0] < no_data) continue;
        const double first = moments[k] / moments[0];
        if (model.family == Family::poisson) {
            model.rates[state * n + d] = first;
        } else {
            model.means[state * n + d] = counts.centres[d * k + state] + first;
            model.covariances[state * n + d] =
                std::max(moments[2 * k] / moments[0] - first * first, variance_floors_[d]);
        }
    }
}

void Updater::update_full_gaussian(Model& model, const Counts& counts, std::size_t state) const {
    const std::size_t k = model.states;
    const std::size_t n = model.dimensions;
    const double* sums = &counts.sums[k + state];
    if (sums[0] < no_data) return;
    const auto moment = [&](std::size_t row) { return sums[(1 + row) * k] / sums[0]; };
    Vector<double> covariance(n * n);
    for (std::size_t d = 0, row = n; d < n; ++d) {
        model.means[state * n + d] = counts.centres[d * k + state] + moment(d);
        for (std::size_t e = 0; e <= d; ++e) {
            covariance[d * n + e] = covariance[e * n + d] = moment(row++) - moment(d) * moment(e);
        }
    }
    floor_covariance(cpu_.job(), covariance.data(), variance_floors_);
    if (is_positive_definite(cpu_.job(), covariance.data(), n))
        std::ranges::copy(covariance, &model.covariances[state * n * n]);
}

}  // namespace shoal::hmm
