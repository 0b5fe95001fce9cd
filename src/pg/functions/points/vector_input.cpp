#include "pg/functions/points/vector_input.hpp"

#include <cmath>

#include "pg/functions/points/precision.hpp"
#include "pg/server/array.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

template <class T>
void reject_nans(std::span<const T> vector) {
    // This counts rather than searches, so that the loop vectorises.
    int nans = 0;
    for (const T x : vector) nans += std::isnan(x) ? 1 : 0;
    if (nans == 0) return;
    const auto position = std::ranges::find_if(vector, [](T x) { return std::isnan(x); }) - vector.begin();
    throw Error(sqlstate::data_exception, concat("element ", position + 1, " of a vector is NaN"),
                "Leave such rows out, or make their vector NULL.");
}

}  // namespace

void VectorInput::add(const Call& call, const InputBlock& input) {
    is_number_type(type_) ? add_numbers(call, input) : add_arrays(call, input);
}

void VectorInput::add_numbers(const Call& call, const InputBlock& input) {
    grow(doubles_, input.selection.selected(), input.most_selected());
    input.for_each_selected(call, seconds_per::point,
                            [&](std::size_t i, Index position, bool /*is_isolated*/) {
                                const Datum value = input.values[i].value;
                                doubles_[position] = number_of(value, type_);
                                if (is_angular(metric_)) {
                                    spatial::moderate_length({&doubles_[position], 1});
                                } else {
                                    require_exact(value, type_, doubles_[position]);
                                }
                                reject_nans<double>({&doubles_[position], 1});
                            });
}

void VectorInput::add_arrays(const Call& call, const InputBlock& input) {
    const Detoasted values(call, input.values, input.block.size);
    if (dimensions_ == 0) input.for_first_selected([&](std::size_t i) { learn_length(values[i].value); });
    const std::size_t size = input.selection.selected() * dimensions_;
    const std::size_t most = input.most_selected() * dimensions_;
    fits_floats_ ? grow(floats_, size, most) : grow(doubles_, size, most);
    const double seconds = seconds_per::point + seconds_per::array_element * static_cast<double>(dimensions_);
    input.for_each_selected(call, seconds, [&](std::size_t i, Index position, bool /*is_isolated*/) {
        store(position, values[i].value);
    });
}

void VectorInput::learn_length(Datum array) {
    const NumberArray first(array);
    const std::size_t length = first.size();
    if (length == 0) {
        throw Error(sqlstate::array_subscript_error, "a vector has no elements",
                    "Leave such rows out, or make their vector NULL.");
    }
    if (length > spatial::max_dimensions) {
        throw Error(
            sqlstate::program_limit_exceeded,
            concat("a vector of ", length, " elements is past the limit of ", spatial::max_dimensions));
    }
    dimensions_ = length;
    fits_floats_ = first.element_type() == FLOAT4OID || first.element_type() == INT2OID;
}

void VectorInput::store(std::size_t row, Datum value) {
    const NumberArray array(value);
    if (array.size() != dimensions_) {
        throw Error(sqlstate::array_subscript_error,
                    concat("a vector of length ", array.size(), " differs from the earlier rows' length ",
                           dimensions_));
    }
    if (const auto position = array.first_null()) {
        throw Error(sqlstate::null_value_not_allowed,
                    concat("element ", *position + 1, " of a vector is NULL"),
                    "Fill it in, or make the whole vector NULL.");
    }
    const auto copy_to = [&]<class T>(Vector<T>& values) {
        array.copy_to(&values[row * dimensions_]);
        reject_nans<T>({&values[row * dimensions_], dimensions_});
    };
    fits_floats_ ? copy_to(floats_) : copy_to(doubles_);
    if (fits_floats_) return;
    const std::span<double> vector(&doubles_[row * dimensions_], dimensions_);
    // Neither rounding nor scaling moves a direction, which is all that the cosine measures.
    is_angular(metric_) ? spatial::moderate_length(vector)
                        : require_exact_elements(value, array.element_type(), vector);
}

void VectorInput::unify(const Call& call, VectorInput& a, VectorInput& b) {
    const spatial::Points of_a = a.points();
    const spatial::Points of_b = b.points();
    if (of_a.rows() == 0 || of_b.rows() == 0) return;
    if (of_a.dimensions != of_b.dimensions) {
        throw Error(sqlstate::array_subscript_error,
                    concat("the vectors of a have length ", of_a.dimensions, ", but those of b have length ",
                           of_b.dimensions));
    }
    if (a.fits_floats_ == b.fits_floats_) return;
    VectorInput& narrow = a.fits_floats_ ? a : b;
    narrow.doubles_ = call.tabulate(narrow.floats_.size(), seconds_per::array_element,
                                    [&](std::size_t i) -> double { return narrow.floats_[i]; });
    narrow.floats_ = Vector<float>();
    narrow.fits_floats_ = false;
}

spatial::Points VectorInput::points() const {
    return {std::max<std::size_t>(dimensions_, 1), metric_, doubles_, floats_};
}

}  // namespace shoal::pg
