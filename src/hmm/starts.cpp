#include "hmm/starts.hpp"

#include "core/algorithms.hpp"
#include "hmm/emissions/families.hpp"
#include "hmm/seeding.hpp"

namespace shoal::hmm {
namespace {

// Every third attempt has states that persist, as regimes do. In the others they alternate freely, as letters
// do.
void randomise_transitions(const Seeding& seeding, Model& model) {
    const double persistence = seeding.attempt % 3 == 0 ? 0.85 : 0;
    for (std::size_t state = 0; state < model.states; ++state) {
        seeding.cpu.job().check_stop();
        const std::span<double> row(&model.transition[state * model.states], model.states);
        perturb_distribution(seeding.random, row);
        for (double& p : row) p *= 1 - persistence;
        row[state] += persistence;
    }
}

}  // namespace

Model uniform_model(Cpu& cpu, Model outline, const DataSummary& data) {
    Model model = std::move(outline);
    const std::size_t k = model.states;
    check_size(model.family, k, model.width());
    model.start.assign(k, 1 / static_cast<double>(k));
    model.transition = filled(cpu, k * k, 1 / static_cast<double>(k));
    with_family(model.family, [&]<class F>(F) { F::set_uniform(cpu, data, model); });
    return model;
}

Model random_start(Cpu& cpu, Model uniform, const Sequences& sample, const DataSummary& data,
                   const TrainingOptions& options, int attempt) {
    const auto seed = static_cast<std::uint64_t>(options.seed);
    std::seed_seq seeds{seed, seed >> 32U, static_cast<std::uint64_t>(attempt)};
    Random random(seeds);
    const Seeding seeding{cpu, random, sample, data, attempt};
    Model model = std::move(uniform);
    if (!options.fixed_transition) randomise_transitions(seeding, model);
    with_family(model.family, [&]<class F>(F) { F::randomise(seeding, model); });
    return model;
}

void mix_with_uniform(Cpu& cpu, Model& model, const Model& uniform) {
    constexpr double share = 1e-3;
    for (const TensorField& field : tensor_fields) {
        if (field.values == &Model::means) continue;  // A mean of zero rules nothing out.
        Vector<double>& own = model.*field.values;
        const Vector<double>& other = uniform.*field.values;
        assert(own.size() == other.size());
        cpu.for_each(own.size(), [&](std::size_t i) { own[i] = std::lerp(own[i], other[i], share); });
    }
}

}  // namespace shoal::hmm
