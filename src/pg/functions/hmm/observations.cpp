#include "pg/functions/hmm/observations.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "pg/server/array.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using hmm::ObservationKind;

std::string row_text(RowNumber row) {
    return row ? concat(" in row ", *row + 1) : "";
}

bool is_read_as_text(const ValueText& type) {
    return type.is_string() || type.base_type() == BOOLOID;
}

}  // namespace

std::string place_text(std::string_view name, ArrayType* array, std::size_t position, RowNumber row) {
    std::string subscripts;
    for (int axis = array != nullptr ? ARR_NDIM(array) : 0; axis-- > 0;) {
        const std::size_t extent = ARR_DIMS(array)[axis];
        subscripts.insert(
            0, concat("[", ARR_LBOUND(array)[axis] + static_cast<std::int64_t>(position % extent), "]"));
        position /= extent;
    }
    return concat(name, subscripts, row_text(row));
}

ObservationReader::ObservationReader(const hmm::PreparedModel& model)
    : family_(model.model().family),
      columns_(model.model().column_families),
      dimensions_(model.model().dimensions),
      unknown_is_missing_(model.model().unknown_is_missing),
      vocabulary_("obs", model.symbols()) {}

ObservationReader::ObservationReader(const hmm::Model& outline)
    : family_(outline.family),
      columns_(outline.column_families),
      dimensions_(outline.dimensions),
      vocabulary_("obs") {}

void ObservationReader::add_sequence(ArrayType* array, RowNumber row, hmm::SequenceStore& store) {
    const int axes = ARR_NDIM(array);
    if (axes == 0) return store.close(0);
    if (axes > 2) {
        throw Error(sqlstate::array_subscript_error,
                    concat("obs", row_text(row), " must be an array of one or two dimensions, not ", axes));
    }
    check_width(axes == 2 ? ARR_DIMS(array)[1] : 1, row, false);
    add_elements(array, row, store);
    store.close(ARR_DIMS(array)[0]);
}

hmm::Sequences ObservationReader::only_sequence(ArrayType* array, hmm::SequenceStore& store) {
    if (const auto codes = as_codes(array)) {
        store.close(codes->size());
        return {store.bounds, *codes, {}};
    }
    add_sequence(array, std::nullopt, store);
    return store.view();
}

void ObservationReader::add_step(NullableDatum value, Oid type, bool is_array, RowNumber row,
                                 hmm::SequenceStore& store) {
    const Place place{nullptr, 0, row};
    if (is_array && !value.isnull) {
        ArrayType* array = array_of(value.value);
        if (ARR_NDIM(array) > 1) require_list(array, concat("obs", row_text(row)));
        // An empty array, as ARRAY(SELECT ...) gives for no rows, is a missing step like NULL.
        value.isnull = ARR_NDIM(array) == 0;
        if (!value.isnull) {
            check_width(size_of(array), row, true);
            return add_elements(array, row, store);
        }
    }
    if (kind_ == ObservationKind::symbol) {
        if (!value.isnull) vocabulary_.set_type(type);
        store.codes.push_back(code_of(value, place));
    } else if (value.isnull) {
        store.numbers.insert(store.numbers.end(), dimensions_, hmm::missing_number);
    } else {
        check_width(1, row, true);
        const ValueText& kind = number_type(type);
        store.numbers.push_back(is_read_as_text(kind) ? parse_number(value.value, place)
                                                      : number_of(value.value, kind.base_type()));
        check_number(store.numbers.back(), place);
    }
}

void ObservationReader::add_steps(Values values, std::size_t count, Oid type, bool is_array,
                                  std::size_t first_row, hmm::SequenceStore& store) {
    const bool takes_doubles =
        type == FLOAT8OID && kind_at(0) == ObservationKind::numbers && dimensions_ == 1;
    for_each_on_backend(0, count, [&](std::size_t i) {
        const NullableDatum value = values[i];
        // This is the usual case, and it needs none of add_step()'s conversions.
        if (takes_doubles && !value.isnull && std::isfinite(DatumGetFloat8(value.value)))
            return store.numbers.push_back(DatumGetFloat8(value.value));
        add_step(value, type, is_array, first_row + i, store);
    });
}

// The array's own elements, if they are already valid codes.
std::optional<std::span<const std::int32_t>> ObservationReader::as_codes(ArrayType* array) const {
    if (kind_ != ObservationKind::symbol || !vocabulary_.is_counting()) return std::nullopt;
    if (ARR_ELEMTYPE(array) != INT4OID || ARR_NDIM(array) != 1 || ARR_HASNULL(array)) return std::nullopt;
    const std::span<const std::int32_t> codes(elements_of<std::int32_t>(array), ARR_DIMS(array)[0]);
    const auto symbols = static_cast<std::int32_t>(vocabulary_.names().size());
    // This turns negative if any code is out of range. The compiler can vectorise that.
    std::int32_t signs = 0;
    for (const std::int32_t code : codes) signs |= (code - 1) | (symbols - code);
    return signs >= 0 ? std::optional(codes) : std::nullopt;
}

void ObservationReader::add_elements(ArrayType* array, RowNumber row, hmm::SequenceStore& store) {
    if (const auto codes = as_codes(array)) {
        store.codes.resize(store.codes.size() + codes->size());
        std::ranges::copy_backward(*codes, store.codes.end());
        return;
    }
    if (kind_ == ObservationKind::symbol) {
        vocabulary_.set_type(ARR_ELEMTYPE(array));
        return for_elements(array, [&](std::size_t position, NullableDatum value) {
            store.codes.push_back(code_of(value, {array, position, row}));
        });
    }
    const std::size_t size = size_of(array);
    store.numbers.resize(store.numbers.size() + size);
    const std::span<double> numbers = std::span(store.numbers).last(size);
    if (is_read_as_text(number_type(ARR_ELEMTYPE(array)))) {
        for_elements(array, [&](std::size_t position, NullableDatum value) {
            numbers[position] =
                value.isnull ? hmm::missing_number : parse_number(value.value, {array, position, row});
            if (!value.isnull) check_number(numbers[position], {array, position, row});
        });
    } else {
        const NumberArray given(PointerGetDatum(array));
        given.copy_to(numbers.data(), hmm::missing_number);
        for (std::size_t position = 0; position < size; ++position) {
            check_for_interrupts();
            const bool is_plain =
                std::isfinite(numbers[position]) && kind_at(position) == ObservationKind::numbers;
            if (!is_plain && !given.is_null(position))
                check_number(numbers[position], {array, position, row});
        }
    }
    for (std::size_t position = 0;
         position < size && kind_ == ObservationKind::log_likelihoods && ARR_HASNULL(array); ++position) {
        if (position % dimensions_ == 0 ||
            hmm::is_missing(numbers[position]) == hmm::is_missing(numbers[position - 1]))
            continue;
        const Place null_one{array, hmm::is_missing(numbers[position]) ? position : position - 1, row};
        throw Error(sqlstate::null_value_not_allowed,
                    concat(null_one.text(), " is NULL, but other scores of its step are not"),
                    "Use -Infinity to rule a state out, or NULL for all scores of a missing step.");
    }
}

std::int32_t ObservationReader::code_of(NullableDatum value, const Place& place) {
    if (value.isnull) return hmm::missing_code;
    const std::int32_t code = vocabulary_.code_of(value.value);
    if (code != hmm::unknown_code) return code;
    if (unknown_is_missing_) return hmm::missing_code;
    const std::string symbol(from_utf8(vocabulary_.text_of(value.value)));
    const std::size_t count = vocabulary_.names().size();
    throw Error(sqlstate::invalid_parameter_value,
                concat(place.text(), " is \"", symbol, "\", which is not a symbol of the model"),
                vocabulary_.is_counting() && symbol == "0"
                    ? concat("For codes that count from 0, pass hmm_categorical symbols => ARRAY(SELECT "
                             "generate_series(0, ",
                             count - 1, ")).")
                    : "To treat such symbols as missing, make the model with unknown => 'missing'.",
                vocabulary_.is_counting() ? concat("The model's symbols are 1 to ", count, ".") : "");
}

const ValueText& ObservationReader::number_type(Oid type) {
    if (type == number_type_) return *number_text_;
    number_type_ = InvalidOid;
    number_text_.emplace(type, "obs");
    const bool are_flags = number_text_->base_type() == BOOLOID &&
                           std::ranges::count(columns_, hmm::ColumnFamily::bernoulli) > 0;
    if (!number_text_->is_string() && !is_number_type(number_text_->base_type()) && !are_flags) {
        throw Error(sqlstate::datatype_mismatch,
                    concat(hmm::a_model_of(family_), " needs numbers, not values of type ", type_name(type)));
    }
    number_type_ = type;
    return *number_text_;
}

double ObservationReader::parse_number(Datum value, const Place& place) {
    const std::string text((*number_text_)(value));
    if (bool flag = false;
        kind_at(place.position) == ObservationKind::flags && parse_bool(text.c_str(), &flag))
        return flag ? 1 : 0;
    char* end = nullptr;
    errno = 0;
    const double number = std::strtod(text.c_str(), &end);
    const bool overflows = errno == ERANGE && std::isinf(number);
    if (end != text.c_str() && !overflows &&
        text.find_first_not_of(" \t\r\n", end - text.c_str()) == std::string::npos) {
        return number;
    }
    throw Error(sqlstate::invalid_text_representation,
                concat(place.text(), " is \"", from_utf8(text), "\", but ", hmm::a_model_of(family_),
                       " needs a number"));
}

void ObservationReader::check_number(double number, const Place& place) const {
    constexpr double largest_count = 0x1p63;
    const auto reject = [&](std::string_view rule) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat(place.text(), " is ", number, ", but must be ", rule),
                    std::isnan(number) ? "Use NULL for a missing value." : "");
    };
    const ObservationKind kind = kind_at(place.position);
    if (kind == ObservationKind::log_likelihoods) {
        if (!(number < infinity)) reject("finite or -Infinity");
    } else if (!std::isfinite(number)) {
        reject("finite");
    } else if (kind == ObservationKind::amounts && number < 0) {
        reject("0 or more in a gamma column");
    } else if (kind == ObservationKind::flags && number != 0 && number != 1) {
        reject("0 or 1 in a bernoulli column");
    } else if (kind == ObservationKind::counts &&
               (number < 0 || number != std::floor(number) || number > largest_count)) {
        reject("a count");
    }
}

void ObservationReader::check_width(std::size_t width, RowNumber row, bool is_one_step) {
    const bool is_symbol = kind_ == ObservationKind::symbol;
    if (dimensions_ == 0 && !is_symbol) {
        hmm::check_size(family_, {.width = width});
        dimensions_ = std::max<std::size_t>(width, 1);
    }
    const std::size_t expected = is_symbol ? 1 : dimensions_;
    if (width == expected) return;
    throw Error(sqlstate::array_subscript_error,
                concat("obs", row_text(row), " has ", width, width == 1 ? " value" : " values",
                       " for each step, but must have ", expected),
                is_symbol && is_one_step
                    ? "A step is one symbol. For several numbers a step, set the option emission."
                : is_symbol ? "A row holds one sequence of symbols. For several numbers a step, use Gaussian "
                              "or Poisson emissions."
                : is_one_step
                    ? "Each row is one step, with a value for each dimension. A missing value is NULL."
                    : concat("A sequence of T steps is a T x ", expected, " array."));
}

}  // namespace shoal::pg
