#include "engines/hmm/training/update.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/model/stationary.hpp"
#include "engines/hmm/model/variances.hpp"
#include "engines/hmm/training/state_order.hpp"

namespace shoal::hmm {

Updater::Updater(const Model& basis, const DataSummary* data, const TrainingOptions& options,
                 double usual_pseudocount)
    : data_(data),
      options_(options),
      pseudocount_(options.pseudocount.value_or(usual_pseudocount)),
      default_floors_(data != nullptr ? floors_from_data(basis, *data) : floors_from_model(basis)),
      floors_(default_floors_) {
    for (double& floor : floors_) floor = std::max(floor, options.min_variance);
}

// A centre outside the data is moved to its edge, which is nearer to the new mean.
void Updater::write_centres(const Model& model, double* centres, std::size_t stride) const {
    with_family(model.family, [&]<class F>(F) {
        for (std::size_t row = 0; row < F::centre_rows(model); ++row) {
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
    const EmissionSizes rows(model);
    Counts counts{.centres = zeros(rows.centres),
                  .sums = zeros(1 + rows.statistics),
                  .gap_weights = zeros(gaps),
                  .transitions = zeros(model.states)};
    write_centres(model, counts.centres.data(), model.states);
    return counts;
}

void Updater::update(Cpu& cpu, CandidateFit& candidate, const Counts& counts) const {
    Model& model = candidate.model;
    const std::size_t k = model.states;
    const std::size_t n = floors_.size();
    assert(counts.transitions.size() == k * k);
    if (!options_.fixed_start) update_distribution(model.start, counts.sums.data(), 1, pseudocount_);
    if (!options_.fixed_emission) candidate.weights.resize(model.gaussians() * n);
    const auto update_state = [&](std::size_t state) {
        if (!options_.fixed_transition) {
            update_distribution({&model.transition[state * k], k}, &counts.transitions[state * k], 1,
                                pseudocount_);
        }
        if (options_.fixed_emission) return;
        with_family(model.family, [&]<class F>(F) {
            F::update({cpu.job(), model, state, counts, candidate.floors.empty() ? floors_ : candidate.floors,
                       pseudocount_});
            for (std::size_t g = state * model.components; g < (state + 1) * model.components; ++g) {
                for (std::size_t d = 0; d < n; ++d)
                    candidate.weights[g * n + d] = F::gaussian_weight(model, counts, g, d);
            }
        });
    };
    cpu.for_each(k, update_state, grain_for(k + counts.sums.size() / k));
}

Collapse Updater::collapse_of(const Job& job, const CandidateFit& candidate) const {
    if (candidate.weights.empty()) return {};
    return find_collapse(job, candidate.model, candidate.weights, default_floors_, options_.min_variance);
}

bool Updater::take_round(Cpu& cpu, CandidateFit& candidate, double log_likelihood, std::size_t steps,
                         const Counts& counts) const {
    Fit& fit = candidate.fit;
    const double gain = log_likelihood - std::exchange(fit.log_likelihood, log_likelihood);
    fit.converged = options_.tol > 0 && gain < options_.tol * static_cast<double>(steps);
    if (fit.converged || !candidate.may_be_updated()) {
        candidate.collapse = collapse_of(cpu.job(), candidate);
        return false;
    }
    update(cpu, candidate, counts);
    ++fit.iterations;
    return true;
}

void apply_final_options(Cpu& cpu, Model& model, std::optional<StateOrder> order, bool stationary_start) {
    if (order && model.state_names.empty()) sort_states(cpu, model, *order);
    if (stationary_start) model.start = stationary_distribution(cpu, model);
}

}  // namespace shoal::hmm
