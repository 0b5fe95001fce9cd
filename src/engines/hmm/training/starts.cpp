#include "engines/hmm/training/starts.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/variances.hpp"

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

Random random_for(const TrainingOptions& options, int attempt) {
    const auto seed = static_cast<std::uint64_t>(options.seed);
    std::seed_seq seeds{seed, seed >> 32U, static_cast<std::uint64_t>(attempt)};
    return Random(seeds);
}

}  // namespace

Model uniform_model(Cpu& cpu, Model model, const DataSummary& data) {
    const std::size_t k = model.states;
    if (model.dimensions == 1) {
        // In one dimension, a matrix is a single variance.
        if (model.family == Family::full_gaussian) model.family = Family::diagonal_gaussian;
        if (model.family == Family::full_mixture) model.family = Family::diagonal_mixture;
        if (model.constraint == Constraint::spherical) model.constraint = Constraint::none;
    }
    check_size(model.family, model.sizes());
    if (model.column_families.size() == 1)
        model.column_families.resize(model.dimensions, ColumnFamily(model.column_families[0]));
    model.start.assign(k, 1 / static_cast<double>(k));
    model.transition = filled(cpu, k * k, 1 / static_cast<double>(k));
    with_family(model.family, [&]<class F>(F) { F::set_uniform(cpu, data, model); });
    return model;
}

Model random_start(Cpu& cpu, const Model& uniform, const Sequences& sample, const DataSummary& data,
                   const TrainingOptions& options, int attempt) {
    Random random = random_for(options, attempt);
    const Seeding seeding{cpu, random, sample, data, attempt};
    Model model = copy_parameters(cpu.job(), uniform);
    if (!options.fixed[transition_part]) randomise_transitions(seeding, model);
    with_family(model.family, [&]<class F>(F) { F::randomise(seeding, model); });
    return model;
}

void seed_components(Cpu& cpu, Model& model, const TrainingRequest& request) {
    constexpr std::size_t most_steps = 16384;  // The limit applies to each state.
    const std::size_t n = model.dimensions;
    std::vector<SequenceStore> steps_of(model.states);
    Vector<std::size_t> sizes(model.states, 0);
    for (const std::int32_t label : request.labels) {
        cpu.job().check_stop();
        ++sizes[label - 1];
    }
    Vector<std::size_t> seen(model.states, 0);
    for (std::size_t step = 0; step < request.labels.size(); ++step) {
        cpu.job().check_stop();
        const std::size_t state = request.labels[step] - 1;
        if (seen[state]++ % divide_up(sizes[state], most_steps) != 0) continue;
        Vector<double>& numbers = steps_of[state].numbers;
        const std::span<const double> x = request.sequences.numbers.subspan(step * n, n);
        numbers.insert(numbers.end(), x.begin(), x.end());
    }
    Random random = random_for(request.options, 0);
    Vector<double> variances;
    model.means.clear();
    for (SequenceStore& own : steps_of) {
        own.close(own.numbers.size() / n);
        const DataSummary data(cpu, own.view(), n);
        const SeededGaussians seeded = seed_gaussians({cpu, random, own.view(), data, 0}, model.components);
        model.means.insert(model.means.end(), seeded.means.begin(), seeded.means.end());
        variances.insert(variances.end(), seeded.variances.begin(), seeded.variances.end());
    }
    set_variances(cpu, model, std::move(variances));
}

void mix_with_uniform(Cpu& cpu, Model& model, const Model& uniform) {
    constexpr double share = 1e-3;
    for (const auto array :
         {&Model::start, &Model::transition, &Model::emission, &Model::weights, &Model::rates}) {
        Vector<double>& own = model.*array;
        const Vector<double>& other = uniform.*array;
        assert(own.size() == other.size());
        cpu.for_each(own.size(), [&](std::size_t i) { own[i] = std::lerp(own[i], other[i], share); });
    }
    Columns::mix(cpu, model, uniform, share);
}

}  // namespace shoal::hmm
