// The checks that turn the fields that users wrote into the parts of a model. Each throws an Error that names
// the field and the bad element.
#pragma once

#include <algorithm>
#include <cmath>

#include "engines/hmm/model/model.hpp"

namespace shoal::hmm {

// These return text such as "3 x 2", and the subscripts of an element, such as "[2][1]".
std::string shape_text(const Shape& shape);
std::string subscripts_text(const Shape& shape, std::size_t position);

[[noreturn]] void reject_model(std::string message, std::string hint = {});
[[noreturn]] void reject_shape(std::string_view name, const Tensor& tensor, std::string_view expected);
[[noreturn]] void reject_element(std::string_view name, const Tensor& tensor, std::size_t position,
                                 std::string_view rule);

// Moves a required field out. make_model refuses the fields that nothing took.
Tensor take_field(std::optional<Tensor>& field, std::string_view name);

// Returns D for an array of size `rows` x D, or 1 for one of size `rows`.
std::size_t dimensions_of(std::string_view name, const Tensor& tensor, const Shape& rows);

// Checks that each value is finite and allowed. It also turns -0 into 0, so that equal models have equal
// bits.
template <class Allowed>
void check_values(const Job& job, std::string_view name, Tensor& tensor, std::string_view rule,
                  Allowed allowed) {
    const auto is_wrong = [&](double value) { return !std::isfinite(value) || !allowed(value); };
    job.for_blocks(tensor.values.size(), [&](std::size_t begin, std::size_t end) {
        const std::span<double> part(&tensor.values[begin], end - begin);
        for (double& value : part) value += 0.0;
        const auto wrong = std::ranges::find_if(part, is_wrong);
        if (wrong != part.end()) reject_element(name, tensor, begin + (wrong - part.begin()), rule);
    });
}

void check_finite(const Job& job, std::string_view name, Tensor& tensor);
void check_variances(const Job& job, std::string_view name, Tensor& tensor);

// Checks that each row is a probability distribution, and rescales a row whose sum is only near 1.
Vector<double> checked_distributions(const Job& job, std::string_view name, Tensor tensor);

// Checks that there are `expected` names, and that they are distinct UTF-8 text within the size limit.
void check_names(const Job& job, std::string_view field, const Names& names, std::size_t expected);

}  // namespace shoal::hmm
