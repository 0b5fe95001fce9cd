#include "engines/hmm/model/model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace shoal::hmm {
namespace {

// The text form must fit in PostgreSQL's 1GB. This is what max_numbers numbers leave for each list of names.
constexpr std::size_t max_name_bytes = std::size_t{60} << 20;

}  // namespace

std::size_t element_count(const Shape& shape) {
    return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

Shape extended(Shape shape, std::size_t extent) {
    shape.push_back(extent);
    return shape;
}

const TensorField* tensor_field(std::string_view name) {
    const TensorField* field = std::ranges::find(tensor_fields, name, &TensorField::name);
    return field != std::end(tensor_fields) ? field : nullptr;
}

std::vector<ModelArray> arrays_of(Family family, const Sizes& sizes) {
    const std::size_t k = sizes.states;
    const std::size_t n = sizes.width;
    std::vector<ModelArray> arrays;
    const auto add = [&](std::string_view name, Shape shape) {
        arrays.push_back({tensor_field(name), std::move(shape)});
    };
    const Shape rows = is_mixture(family) ? Shape{k, sizes.components} : Shape{k};
    const Shape vectors = n == 1 ? rows : extended(rows, n);
    add("start", {k});
    if (sizes.has_log_start) add("log_start", {k});
    add("transition", {k, k});
    switch (family) {
        case Family::categorical:
            add("emission", {k, n});
            break;
        case Family::diagonal_mixture:
        case Family::full_mixture:
            add("weights", rows);
            [[fallthrough]];
        case Family::diagonal_gaussian:
        case Family::full_gaussian:
            add("means", vectors);
            add("covariances", traits_of(family).variance_form == VarianceForm::matrix
                                   ? extended(extended(rows, n), n)
                                   : vectors);
            break;
        case Family::poisson:
            add("rates", vectors);
            break;
        case Family::scores:
        case Family::columns:
            break;
        case Family::autoregressive:
            add("intercepts", {k});
            add("coefficients", {k, sizes.lags});
            add("variances", {k});
            if (sizes.history > 0) add("history", {sizes.history});
    }
    return arrays;
}

double Model::log_of_start(std::size_t state) const {
    const bool is_tiny = start[state] == tiny_start && !log_start.empty() && log_start[state] < 0;
    return is_tiny ? log_start[state] : std::log(start[state]);
}

std::size_t Model::numbers() const {
    std::size_t count = columns.size() * std::tuple_size_v<ColumnParameters>;
    for (const TensorField& field : tensor_fields) count += (this->*field.values).size();
    return count;
}

Model copy_parameters(const Job& job, const Model& model) {
    Model copy;
    static_cast<ModelHeader&>(copy) = model;
    const auto copy_array = [&](const auto& from, auto& to) {
        to.resize(from.size());
        job.for_blocks(from.size(), [&](std::size_t begin, std::size_t end) {
            std::copy_n(&from[begin], end - begin, &to[begin]);
        });
    };
    for (const TensorField& field : tensor_fields) copy_array(model.*field.values, copy.*field.values);
    copy_array(model.columns, copy.columns);
    return copy;
}

ColumnFamily column_family_named(std::string_view what, std::string_view name) {
    std::array<std::string_view, std::size(column_traits)> names;
    std::ranges::transform(column_traits, names.begin(), &ColumnTraits::name);
    return static_cast<ColumnFamily>(1 + choose(what, name, names));
}

std::string a_model_of(Family family) {
    return concat(traits_of(family).kind.starts_with('a') ? "an " : "a ", traits_of(family).kind, " model");
}

Names names_of(Parts parts) {
    Names names;
    for (std::size_t part = 0; part < parts.size(); ++part) {
        if (parts[part]) names.push_back(part_names.at(part));
    }
    return names;
}

void check_limit(std::size_t count, std::size_t most, std::string_view what) {
    if (count <= most) return;
    throw Error(sqlstate::program_limit_exceeded,
                concat("a model may have at most ", most, " ", what, ", not ", count));
}

std::size_t check_size(Family family, const Sizes& sizes) {
    check_limit(sizes.states, max_states, "states");
    check_limit(sizes.components, max_components, "components");
    check_limit(sizes.lags, max_lags, "lags");
    if (traits_of(family).observations != ObservationKind::symbol)
        check_limit(sizes.width, max_dimensions, "dimensions");
    if (family == Family::autoregressive && sizes.width != 1) {
        throw Error(sqlstate::array_subscript_error,
                    concat("an autoregressive model has one number for each step, not ", sizes.width));
    }
    std::size_t numbers =
        family == Family::columns ? sizes.states * sizes.width * std::tuple_size_v<ColumnParameters> : 0;
    for (const ModelArray& array : arrays_of(family, sizes)) numbers += element_count(array.shape);
    check_limit(numbers, max_numbers, "numbers");
    return numbers;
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
