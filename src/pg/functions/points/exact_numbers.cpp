#include "pg/functions/points/exact_numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "pg/server/array.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

bool is_large(double x) {
    return std::abs(x) >= 0x1p53 && std::isfinite(x);
}

// The server's cast from float8 keeps only 15 digits, so the comparison goes through all the digits as text.
bool equals_exactly(Datum numeric, double whole) {
    std::array<char, std::numeric_limits<double>::max_exponent10 + 3> digits{};
    std::to_chars(digits.data(), &digits.back(), whole, std::chars_format::fixed, 0);
    return server([&] {
        const Datum exact = DirectFunctionCall3(numeric_in, CStringGetDatum(digits.data()),
                                                ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
        return DatumGetBool(DirectFunctionCall2(numeric_eq, numeric, exact));
    });
}

[[noreturn]] void reject(std::string_view number) {
    throw Error(sqlstate::numeric_value_out_of_range,
                concat("the number ", number, " has more digits than float8 can hold"),
                "Subtract the same large number from every row, or cast to float8 to accept the rounding.");
}

}  // namespace

void require_exact(Datum number, Oid type, double rounded) {
    if (!is_large(rounded)) return;
    if (type == INT8OID && static_cast<int128>(rounded) != DatumGetInt64(number)) {
        reject(concat(DatumGetInt64(number)));
    }
    if (type == NUMERICOID && !equals_exactly(number, rounded)) reject(value_text(not_null(number), type));
}

void require_exact_elements(Datum array, Oid element_type, std::span<const double> rounded) {
    if ((element_type != INT8OID && element_type != NUMERICOID) || std::ranges::none_of(rounded, is_large))
        return;
    ArrayType* elements = array_of(array);
    const char* numeric = ARR_DATA_PTR(elements);
    for (std::size_t i = 0; i < rounded.size(); ++i) {
        if (element_type == INT8OID) {
            require_exact(Int64GetDatum(elements_of<int64>(elements)[i]), INT8OID, rounded[i]);
        } else {
            require_exact(PointerGetDatum(numeric), NUMERICOID, rounded[i]);
            numeric += INTALIGN(VARSIZE_ANY(numeric));
        }
    }
}

}  // namespace shoal::pg
