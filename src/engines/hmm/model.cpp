#include "engines/hmm/model.hpp"

#include <array>
#include <numeric>

#include "engines/hmm/emissions/families.hpp"
#include "engines/hmm/field_checks.hpp"
#include "engines/hmm/variances.hpp"

namespace shoal::hmm {
namespace {

// The text form must fit in PostgreSQL's 1GB. This is what max_numbers numbers leave for each list of names.
constexpr std::size_t max_name_bytes = std::size_t{60} << 20;

// Returns the first family of the kind that has this name.
Family family_of_kind(std::string_view name) {
    std::vector<std::string_view> kinds;
    std::vector<Family> families;
    for (std::uint8_t number = 1; is_family(Family{number}); ++number) {
        if (std::ranges::count(kinds, kind_of(Family{number})) > 0) continue;
        kinds.push_back(kind_of(Family{number}));
        families.push_back(Family{number});
    }
    return families[choose("kind", name, kinds)];
}

void reject_unused_fields(const Fields& fields, Family family) {
    const auto reject_if = [&](bool is_left, std::string_view name) {
        if (is_left) reject_model(concat(a_model_of(family), " has no ", name));
    };
    for (const TensorField& field : tensor_fields) reject_if((fields.*field.member).has_value(), field.name);
    reject_if(fields.symbols.has_value(), "symbols");
    reject_if(fields.unknown.has_value(), "unknown");
}

Constraint constraint_named(std::string_view name) {
    constexpr std::array constraints = {Constraint::tied, Constraint::spherical};
    const std::array names = {name_of(constraints[0]), name_of(constraints[1])};
    return constraints.at(choose("value for covariance", name, names));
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
    return Fit{*fields.log_likelihood + 0.0, *fields.iterations, *fields.converged};
}

void check_limit(std::size_t count, std::size_t most, std::string_view what) {
    if (count <= most) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("a model may have at most ", most, " ", what, ", not ", count));
}

}  // namespace

std::size_t element_count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

const TensorField* tensor_field(std::string_view name) {
    const TensorField* field = std::ranges::find(tensor_fields, name, &TensorField::name);
    return field != std::end(tensor_fields) ? field : nullptr;
}

std::vector<ModelArray> arrays_of(Family family, const Sizes& sizes) {
    const std::size_t states = sizes.states;
    std::vector<ModelArray> arrays = {{tensor_field("start"), {states}},
                                      {tensor_field("transition"), {states, states}}};
    for (auto& [name, shape] : with_family(family, [&]<class F>(F) { return F::arrays(sizes); })) {
        arrays.push_back({tensor_field(name), std::move(shape)});
    }
    return arrays;
}

std::size_t Model::numbers() const {
    std::size_t count = 0;
    for (const TensorField& field : tensor_fields) count += (this->*field.values).size();
    return count;
}

Model make_model(Fields fields, const Job& job) {
    if (!fields.kind) throw Error(sqlstate::null_value_not_allowed, "the model needs kind");
    const Family family = family_of_kind(*fields.kind);

    Model model;
    Tensor start = take_field(fields.start, "start");
    if (start.shape.size() != 1 || start.values.empty()) reject_shape("start", start, "K, for K states");
    const std::size_t k = model.states = start.values.size();
    check_limit(k, max_states, "states");
    Tensor transition = take_field(fields.transition, "transition");
    if (transition.shape != Shape{k, k}) reject_shape("transition", transition, concat(k, " x ", k));
    model.start = checked_distributions(job, "start", std::move(start));
    model.transition = checked_distributions(job, "transition", std::move(transition));
    with_family(family, [&]<class F>(F) { F::read(job, fields, model); });
    reject_unused_fields(fields, family);
    if (fields.covariance) constrain(job, model, constraint_named(*fields.covariance));

    if (fields.states) {
        check_names(job, "states", *fields.states, k);
        model.state_names = std::move(*fields.states);
    }
    model.fit = fit_of(fields);
    return model;
}

Model copy_parameters(const Job& job, const Model& model) {
    constexpr std::size_t values_between_checks = std::size_t{1} << 16;
    Model copy;
    copy.family = model.family;
    copy.states = model.states;
    copy.dimensions = model.dimensions;
    copy.components = model.components;
    copy.lags = model.lags;
    copy.constraint = model.constraint;
    copy.state_names = model.state_names;
    copy.symbols = model.symbols;
    copy.unknown_is_missing = model.unknown_is_missing;
    for (const TensorField& field : tensor_fields) {
        const Vector<double>& from = model.*field.values;
        Vector<double>& to = copy.*field.values;
        to.resize(from.size());
        for (std::size_t first = 0; first < from.size(); first += values_between_checks) {
            job.check_stop();
            std::copy_n(&from[first], std::min(values_between_checks, from.size() - first), &to[first]);
        }
    }
    return copy;
}

Fields fields_of(Model model) {
    Fields fields;
    fields.kind = kind_of(model.family);
    for (auto& [field, shape] : arrays_of(model.family, model.sizes())) {
        fields.*field->member = {std::move(shape), std::move(model.*field->values)};
    }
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
    }
    return fields;
}

std::string_view kind_of(Family family) {
    return with_family(family, []<class F>(F) { return F::kind; });
}

std::string a_model_of(Family family) {
    return concat(kind_of(family).starts_with('a') ? "an " : "a ", kind_of(family), " model");
}

ObservationKind observation_kind(Family family) {
    return with_family(family, []<class F>(F) { return F::observations; });
}

std::string_view name_of(Constraint constraint) {
    assert(constraint != Constraint::none);
    return constraint == Constraint::tied ? "tied" : "spherical";
}

// Each of the K + 1 distributions of the chain sums to 1, which leaves it K - 1 parameters.
std::size_t free_parameters(const Model& model) {
    return (model.states + 1) * (model.states - 1) +
           with_family(model.family, [&]<class F>(F) { return F::free_parameters(model); });
}

void check_size(Family family, const Sizes& sizes) {
    check_limit(sizes.states, max_states, "states");
    check_limit(sizes.components, max_components, "components");
    check_limit(sizes.lags, max_lags, "lags");
    if (observation_kind(family) != ObservationKind::symbol)
        check_limit(sizes.width, max_dimensions, "dimensions");
    if (family == Family::autoregressive && sizes.width != 1) {
        throw Error(sqlstate::array_subscript_error,
                    concat("an autoregressive model has one number for each step, not ", sizes.width));
    }
    std::size_t numbers = 0;
    for (const ModelArray& array : arrays_of(family, sizes)) numbers += element_count(array.shape);
    check_limit(numbers, max_numbers, "numbers");
}

void check_name_bytes(std::string_view field, std::size_t bytes) {
    if (bytes <= max_name_bytes) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("the names in ", field, " may take at most ", size_text(max_name_bytes)));
}

bool parse_unknown(std::string_view word) {
    constexpr std::array<std::string_view, 2> choices = {"error", "missing"};
    return choose("value for unknown", word, choices) == 1;
}

}  // namespace shoal::hmm
