#include "engines/hmm/emissions/poisson.hpp"

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/prepared_sequences.hpp"
#include "engines/hmm/emissions/seeding.hpp"
#include "engines/hmm/model/fields.hpp"

namespace shoal::hmm {

void Poisson::read(const Job& job, Fields& fields, Model& model) {
    Tensor rates = take_field(fields.rates, "rates");
    model.family = Family::poisson;
    model.dimensions = dimensions_of("rates", rates, {model.states});
    check_size(model.family, model.sizes());
    check_values(job, "rates", rates, "finite and not negative", [](double value) { return value >= 0; });
    model.rates = std::move(rates.values);
}

void Poisson::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    const std::size_t n = model.dimensions;
    sequences.shared_scores.resize(sequences.steps());
    const auto subtract_log_factorials = [&](std::size_t step) {
        double score = 0;
        for (const double count : sequences.numbers.subspan(step * n, n))
            score += PoissonColumn::shared_score(count);
        sequences.shared_scores[step] = score;
    };
    cpu.for_each(sequences.steps(), subtract_log_factorials, divide_up(Cpu::default_grain, n));
}

void Poisson::write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                               FunctionRef<void(double)> append) {
    for (const double rate : std::span(model.rates).subspan(state * model.dimensions, model.dimensions))
        law_of(ColumnFamily::poisson).write_parameters({rate}, append);
}

void Poisson::update(const StateUpdate& update) {
    Model& model = update.model;
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        double& rate = model.rates[update.state * model.dimensions + d];
        ColumnParameters own{rate};
        law_of(ColumnFamily::poisson)
            .update({&update.statistic(PoissonColumn::statistic_rows * d), model.states}, own);
        rate = own[0];
    }
}

void Poisson::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    model.rates = repeated_row(cpu, data.mean, model.states);
}

void Poisson::randomise(const Seeding& seeding, Model& model) {
    model.rates = draw_centres(seeding, model.states).centres;
    seeding.cpu.for_each(model.rates.size(), [&](std::size_t i) {
        model.rates[i] =
            law_of(ColumnFamily::poisson).guess({model.rates[i], 0, seeding.data, i % model.dimensions})[0];
    });
}

}  // namespace shoal::hmm
