#include "pg/functions/points/precision.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/algorithms.hpp"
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

// Differences between numbers in this range have squares that float8 can hold.
constexpr double huge = 1e150;
constexpr double tiny = 1e-130;

bool is_tiny(double x) {
    return x != 0 && std::abs(x) < tiny;
}

// The vertices of shapes count as points.
spatial::Points numbers_of(const spatial::PointsOrShapes& rows) {
    const auto* shapes = std::get_if<geometry::Shapes>(&rows);
    if (shapes == nullptr) return std::get<spatial::Points>(rows);
    return {.doubles = {reinterpret_cast<const double*>(shapes->points.data()), 2 * shapes->points.size()}};
}

// Returns true if two rows differ, but only in tiny numbers. Those are the ones that would count as copies.
bool some_differ_in_tiny_numbers(Cpu& cpu, std::initializer_list<spatial::PointsOrShapes> inputs) {
    Vector<std::uint64_t> coarse;
    Vector<std::uint64_t> exact;
    for (const auto& input : inputs) {
        const spatial::Points points = numbers_of(input);
        const std::size_t first = coarse.size();
        coarse.resize(first + points.rows(), 0);
        exact.resize(coarse.size(), 0);
        cpu.for_each(
            points.rows(),
            [&](std::size_t row) {
                for (const double x : points.doubles.subspan(row * points.dimensions, points.dimensions)) {
                    coarse[first + row] = spatial::hash_with(coarse[first + row], is_tiny(x) ? 0 : x);
                    exact[first + row] = spatial::hash_with(exact[first + row], x);
                }
            },
            64);
    }
    auto order = indices(cpu, coarse.size());
    cpu.sort_pairs(coarse, order);
    const auto is_apart = [&](std::size_t i) {
        return i > 0 && coarse[i] == coarse[i - 1] && exact[order[i]] != exact[order[i - 1]];
    };
    return cpu.reduce(order.size(), false, is_apart, std::logical_or());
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

void require_measurable(const Call& call, std::initializer_list<spatial::PointsOrShapes> inputs, double least,
                        double greatest) {
    if (least == infinity || (least >= tiny && greatest <= huge)) return;
    for (const auto& input : inputs) {
        const spatial::Points points = numbers_of(input);
        if (is_angular(points.metric) || points.doubles.empty()) continue;
        const bool is_squared = points.metric == spatial::Metric::euclidean;
        const double bound = is_squared ? huge : huge * huge;
        call.run_on_cpu(points.doubles.size(), seconds_per::array_element, [&](Cpu& cpu) {
            const auto first_where = [&](auto test) {
                const std::size_t n = points.doubles.size();
                const std::size_t first = cpu.reduce(
                    n, n, [&](std::size_t i) { return test(points.doubles[i]) ? i : n; }, std::ranges::min);
                return first < n ? std::optional(points.doubles[first]) : std::nullopt;
            };
            const auto is_huge = [&](double x) { return std::abs(x) > bound && std::isfinite(x); };
            if (const auto x = greatest > bound ? first_where(is_huge) : std::nullopt) {
                throw Error(sqlstate::numeric_value_out_of_range,
                            concat("the number ", *x, " is too large to measure distances from"),
                            "Divide all rows by the same large number. If it stands for a missing value, "
                            "leave its row out.");
            }
            const auto x = is_squared && least < tiny ? first_where(is_tiny) : std::nullopt;
            if (x && some_differ_in_tiny_numbers(cpu, inputs)) {
                throw Error(sqlstate::numeric_value_out_of_range,
                            concat("some rows differ only in numbers as small as ", *x,
                                   ", so their distance is too small to measure"),
                            "Multiply all rows by the same large number, or round such numbers to 0.");
            }
        });
    }
}

}  // namespace shoal::pg
