#include "engines/hmm/model/fields.hpp"

#include <numeric>

namespace shoal::hmm {
namespace {

// A row of probabilities is kept as it is if its sum is this close to 1, and otherwise rescaled if this
// close.
constexpr double exact_sum_tolerance = 1e-12;
constexpr double rescaled_sum_tolerance = 0.02;

// Sums pairwise. The error of a plain sum could make a long row be rescaled again whenever it is read.
double accurate_sum(std::span<const double> values) {
    constexpr std::size_t longest_plain_sum = 512;
    if (values.size() <= longest_plain_sum) return std::reduce(values.begin(), values.end());
    return accurate_sum(values.first(values.size() / 2)) + accurate_sum(values.subspan(values.size() / 2));
}

}  // namespace

std::string shape_text(const Shape& shape) {
    std::string text;
    for (const std::size_t extent : shape) text += concat(text.empty() ? "" : " x ", extent);
    return text.empty() ? "0" : text;
}

std::string subscripts_text(const Shape& shape, std::size_t position) {
    std::string text;
    for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
        text.insert(0, concat("[", position % shape[axis] + 1, "]"));
    return text;
}

void reject_model(std::string message, std::string hint) {
    throw Error(sqlstate::invalid_parameter_value, std::move(message), std::move(hint));
}

void reject_shape(std::string_view name, const Tensor& tensor, std::string_view expected) {
    throw Error(sqlstate::array_subscript_error,
                concat(name, " has size ", shape_text(tensor.shape), ", but must have size ", expected));
}

void reject_element(std::string_view name, const Tensor& tensor, std::size_t position,
                    std::string_view rule) {
    reject_model(concat(name, subscripts_text(tensor.shape, position), " is ", tensor.values[position],
                        ", but must be ", rule));
}

Tensor take_field(std::optional<Tensor>& field, std::string_view name) {
    if (!field) throw Error(sqlstate::null_value_not_allowed, concat("the model needs ", name));
    return *std::exchange(field, std::nullopt);
}

std::size_t dimensions_of(std::string_view name, const Tensor& tensor, const Shape& rows) {
    const bool begins_with_rows = std::ranges::mismatch(rows, tensor.shape).in1 == rows.end();
    if (tensor.values.empty() || tensor.shape.size() > rows.size() + 1 || !begins_with_rows)
        reject_shape(name, tensor,
                     concat(shape_text(rows), ", or ", shape_text(rows), " x D for D dimensions"));
    return tensor.values.size() / element_count(rows);
}

void check_finite(const Job& job, std::string_view name, Tensor& tensor) {
    check_values(job, name, tensor, "finite", [](double /*value*/) { return true; });
}

void check_variances(const Job& job, std::string_view name, Tensor& tensor) {
    check_values(job, name, tensor, "a positive variance", [](double value) { return value > 0; });
}

Vector<double> checked_distributions(const Job& job, std::string_view name, Tensor tensor) {
    check_values(job, name, tensor, "a probability", [](double value) { return value >= 0; });
    const std::size_t width = tensor.shape.back();
    for (std::size_t first = 0; first < tensor.values.size(); first += width) {
        job.check_stop();
        const std::span<double> row(&tensor.values[first], width);
        const double sum = accurate_sum(row);
        if (std::abs(sum - 1) <= exact_sum_tolerance) continue;
        if (std::abs(sum - 1) > rescaled_sum_tolerance + exact_sum_tolerance) {
            const bool is_matrix = tensor.shape.size() == 2;
            reject_model(concat(is_matrix ? concat("row ", first / width + 1, " of ") : "", name, " sums to ",
                                sum, ", not 1"),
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
        if (!is_utf8_text(names[i])) reject_model(concat(field, "[", i + 1, "] is not UTF-8 text"));
        if (!seen.add_next([&] { job.check_stop(); }))
            reject_model(concat(field, "[", i + 1, "] repeats \"", names[i], "\""));
        bytes += json_string(names[i]).size() + 2;
        check_name_bytes(field, bytes);
    }
}

}  // namespace shoal::hmm
