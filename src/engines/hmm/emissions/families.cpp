#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"

namespace shoal::hmm {

EmissionSizes emission_sizes(const Model& model) {
    return with_family(model.family, [&]<class F>(F) { return F::sizes(model); });
}

StateMoments::StateMoments(Cpu& cpu, const Model& model)
    : width(std::max<std::size_t>(model.dimensions, 1)),
      means(model.states * width),
      variances(means.size()) {
    const auto describe = [&](std::size_t i) {
        const Moments own =
            with_family(model.family, [&]<class F>(F) { return F::moments(model, i / width, i % width); });
        means[i] = own.mean;
        variances[i] = own.variance;
    };
    cpu.for_each(means.size(), describe, grain_for(model.components * model.width() / width));
}

PreparedSequences::PreparedSequences(Cpu& cpu, const Sequences& sequences, const Model& model)
    : Sequences(sequences), numbers_per_step(model.dimensions + model.lags) {
    assert(codes.size() == (model.has_symbols() ? steps() : 0));
    assert(numbers.size() == steps() * model.dimensions);
    with_family(model.family, [&]<class F>(F) { F::prepare(cpu, model, *this); });
}

bool PreparedSequences::is_missing_step(std::size_t step) const {
    if (!codes.empty()) return codes[step] == missing_code;
    return std::ranges::all_of(numbers.subspan(step * numbers_per_step, numbers_per_step), is_missing);
}

EmissionData PreparedSequences::emission_data(const Model& model) const {
    return {.family = model.family,
            .components = static_cast<std::uint32_t>(model.components),
            .states = model.states,
            .dimensions = numbers_per_step,
            .parameters = nullptr,
            .codes = codes.data(),
            .numbers = numbers.data(),
            .shared_scores = shared_scores.empty() ? nullptr : shared_scores.data(),
            .gap_of_step = gaps.count() == 0 ? nullptr : gaps.of_step().data(),
            .gap_scores = nullptr};
}

}  // namespace shoal::hmm
