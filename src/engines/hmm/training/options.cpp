// Turns the options that describe a model into its outline, or checks them against an initial model.
#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/hmm.hpp"
#include "engines/hmm/model/fields.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

void check_options_apply(const TrainingOptions& options, Family family) {
    const auto require = [&](bool applies, bool is_given, std::string_view option, std::string_view kinds) {
        if (applies || !is_given) return;
        throw Error(sqlstate::invalid_parameter_value,
                    concat("option \"", option, "\" is for ", kinds, " emissions, and these are ",
                           traits_of(family).kind),
                    "The option \"emission\" chooses the kind.");
    };
    const bool has_variances = traits_of(family).variance_form != VarianceForm::none;
    const bool has_symbols = traits_of(family).observations == ObservationKind::symbol;
    require(has_symbols, options.unknown_is_missing.value_or(false), "unknown", "categorical");
    require(has_symbols, options.symbols.has_value(), "symbols", "categorical");
    require(has_variances && family != Family::columns,
            options.covariance.value_or(Covariance::diagonal) != Covariance::diagonal, "covariance",
            "gaussian");
    require(has_variances, std::ranges::any_of(options.min_variance, [](double least) { return least > 0; }),
            "min_variance", "gaussian");
    require(is_mixture(family), options.components.has_value(), "components", "mixture");
    require(family == Family::autoregressive, options.lags.has_value(), "lags", "autoregressive");
    if (options.stationary_start.value_or(false) && options.fixed[start_part])
        throw Error(sqlstate::invalid_parameter_value, "the start cannot be both fixed and stationary");
}

bool needs_matrices(Covariance covariance) {
    return covariance == Covariance::full || covariance == Covariance::tied;
}

Constraint constraint_of(Covariance covariance) {
    if (covariance == Covariance::tied) return Constraint::tied;
    return covariance == Covariance::spherical ? Constraint::spherical : Constraint::none;
}

}  // namespace

Model TrainingOptions::outline(const Job& job, Family usual) const {
    constexpr std::size_t usual_components = 2;
    Model model;
    model.family = emission.value_or(symbols ? Family::categorical : usual);
    check_options_apply(*this, model.family);
    if (covariance && needs_matrices(*covariance)) {
        if (model.family == Family::diagonal_gaussian) model.family = Family::full_gaussian;
        if (model.family == Family::diagonal_mixture) model.family = Family::full_mixture;
    }
    if (covariance) model.constraint = constraint_of(*covariance);
    if (is_mixture(model.family)) model.components = components.value_or(usual_components);
    if (model.family == Family::autoregressive) model.lags = lags.value_or(1);
    model.column_families = columns;
    if (lists_columns) model.dimensions = columns.size();
    if (symbols) {
        check_names(job, "symbols", *symbols, symbols->size());
        model.symbols = *symbols;
    }
    model.unknown_is_missing = unknown_is_missing.value_or(false);
    return model;
}

Model TrainingOptions::applied_to(const Job& job, Model initial) const {
    check_options_apply(*this, emission.value_or(initial.family));
    if (traits_of(emission.value_or(initial.family)).kind != traits_of(initial.family).kind ||
        (covariance && initial.dimensions > 1 && needs_matrices(*covariance) != initial.has_matrices())) {
        throw Error(sqlstate::invalid_parameter_value,
                    "the options \"emission\" and \"covariance\" must agree with init",
                    "Leave them out: the initial model decides both.");
    }
    const auto require_same = [](const auto& option, const auto& own, std::string_view name) {
        if (!option || *option == own) return;
        throw Error(sqlstate::invalid_parameter_value, concat("option \"", name, "\" must agree with init"),
                    "Leave it out: the initial model decides it.");
    };
    std::vector<ColumnFamily> each = columns;
    if (!lists_columns && !each.empty()) each.assign(initial.dimensions, columns[0]);
    if (!each.empty()) require_same(std::optional(each), initial.column_families, "emission");
    require_same(components, initial.components, "components");
    require_same(lags, initial.lags, "lags");
    require_same(symbols, initial.symbols, "symbols");
    if (covariance) constrain(job, initial, constraint_of(*covariance));
    initial.unknown_is_missing = unknown_is_missing.value_or(initial.unknown_is_missing);
    return initial;
}

// Each of the K + 1 distributions of the chain sums to 1, which leaves it K - 1 parameters.
std::size_t free_parameters(const Model& model) {
    const Parts fixed = model.fit ? model.fit->fixed : Parts();
    const std::size_t distributions =
        (fixed[start_part] ? 0 : 1) + (fixed[transition_part] ? 0 : model.states);
    return distributions * (model.states - 1) +
           (fixed[emission_part] ? 0 : with_family(model.family, [&]<class F>(F) {
               return F::free_parameters(model);
           }));
}

}  // namespace shoal::hmm
