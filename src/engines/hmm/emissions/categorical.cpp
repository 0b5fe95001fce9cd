#include "engines/hmm/emissions/categorical.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/row_sampler.hpp"
#include "engines/hmm/emissions/seeding.hpp"

namespace shoal::hmm {

void Categorical::read(const Job& job, Fields& fields, Model& model) {
    Tensor emission = take_field(fields.emission, "emission");
    if (emission.shape.size() != 2 || emission.shape[0] != model.states || emission.values.empty()) {
        reject_shape("emission", emission, concat(model.states, " x M, for M symbols"));
    }
    const std::size_t symbols = emission.shape[1];
    check_size(model.family, {model.states, symbols});
    model.emission = checked_distributions(job, "emission", std::move(emission));
    model.symbols =
        fields.symbols ? *std::exchange(fields.symbols, std::nullopt) : Names::counting(symbols, job);
    check_names(job, "symbols", model.symbols, symbols);
    model.unknown_is_missing = parse_unknown(std::exchange(fields.unknown, std::nullopt).value_or("error"));
}

Moments Categorical::moments(const Model& model, std::size_t state, std::size_t /*dimension*/) {
    const std::span<const double> row(&model.emission[state * model.symbols.size()], model.symbols.size());
    double mean = 0;
    double variance = 0;
    for (std::size_t i = 0; i < row.size(); ++i) mean += row[i] * static_cast<double>(i);
    for (std::size_t i = 0; i < row.size(); ++i) variance += row[i] * square(static_cast<double>(i) - mean);
    return {mean, variance};
}

void Categorical::update(const StateUpdate& update) {
    Model& model = update.model;
    const std::size_t symbols = model.symbols.size();
    update_distribution({&model.emission[update.state * symbols], symbols}, &update.statistic(1),
                        model.states, update.pseudocount);
}

void Categorical::set_uniform(Cpu& cpu, const DataSummary& /*data*/, Model& model) {
    const std::size_t symbols = model.symbols.size();
    model.emission = filled(cpu, model.states * symbols, 1 / static_cast<double>(symbols));
}

// Each state starts from the frequencies of the symbols in the sample, perturbed at random.
void Categorical::randomise(const Seeding& seeding, Model& model) {
    const std::size_t symbols = model.symbols.size();
    Vector<double> frequencies(1 + symbols, 1);
    for (const std::int32_t code : seeding.sample.codes) ++frequencies[code];
    for (std::size_t state = 0; state < model.states; ++state) {
        seeding.cpu.job().check_stop();
        const std::span<double> row(&model.emission[state * symbols], symbols);
        std::copy(frequencies.begin() + 1, frequencies.end(), row.begin());
        perturb_distribution(seeding.random, row);
    }
}

Sampler Categorical::sampler(const Job& job, const Model& model) {
    return [rows = RowSampler(job, model.emission, model.symbols.size())](Draws& draws, std::size_t state,
                                                                          const SampledStep& step) {
        step.code = static_cast<std::int32_t>(rows.draw(draws.random, state) + 1);
    };
}

}  // namespace shoal::hmm
