#include "hmm/prepared_sequences.hpp"

#include "hmm/emissions/families.hpp"

namespace shoal::hmm {

PreparedSequences::PreparedSequences(Cpu& cpu, const Sequences& sequences, const Model& model)
    : Sequences(sequences) {
    assert(codes.size() == (model.has_symbols() ? steps() : 0));
    assert(numbers.size() == steps() * model.dimensions);
    with_family(model.family, [&]<class F>(F) { F::prepare(cpu, model, *this); });
}

EmissionData PreparedSequences::emission_data(const Model& model) const {
    return {.family = model.family,
            .states = model.states,
            .dimensions = model.dimensions,
            .parameters = nullptr,
            .codes = codes.data(),
            .numbers = numbers.data(),
            .shared_scores = shared_scores.empty() ? nullptr : shared_scores.data(),
            .gap_of_step = gaps.count() == 0 ? nullptr : gaps.of_step().data(),
            .gap_scores = nullptr};
}

}  // namespace shoal::hmm
