// Converts between a model and its fields.
#include <array>
#include <set>

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/formats/formats.hpp"
#include "engines/hmm/model/variances.hpp"

namespace shoal::hmm {
namespace {

// Returns the first family of the kind that has this name.
Family family_of_kind(std::string_view name) {
    std::vector<std::string_view> kinds;
    std::vector<Family> families;
    for (std::size_t i = 0; i < std::size(family_traits); ++i) {
        if (std::ranges::count(kinds, family_traits[i].kind) > 0) continue;
        kinds.push_back(family_traits[i].kind);
        families.push_back(static_cast<Family>(i + 1));
    }
    return families[choose("kind", name, kinds)];
}

void reject_unused_fields(const Fields& fields, Family family) {
    const auto reject_if = [&](bool is_left, std::string_view name) {
        if (is_left) reject_model(concat(a_model_of(family), " has no ", name));
    };
    for (const TensorField& field : tensor_fields) reject_if((fields.*field.member).has_value(), field.name);
    reject_if(fields.columns.has_value(), "columns");
    reject_if(fields.symbols.has_value(), "symbols");
    reject_if(fields.unknown.has_value(), "unknown");
}

std::optional<Fit> fit_of(const Fields& fields) {
    if (!fields.log_likelihood && !fields.iterations && !fields.converged) return std::nullopt;
    if (!fields.log_likelihood || !fields.iterations || !fields.converged) {
        reject_model("a model has all of log_likelihood, iterations and converged, or none");
    }
    if (!std::isfinite(*fields.log_likelihood)) {
        reject_model(concat("log_likelihood is ", *fields.log_likelihood, ", but must be finite"));
    }
    if (*fields.iterations < 0)
        reject_model(concat("iterations is ", *fields.iterations, ", but must be 0 or more"));
    Fit fit{*fields.log_likelihood + 0.0, *fields.iterations, *fields.converged};
    for (std::size_t i = 0; fields.fixed && i < fields.fixed->size(); ++i)
        fit.fixed.set(choose("value for fixed", (*fields.fixed)[i], part_names));
    return fit;
}

// A logarithm is dropped once its start is no longer tiny_start, so a new start needs no other edit.
Vector<double> checked_log_start(const Job& job, Tensor logs, std::span<const double> start) {
    if (std::ranges::count(start, tiny_start) == 0) return {};
    if (logs.shape != Shape{start.size()}) reject_shape("log_start", logs, to_text(start.size()));
    check_values(job, "log_start", logs, "0, or the logarithm of less than 1e-300",
                 [](double value) { return value == 0 || value < std::log(tiny_start); });
    for (std::size_t j = 0; j < start.size(); ++j) {
        if (start[j] != tiny_start) logs.values[j] = 0;
    }
    return std::ranges::min(logs.values) < 0 ? std::move(logs.values) : Vector<double>();
}

std::vector<std::uint32_t> checked_states(const Job& job, Tensor given, std::size_t states) {
    check_values(job, "floored_states", given, concat("a state from 1 to ", states), [&](double state) {
        return state >= 1 && state <= static_cast<double>(states) && state == std::floor(state);
    });
    std::set<std::uint32_t> distinct;
    for (const double state : given.values) distinct.insert(static_cast<std::uint32_t>(state) - 1);
    return {distinct.begin(), distinct.end()};
}

}  // namespace

Model make_model(Fields fields, const Job& job) {
    if (!fields.kind) throw Error(sqlstate::null_value_not_allowed, "the model needs kind");
    Model model;
    const Family family = model.family = family_of_kind(*fields.kind);
    Tensor start = take_field(fields.start, "start");
    if (start.shape.size() != 1 || start.values.empty()) reject_shape("start", start, "K, for K states");
    const std::size_t k = model.states = start.values.size();
    check_limit(k, max_states, "states");
    Tensor transition = take_field(fields.transition, "transition");
    if (transition.shape != Shape{k, k}) reject_shape("transition", transition, concat(k, " x ", k));
    model.start = checked_distributions(job, "start", std::move(start));
    if (fields.log_start)
        model.log_start = checked_log_start(job, take_field(fields.log_start, "log_start"), model.start);
    model.transition = checked_distributions(job, "transition", std::move(transition));
    with_family(family, [&]<class F>(F) { F::read(job, fields, model); });
    reject_unused_fields(fields, family);
    if (fields.covariance)
        constrain(job, model,
                  static_cast<Constraint>(
                      1 + choose("value for covariance", *fields.covariance, constraint_names)));

    if (fields.states) {
        check_names(job, "states", *fields.states, k);
        model.state_names = std::move(*fields.states);
    }
    if (fields.floored_states)
        model.floored_states = checked_states(job, std::move(*fields.floored_states), k);
    model.fit = fit_of(fields);
    return model;
}

Fields fields_of(Model model) {
    Fields fields;
    fields.kind = traits_of(model.family).kind;
    for (auto& [field, shape] : arrays_of(model.family, model.sizes())) {
        fields.*field->member = {std::move(shape), std::move(model.*field->values)};
    }
    if (model.family == Family::columns) fields.columns = Columns::fields(model);
    if (!model.floored_states.empty()) fields.floored_states = {{model.floored_states.size()}, {}};
    for (const std::uint32_t state : model.floored_states) fields.floored_states->values.push_back(state + 1);
    if (model.constraint != Constraint::none) fields.covariance = name_of(model.constraint);
    if (!model.state_names.empty()) fields.states = std::move(model.state_names);
    if (model.has_symbols()) {
        fields.symbols = std::move(model.symbols);
        fields.unknown = model.unknown_is_missing ? "missing" : "error";
    }
    if (model.fit) {
        fields.log_likelihood = model.fit->log_likelihood;
        fields.iterations = model.fit->iterations;
        fields.converged = model.fit->converged;
        if (model.fit->fixed.any()) fields.fixed = names_of(model.fit->fixed);
    }
    return fields;
}

}  // namespace shoal::hmm
