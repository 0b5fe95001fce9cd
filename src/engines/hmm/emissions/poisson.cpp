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

void Poisson::moments(const Model& model, std::size_t state, const Moments& moments) {
    for (std::size_t d = 0; d < model.dimensions; ++d)
        moments.means[d] = moments.variances[d] = model.rates[state * model.dimensions + d];
}

void Poisson::prepare(Cpu& cpu, const Model& model, PreparedSequences& sequences) {
    const std::size_t n = model.dimensions;
    sequences.shared_scores.resize(sequences.steps());
    const auto subtract_log_factorials = [&](std::size_t step) {
        double score = 0;
        for (const double count : sequences.numbers.subspan(step * n, n)) {
            int sign = 0;  // Plain lgamma writes the sign to a global, which threads would share.
            if (!is_missing(count)) score -= lgamma_r(count + 1, &sign);
        }
        sequences.shared_scores[step] = score;
    };
    cpu.for_each(sequences.steps(), subtract_log_factorials, divide_up(Cpu::default_grain, n));
}

void Poisson::write_parameters(const Job& /*job*/, const Model& model, std::size_t state,
                               FunctionRef<void(double)> append) {
    for (const double rate : std::span(model.rates).subspan(state * model.dimensions, model.dimensions)) {
        append(rate);
        append(std::log(rate));
    }
}

void Poisson::update(const StateUpdate& update) {
    Model& model = update.model;
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        const double weight = update.statistic(2 * d);
        if (weight < negligible_count) continue;
        model.rates[update.state * model.dimensions + d] = update.statistic(2 * d + 1) / weight;
    }
}

void Poisson::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    model.rates = repeated_row(cpu, data.mean, model.states);
}

// Each rate keeps a share of a typical count, so that it starts above zero.
void Poisson::randomise(const Seeding& seeding, Model& model) {
    constexpr double typical_share = 0.05;
    model.rates = draw_centres(seeding, model.states).centres;
    seeding.cpu.for_each(model.rates.size(), [&](std::size_t i) {
        const std::size_t d = i % model.dimensions;
        const double typical = std::min(seeding.data.mean[d], seeding.data.median[d] + 1);
        model.rates[i] = std::lerp(model.rates[i], typical, typical_share);
    });
}

void Poisson::Sampler::draw(Random& random, std::size_t state, const SampledStep& step) {
    for (std::size_t d = 0; d < model_.dimensions; ++d)
        step.numbers[d] = draw_count(random, model_.rates[state * model_.dimensions + d]);
}

double Poisson::Sampler::draw_count(Random& random, double rate) {
    // Above this rate the normal approximation is close, and unlike an integer it cannot overflow.
    constexpr double largest_exact_rate = 1e10;
    if (rate == 0) return 0;
    if (rate > largest_exact_rate) return std::round(rate + std::sqrt(rate) * normal_(random));
    return static_cast<double>(std::poisson_distribution<std::int64_t>(rate)(random));
}

}  // namespace shoal::hmm
