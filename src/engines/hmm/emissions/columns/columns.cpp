#include "engines/hmm/emissions/columns/columns.hpp"

#include "core/algorithms.hpp"
#include "engines/hmm/emissions/counts.hpp"
#include "engines/hmm/emissions/seeding.hpp"

namespace shoal::hmm {
namespace {

// The range keeps squares, inverses and logarithms finite.
void check_parameter(const Job& job, ColumnFamily family, std::string_view parameter, std::string_view place,
                     Tensor& tensor) {
    const auto check_range = [&](double lowest, double highest) {
        check_values(job, place, tensor, concat("from ", lowest, " to ", highest),
                     [&](double value) { return value >= lowest && value <= highest; });
    };
    if (parameter == "variance") return check_variances(job, place, tensor);
    if (parameter == "probability" || parameter == "zero") return check_range(0, 1);
    if (parameter == "rate" || parameter == "concentration") return check_range(0, 1e300);
    if (parameter == "degrees") return check_range(1e-3, 1e300);
    if (parameter == "scale" || family == ColumnFamily::gamma) return check_range(1e-150, 1e150);
    check_finite(job, place, tensor);
}

void read_column(const Job& job, ColumnFields& given, std::size_t d, Model& model) {
    const std::string place = concat("columns[", d + 1, "]");
    if (!given.family) throw Error(sqlstate::null_value_not_allowed, concat(place, " needs a family"));
    const ColumnFamily family = model.column_families[d] = column_family_named("family", *given.family);
    const ColumnTraits& traits = traits_of(family);
    std::string names;
    for (const std::string_view name : std::span(traits.parameters).first(traits.parameter_count()))
        names += concat(names.empty() ? "" : ", ", name);
    for (const auto& [name, tensor] : given.parameters) {
        if (tensor && std::ranges::count(traits.parameters, name) == 0)
            reject_model(concat(place, " is ", traits.name, ", which has no ", name),
                         concat("Its parameters are: ", names, "."));
    }
    for (std::size_t p = 0; p < traits.parameter_count(); ++p) {
        const std::string name(traits.parameters.at(p));
        if (name == "zero" && !given.parameters[name]) continue;
        const std::string own_place = concat(place, ".", name);
        Tensor tensor = take_field(given.parameters[name], own_place);
        if (tensor.shape != Shape{model.states}) reject_shape(own_place, tensor, to_text(model.states));
        check_parameter(job, family, name, own_place, tensor);
        for (std::size_t state = 0; state < model.states; ++state)
            model.columns[state * model.dimensions + d].at(p) = tensor.values[state];
    }
    for (std::size_t state = 0; state < model.states && family == ColumnFamily::gamma; ++state) {
        const ColumnParameters& own = model.columns[state * model.dimensions + d];
        if (const double shape = own[0] / own[1] * own[0]; !(shape >= 1e-150 && shape <= 1e12))
            reject_model(concat(place, " has the shape mean^2 / variance = ", shape, " in state ", state + 1,
                                ", but it must be from 1e-150 to 1e12"));
    }
}

// Gives each state the parameters that have about the means and variances in its rows.
void set_guesses(Cpu& cpu, const DataSummary& data, const SeededGaussians& seeded, Model& model) {
    const std::size_t n = model.dimensions;
    model.columns = tabulate<ColumnParameters>(cpu, model.states * n, [&](std::size_t i) {
        return law_of(model.column_families[i % n])
            .guess({seeded.means[i], seeded.variances[i], data, i % n});
    });
}

// Amounts may differ by orders of magnitude, and then all the small ones look alike by distance. This gives
// each state an exponential distribution, whose mean comes from its own range of quantiles.
void spread_by_rank(const Seeding& seeding, const Model& model, std::size_t d, SeededGaussians& seeded) {
    constexpr std::size_t draws_per_state = 16;
    const std::size_t n = model.dimensions;
    seeding.cpu.job().check_stop();
    Vector<double> amounts;
    for (std::size_t i = 0; i < draws_per_state * model.states; ++i) {
        const double x = seeding.sample.numbers[seeding.random() % seeding.sample.steps() * n + d];
        if (x > 0) amounts.push_back(x);
    }
    std::ranges::sort(amounts);
    for (std::size_t state = 0; state < model.states && !amounts.empty(); ++state) {
        const double mean = seeded.means[state * n + d] =
            amounts[(2 * state + 1) * amounts.size() / (2 * model.states)];
        seeded.variances[state * n + d] = square(mean);
    }
}

}  // namespace

void Columns::read(const Job& job, Fields& fields, Model& model) {
    if (!fields.columns || fields.columns->empty())
        throw Error(sqlstate::null_value_not_allowed, "the model needs at least one column in columns");
    Vector<ColumnFields> given = *std::exchange(fields.columns, std::nullopt);
    model.dimensions = given.size();
    check_size(model.family, model.sizes());
    model.column_families.resize(model.dimensions);
    model.columns.reserve(model.states * model.dimensions);
    for (std::size_t state = 0; state < model.states; ++state) {
        job.check_stop();
        model.columns.insert(model.columns.end(), model.dimensions, ColumnParameters{});
    }
    for (std::size_t d = 0; d < model.dimensions; ++d) read_column(job, given[d], d, model);
}

Vector<ColumnFields> Columns::fields(const Model& model) {
    Vector<ColumnFields> columns(model.dimensions);
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        const ColumnTraits& traits = traits_of(model.column_families[d]);
        columns[d].family = traits.name;
        for (std::size_t p = 0; p < traits.parameter_count(); ++p) {
            Tensor tensor{{model.states}, Vector<double>(model.states)};
            for (std::size_t state = 0; state < model.states; ++state)
                tensor.values[state] = model.columns[state * model.dimensions + d].at(p);
            columns[d].parameters.emplace(traits.parameters.at(p), std::move(tensor));
        }
    }
    return columns;
}

// A gamma column without any zeros has no parameter for them.
std::size_t Columns::free_parameters(const Model& model) {
    std::size_t count = 0;
    for (std::size_t d = 0; d < model.dimensions; ++d) {
        bool lacks_zeros = model.column_families[d] == ColumnFamily::gamma;
        for (std::size_t state = 0; state < model.states && lacks_zeros; ++state)
            lacks_zeros = model.columns[state * model.dimensions + d][2] == 0;
        count += traits_of(model.column_families[d]).parameter_count() - (lacks_zeros ? 1 : 0);
    }
    return count * model.states;
}

EmissionSizes Columns::sizes(const Model& model) {
    constexpr std::size_t logarithm_work = 10;
    EmissionSizes sizes{.centres = model.dimensions};
    for_families(model, [&]<class C>(C, std::size_t /*d*/) {
        sizes.parameters += 1 + C::parameter_rows;
        sizes.statistics += C::statistic_rows;
        sizes.score_work += std::same_as<C, StudentColumn> ? logarithm_work : C::numbers;
    });
    return sizes;
}

// Flags and counts cannot collapse, and neither can the shape that a gamma keeps for lack of positive values.
void Columns::count_steps(const Model& model, const Counts& counts, std::size_t state,
                          std::span<double> weights) {
    const double* sums = &counts.sums[model.states + state];
    for_families(model, [&]<class C>(C, std::size_t d) {
        const ColumnCounts own{sums, model.states};
        weights[d] = traits_of(model.column_families[d]).parameter_count() > 1 ? own[0] : 0;
        if constexpr (std::same_as<C, GammaColumn>)
            weights[d] = own[0] < C::least_weight ? 0 : own[0] + own[1];
        sums += C::statistic_rows * model.states;
    });
}

void Columns::update(const StateUpdate& update) {
    Model& model = update.model;
    std::size_t row = 0;
    for_families(model, [&]<class C>(C, std::size_t d) {
        law_of(model.column_families[d])
            .update(
                {&update.statistic(row), model.states, update.counts.centres[d * model.states + update.state],
                 update.variance_floors[d], update.pseudocount},
                model.columns[update.state * model.dimensions + d]);
        row += C::statistic_rows;
    });
}

void Columns::set_uniform(Cpu& cpu, const DataSummary& data, Model& model) {
    set_guesses(cpu, data,
                {repeated_row(cpu, data.mean, model.states), repeated_row(cpu, data.variance, model.states)},
                model);
}

// Every fourth attempt tells the states apart by their variances alone. Some families have none to vary, so
// their means are drawn.
void Columns::randomise(const Seeding& seeding, Model& model) {
    SeededGaussians seeded = seed_gaussians(seeding, model.states);
    if (seeding.attempt % 4 == 3) {
        const Vector<double> centres = draw_centres(seeding, model.states).centres;
        seeding.cpu.for_each(centres.size(), [&](std::size_t i) {
            if (traits_of(model.column_families[i % model.dimensions]).observations !=
                ObservationKind::numbers)
                seeded.means[i] = centres[i];
        });
    }
    for (std::size_t d = 0; d < model.dimensions && seeding.attempt % 2 == 1; ++d) {
        if (model.column_families[d] == ColumnFamily::gamma) spread_by_rank(seeding, model, d, seeded);
    }
    set_guesses(seeding.cpu, seeding.data, seeded, model);
}

void Columns::mix(Cpu& cpu, Model& model, const Model& other, double share) {
    cpu.for_each(model.columns.size(), [&](std::size_t i) {
        const ColumnTraits& traits = traits_of(model.column_families[i % model.dimensions]);
        if (traits.observations == ObservationKind::numbers) return;
        const std::size_t last = traits.parameter_count() - 1;
        model.columns[i].at(last) = std::lerp(model.columns[i].at(last), other.columns[i].at(last), share);
    });
}

}  // namespace shoal::hmm
