#include "engines/hmm/training/update.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/stationary.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// Returns the option's value for each dimension. A spherical variance must obey them all.
Vector<double> min_variances(const Model& model, std::span<const double> given) {
    if (given.size() > 1 && given.size() != model.dimensions) {
        throw Error(sqlstate::array_subscript_error,
                    concat("option \"min_variance\" has ", given.size(), " numbers, but a step has ",
                           model.dimensions),
                    "Give one number for each dimension, or one for all.");
    }
    if (given.size() > 1 && model.constraint != Constraint::spherical) return {given.begin(), given.end()};
    return Vector<double>(model.dimensions, given.empty() ? 0 : std::ranges::max(given));
}

}  // namespace

Updater::Updater(const Model& basis, const DataSummary* data, const TrainingOptions& options,
                 double usual_pseudocount)
    : data_(data),
      options_(options),
      pseudocount_(options.pseudocount.value_or(usual_pseudocount)),
      default_floors_(data != nullptr ? floors_from_data(basis, *data) : floors_from_model(basis)),
      min_variances_(min_variances(basis, options.min_variance)),
      floors_(default_floors_) {
    for (std::size_t d = 0; d < floors_.size(); ++d) floors_[d] = std::max(floors_[d], min_variances_[d]);
}

// A centre outside the data is moved to its edge, which is nearer to the new mean.
void Updater::write_centres(const Model& model, double* centres, std::size_t stride) const {
    with_family(model.family, [&]<class F>(F) {
        for (std::size_t row = 0, rows = F::sizes(model).centres; row < rows; ++row) {
            const std::size_t d = row % model.dimensions;
            for (std::size_t state = 0; state < model.states; ++state) {
                const double centre = F::centre(model, state, row);
                centres[row * stride + state] =
                    data_ != nullptr ? std::clamp(centre, data_->lowest[d], data_->highest[d]) : centre;
            }
        }
    });
}

Counts Updater::empty_counts(Cpu& cpu, const Model& model, std::size_t gaps) const {
    const auto zeros = [&](std::size_t rows) { return filled(cpu, rows * model.states, 0.0); };
    const EmissionSizes rows = emission_sizes(model);
    Counts counts{.centres = zeros(rows.centres),
                  .sums = zeros(1 + rows.statistics),
                  .gap_weights = zeros(gaps),
                  .transitions = zeros(model.states)};
    write_centres(model, counts.centres.data(), model.states);
    return counts;
}

void Updater::begin(Cpu& cpu, CandidateFit& candidate) const {
    Model& model = candidate.model;
    if (!options_.fixed[emission_part] && !floors_.empty() && !options_.min_variance.empty())
        raise_variances(cpu, model, min_variances_);
    if (candidate.is_stationary()) model.start = stationary_distribution(cpu, model);
    candidate.fit.log_likelihood = -infinity;
}

void Updater::own_floors(Cpu& cpu, CandidateFit& candidate) const {
    if (!candidate.floors.empty()) return;
    candidate.floors = repeated_row(cpu, floors_, candidate.model.states);
    candidate.repeat_floors = filled(cpu, candidate.floors.size(), 0.0);
}

void Updater::hold_above(Cpu& cpu, CandidateFit& candidate, std::span<const double> floors) const {
    own_floors(cpu, candidate);
    cpu.for_each(candidate.floors.size(), [&](std::size_t i) {
        if (candidate.repeat_floors[i] == 0)
            candidate.floors[i] = std::max(candidate.floors[i], floors[i % floors.size()]);
    });
    raise_variances(cpu, candidate.model, candidate.floors);
}

// A variance that has shrunk onto many equal values is held at the data's resolution from then on. That
// lowers the likelihood once, which must not pass for convergence.
void Updater::floor_repeats(Cpu& cpu, CandidateFit& candidate) const {
    const Model& model = candidate.model;
    const std::size_t n = floors_.size();
    const std::size_t tied_states = divide_up(tied_gaussians(model), model.components);
    bool has_new_floors = false;
    for (std::size_t g = 0; g < model.gaussians(); ++g) {
        cpu.job().check_stop();
        for (std::size_t d = 0; d < n; ++d) {
            if (!is_at_floor(model, g, d, default_floors_[d]) ||
                !has_many_steps(model, candidate.weights, g, d))
                continue;
            own_floors(cpu, candidate);
            const double floor = std::max(resolution_variance(*data_, d), 2 * rounding_floor(model, g, d));
            const std::size_t first = g / model.components / tied_states * tied_states;
            for (std::size_t i = first * n + d;
                 i < (first + tied_states) * n && candidate.repeat_floors[i] == 0; i += n) {
                candidate.repeat_floors[i] = candidate.floors[i] = std::max(candidate.floors[i], floor);
                has_new_floors = true;
            }
        }
    }
    if (!has_new_floors) return;
    raise_variances(cpu, candidate.model, candidate.floors);
    candidate.fit.log_likelihood = -infinity;
}

void Updater::update(Cpu& cpu, CandidateFit& candidate, const Counts& counts) const {
    Model& model = candidate.model;
    const Parts& fixed = options_.fixed;
    const std::size_t k = model.states;
    const std::size_t n = floors_.size();
    assert(counts.transitions.size() == k * k);
    if (candidate.start_rule == StartRule::fitted && !fixed[start_part]) {
        update_distribution(model.start, counts.sums.data(), 1, pseudocount_);
    } else if (candidate.is_stationary() && !fixed[transition_part]) {
        update_stationary_chain(cpu, model, std::span(counts.sums).first(k), counts.transitions,
                                pseudocount_);
    }
    if (!fixed[emission_part]) candidate.weights.resize(model.gaussians() * n);
    const auto update_state = [&](std::size_t state) {
        if (!fixed[transition_part] && !candidate.is_stationary())
            update_distribution({&model.transition[state * k], k}, &counts.transitions[state * k], 1,
                                pseudocount_);
        if (fixed[emission_part]) return;
        const std::span<const double> floors(
            candidate.floors.empty() ? floors_.data() : &candidate.floors[state * n], n);
        with_family(model.family, [&]<class F>(F) {
            F::update({cpu.job(), model, state, counts, floors, pseudocount_});
            for (std::size_t g = state * model.components; g < (state + 1) * model.components; ++g)
                F::count_steps(model, counts, g, std::span(candidate.weights).subspan(g * n, n));
        });
    };
    cpu.for_each(k, update_state, grain_for(k + counts.sums.size() / k));
    if (data_ != nullptr && !candidate.weights.empty()) floor_repeats(cpu, candidate);
}

void Updater::judge(Cpu& cpu, CandidateFit& candidate) const {
    if (candidate.weights.empty()) return;
    candidate.collapse = find_collapse(cpu.job(), candidate.model, candidate.weights,
                                       {default_floors_, min_variances_, candidate.repeat_floors});
    candidate.model.floored_states = candidate.collapse.floored_states;
}

bool Updater::take_round(Cpu& cpu, CandidateFit& candidate, double log_likelihood, std::size_t steps,
                         const Counts& counts) const {
    Fit& fit = candidate.fit;
    const double gain = log_likelihood - std::exchange(fit.log_likelihood, log_likelihood);
    fit.converged = options_.tol > 0 && gain < options_.tol * static_cast<double>(steps);
    if (fit.converged || !candidate.may_be_updated()) {
        judge(cpu, candidate);
        return false;
    }
    update(cpu, candidate, counts);
    ++fit.iterations;
    return true;
}

}  // namespace shoal::hmm
