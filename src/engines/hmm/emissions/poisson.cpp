#include "engines/hmm/emissions/poisson.hpp"

#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/seeding.hpp"

namespace shoal::hmm {

void Poisson::read(const Job& job, Fields& fields, Model& model) {
    Tensor rates = take_field(fields.rates, "rates");
    model.dimensions = dimensions_of("rates", rates, {model.states});
    check_size(model.family, model.sizes());
    check_values(job, "rates", rates, "finite and not negative", [](double value) { return value >= 0; });
    model.rates = std::move(rates.values);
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
