#include "hmm/update.hpp"

#include "core/algorithms.hpp"
#include "hmm/cost.hpp"
#include "hmm/emissions/families.hpp"

namespace shoal::hmm {

Updater::Updater(Cpu& cpu, const PreparedSequences& sequences, const DataSummary& data, const Model& initial,
                 const TrainingOptions& options)
    : cpu_(cpu),
      sequences_(sequences),
      data_(data),
      options_(options),
      variance_floors_(
          with_family(initial.family, [&]<class F>(F) { return F::variance_floors(initial, data); })) {}

Counts Updater::empty_counts(const Model& model) const {
    const auto zeros = [&](std::size_t rows) { return filled(cpu_, rows * model.states, 0.0); };
    return with_family(model.family, [&]<class F>(F) {
        return Counts{.centres = F::moment_centres(model, data_),
                      .sums = zeros(1 + F::statistic_rows(model)),
                      .gap_weights = zeros(sequences_.gaps.count()),
                      .transitions = zeros(model.states)};
    });
}

void Updater::update(Model& model, Counts& counts) const {
    const std::size_t k = model.states;
    assert(counts.transitions.size() == k * k);
    const double pseudocount = options_.pseudocount.value_or(0);
    sequences_.gaps.accumulate(cpu_, model, counts);
    if (!options_.fixed_start) update_distribution(model.start, counts.sums.data(), 1, pseudocount);
    const auto update_state = [&](std::size_t state) {
        if (!options_.fixed_transition) {
            update_distribution({&model.transition[state * k], k}, &counts.transitions[state * k], 1,
                                pseudocount);
        }
        if (options_.fixed_emission) return;
        const StateUpdate update{cpu_.job(), model, state, counts, variance_floors_, pseudocount};
        with_family(model.family, [&]<class F>(F) { F::update(update); });
    };
    cpu_.for_each(k, update_state, grain_for(k + counts.sums.size() / k));
}

}  // namespace shoal::hmm
