#include "hmm/model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "hmm/gaussian.hpp"
#include "hmm/json_writer.hpp"

namespace shoal::hmm {
namespace {

using Shape = std::vector<std::size_t>;

constexpr std::size_t block_size = 512;
constexpr double exact_sum_tolerance = 1e-12;
constexpr double rescaled_sum_tolerance = 0.02;
constexpr double symmetry_tolerance = 1e-6;
// What PostgreSQL's 1GB for the text form leaves for each list, when max_numbers numbers take 28 bytes each.
constexpr std::size_t max_name_bytes = std::size_t{60} << 20;

[[noreturn]] void reject(std::string message, std::string hint = {}) {
    throw Error(sqlstate::invalid_parameter_value, std::move(message), std::move(hint));
}

std::string shape_text(const Shape& shape) {
    std::string text;
    for (const std::size_t extent : shape) text += concat(text.empty() ? "" : " x ", extent);
    return text.empty() ? "0" : text;
}

[[noreturn]] void reject_shape(std::string_view name, const Tensor& tensor, std::string_view expected) {
    throw Error(sqlstate::array_subscript_error,
                concat(name, " has size ", shape_text(tensor.shape), ", but must have size ", expected));
}

// Such as "transition[2][1]".
std::string element_name(std::string_view name, const Shape& shape, std::size_t position) {
    std::string subscripts;
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
        subscripts.insert(0, concat("[", position % shape[axis] + 1, "]"));
    }
    return concat(name, subscripts);
}

Tensor take(std::optional<Tensor>& field, std::string_view name) {
    if (!field) throw Error(sqlstate::null_value_not_allowed, concat("the model needs ", name));
    return *std::exchange(field, std::nullopt);
}

template <class Allowed>
void check_values(const Job& job, std::string_view name, Tensor& tensor, std::string_view rule,
                  Allowed allowed) {
    const auto is_wrong = [&](double value) { return !std::isfinite(value) || !allowed(value); };
    for (std::size_t first = 0; first < tensor.values.size(); first += block_size) {
        job.check_stop();
        const std::span<double> block(&tensor.values[first],
                                      std::min(block_size, tensor.values.size() - first));
        for (double& value : block) value += 0.0;  // one zero, not two
        const auto wrong = std::ranges::find_if(block, is_wrong);
        if (wrong == block.end()) continue;
        const std::size_t i = first + (wrong - block.begin());
        reject(concat(element_name(name, tensor.shape, i), " is ", tensor.values[i], ", but must be ", rule));
    }
}

// Pairwise, so that a row once rescaled is kept as it is ever after, however long.
double accurate_sum(std::span<const double> values) {
    if (values.size() <= block_size) return std::reduce(values.begin(), values.end());
    return accurate_sum(values.first(values.size() / 2)) + accurate_sum(values.subspan(values.size() / 2));
}

Vector<double> distributions(const Job& job, std::string_view name, Tensor tensor) {
    check_values(job, name, tensor, "a probability", [](double value) { return value >= 0; });
    const std::size_t width = tensor.shape.back();
    for (std::size_t first = 0; first < tensor.values.size(); first += width) {
        job.check_stop();
        const std::span<double> row(&tensor.values[first], width);
        const double sum = accurate_sum(row);
        if (std::abs(sum - 1) <= exact_sum_tolerance) continue;
        if (std::abs(sum - 1) > rescaled_sum_tolerance + exact_sum_tolerance) {
            const bool is_matrix = tensor.shape.size() == 2;
            reject(concat(is_matrix ? concat("row ", first / width + 1, " of ") : "", name, " sums to ", sum,
                          ", not 1"),
                   is_matrix ? "Each row holds the probabilities given one state." : "");
        }
        for (double& value : row) value /= sum;
    }
    return std::move(tensor.values);
}

void check_names(const Job& job, std::string_view field, const Names& names, std::size_t expected) {
    if (names.size() != expected) {
        throw Error(sqlstate::array_subscript_error,
                    concat(field, " has size ", names.size(), ", but must have size ", expected));
    }
    NameIndex seen(names);
    std::size_t bytes = 0;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (!is_utf8_text(names[i])) reject(concat(field, "[", i + 1, "] is not UTF-8 text"));
        if (!seen.add_next([&] { job.check_stop(); }))
            reject(concat(field, "[", i + 1, "] repeats \"", names[i], "\""));
        bytes += json_string(names[i]).size() + 2;
        check_name_bytes(field, bytes);
    }
}

void set_categorical(const Job& job, Model& model, Fields& fields) {
    Tensor emission = take(fields.emission, "emission");
    if (emission.shape.size() != 2 || emission.shape[0] != model.states || emission.values.empty()) {
        reject_shape("emission", emission, concat(model.states, " x M, for M symbols"));
    }
    const std::size_t symbols = emission.shape[1];
    check_size(Family::categorical, model.states, symbols);
    model.emission = distributions(job, "emission", std::move(emission));
    model.symbols =
        fields.symbols ? *std::exchange(fields.symbols, std::nullopt) : Names::counting(symbols, job);
    check_names(job, "symbols", model.symbols, symbols);
    model.unknown_is_missing = parse_unknown(std::exchange(fields.unknown, std::nullopt).value_or("error"));
}

// Of means or rates.
std::size_t dimensions_of(std::string_view name, const Tensor& tensor, std::size_t states) {
    if (tensor.values.empty() || tensor.shape.size() > 2 || tensor.shape[0] != states) {
        reject_shape(name, tensor, concat(states, ", or ", states, " x D for D dimensions"));
    }
    return tensor.values.size() / states;
}

void check_matrices(const Job& job, Tensor& covariances, std::size_t states, std::size_t n) {
    check_values(job, "covariances", covariances, "finite", [](double /*value*/) { return true; });
    for (std::size_t state = 0; state < states; ++state) {
        double* matrix = &covariances.values[state * n * n];
        for (std::size_t row = 0; row < n; ++row) {
            job.check_stop();
            for (std::size_t column = 0; column < row; ++column) {
                const double lower = matrix[row * n + column];
                const double scale =
                    std::sqrt(matrix[row * n + row]) * std::sqrt(matrix[column * n + column]);
                if (std::abs(lower - matrix[column * n + row]) > symmetry_tolerance * scale) {
                    reject(concat("covariances[", state + 1, "] is not symmetric at [", row + 1, "][",
                                  column + 1, "]"));
                }
                matrix[column * n + row] = lower;
            }
        }
        if (!is_positive_definite(job, matrix, n)) {
            reject(concat("covariances[", state + 1, "] is not positive definite"));
        }
    }
}

void set_gaussian(const Job& job, Model& model, Fields& fields) {
    Tensor means = take(fields.means, "means");
    Tensor covariances = take(fields.covariances, "covariances");
    const std::size_t k = model.states;
    const std::size_t d = model.dimensions = dimensions_of("means", means, k);
    const Shape& shape = covariances.shape;
    if (shape != Shape{k, d} && shape != Shape{k, d, d} && (d != 1 || shape != Shape{k})) {
        reject_shape("covariances", covariances,
                     d == 1 ? to_text(k) : concat(k, " x ", d, " or ", k, " x ", d, " x ", d));
    }
    model.family = shape.size() == 3 && d > 1 ? Family::full_gaussian : Family::diagonal_gaussian;
    check_size(model.family, k, d);
    check_values(job, "means", means, "finite", [](double /*value*/) { return true; });
    if (model.family == Family::full_gaussian) {
        check_matrices(job, covariances, k, d);
    } else {
        check_values(job, "covariances", covariances, "a positive variance",
                     [](double value) { return value > 0; });
    }
    model.means = std::move(means.values);
    model.covariances = std::move(covariances.values);
}

void set_poisson(const Job& job, Model& model, Fields& fields) {
    Tensor rates = take(fields.rates, "rates");
    model.family = Family::poisson;
    model.dimensions = dimensions_of("rates", rates, model.states);
    check_size(model.family, model.states, model.dimensions);
    check_values(job, "rates", rates, "finite and not negative", [](double value) { return value >= 0; });
    model.rates = std::move(rates.values);
}

void set_scores(const Job& /*job*/, Model& model, Fields& /*fields*/) {
    model.family = Family::scores;
    model.dimensions = model.states;
}

std::optional<Fit> fit_of(const Fields& fields) {
    if (!fields.log_likelihood && !fields.iterations && !fields.converged) return std::nullopt;
    if (!fields.log_likelihood || !fields.iterations || !fields.converged) {
        reject("a model has all of log_likelihood, iterations and converged, or none");
    }
    if (!std::isfinite(*fields.log_likelihood)) {
        reject(concat("log_likelihood is ", *fields.log_likelihood, ", but must be finite"));
    }
    if (*fields.iterations < 0)
        reject(concat("iterations is ", *fields.iterations, ", but must be 0 or more"));
    return Fit{*fields.log_likelihood + 0.0, *fields.iterations, *fields.converged};
}

}  // namespace

Model make_model(Fields fields, const Job& job) {
    constexpr std::array<std::string_view, 4> kinds = {"categorical", "gaussian", "poisson", "scores"};
    constexpr std::array set_emissions = {set_categorical, set_gaussian, set_poisson, set_scores};
    if (!fields.kind) throw Error(sqlstate::null_value_not_allowed, "the model needs kind");
    const std::size_t kind = choose("kind", *fields.kind, kinds);

    Model model;
    Tensor start = take(fields.start, "start");
    if (start.shape.size() != 1 || start.values.empty()) reject_shape("start", start, "K, for K states");
    const std::size_t k = model.states = start.values.size();
    check_size(Family::scores, k, k);
    Tensor transition = take(fields.transition, "transition");
    if (transition.shape != Shape{k, k}) reject_shape("transition", transition, concat(k, " x ", k));
    model.start = distributions(job, "start", std::move(start));
    model.transition = distributions(job, "transition", std::move(transition));
    set_emissions.at(kind)(job, model, fields);

    const auto reject_if_left = [&](bool is_left, std::string_view name) {
        if (is_left) reject(concat("a ", kinds.at(kind), " model has no ", name));
    };
    for (const auto& [name, member] : tensor_fields) reject_if_left((fields.*member).has_value(), name);
    reject_if_left(fields.symbols.has_value(), "symbols");
    reject_if_left(fields.unknown.has_value(), "unknown");

    if (fields.states) {
        check_names(job, "states", *fields.states, k);
        model.state_names = std::move(*fields.states);
    }
    model.fit = fit_of(fields);
    return model;
}

Fields fields_of(Model model) {
    const std::size_t k = model.states;
    const std::size_t d = model.dimensions;
    const Shape per_dimension = d == 1 ? Shape{k} : Shape{k, d};
    Fields fields;
    fields.kind = kind_of(model.family);
    if (!model.state_names.empty()) fields.states = std::move(model.state_names);
    fields.start = {{k}, std::move(model.start)};
    fields.transition = {{k, k}, std::move(model.transition)};
    if (model.family == Family::categorical) {
        fields.emission = {{k, model.symbols.size()}, std::move(model.emission)};
        fields.symbols = std::move(model.symbols);
        fields.unknown = model.unknown_is_missing ? "missing" : "error";
    } else if (model.family == Family::poisson) {
        fields.rates = {per_dimension, std::move(model.rates)};
    } else if (model.family != Family::scores) {
        fields.means = {per_dimension, std::move(model.means)};
        fields.covariances = {model.family == Family::full_gaussian ? Shape{k, d, d} : per_dimension,
                              std::move(model.covariances)};
    }
    if (model.fit) {
        fields.log_likelihood = model.fit->log_likelihood;
        fields.iterations = model.fit->iterations;
        fields.converged = model.fit->converged;
    }
    return fields;
}

std::string_view kind_of(Family family) {
    if (family == Family::categorical) return "categorical";
    if (family == Family::poisson) return "poisson";
    return family == Family::scores ? "scores" : "gaussian";
}

ObservationKind observation_kind(Family family) {
    if (family == Family::categorical) return ObservationKind::symbol;
    if (family == Family::poisson) return ObservationKind::counts;
    return family == Family::scores ? ObservationKind::log_likelihoods : ObservationKind::numbers;
}

void check_size(Family family, std::size_t states, std::size_t width) {
    const auto limit = [](std::size_t count, std::size_t most, std::string_view what) {
        if (count <= most) return;
        throw Error(sqlstate::program_limit_exceeded,
                    concat("a model may have at most ", most, " ", what, ", not ", count));
    };
    limit(states, max_states, "states");
    if (family != Family::categorical) limit(width, max_dimensions, "dimensions");
    std::size_t per_state = family == Family::scores ? 0 : width;
    if (family == Family::diagonal_gaussian) per_state += width;
    if (family == Family::full_gaussian) per_state += width * width;
    limit(states * (1 + states + per_state), max_numbers, "numbers");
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
