#include "pg/server/datum.hpp"

#include <array>
#include <optional>

#include "core/memory.hpp"
#include "core/portable.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

class MemoryCharge {
public:
    explicit MemoryCharge(std::size_t bytes) : bytes_(bytes) { charge_host_memory(bytes); }
    MemoryCharge(const MemoryCharge&) = delete;
    MemoryCharge& operator=(const MemoryCharge&) = delete;
    ~MemoryCharge() { host_budget().refund(bytes_); }

private:
    std::size_t bytes_;
};

// The server converts a numeric through its text, which is slow. If the digits and the power of ten are both
// exact in float8, one multiplication or division gives the same result (Clinger, PLDI 1990).
//
// The short stored form is a header, and then digits in base 10,000. The header's highest two bits are 1 and
// 0. Then come the sign, six bits of display scale, and seven for the signed exponent of the first digit.
std::optional<double> short_numeric_of(std::string_view stored) {
    constexpr std::array powers{1e0, 1e4, 1e8, 1e12, 1e16, 1e20};
    constexpr int most_digits = 4;
    const char* next = stored.data();
    const auto header = take<std::uint16_t>(next);
    const auto digits = static_cast<int>(stored.size() / sizeof(std::uint16_t)) - 1;
    const int exponent = (header & 0x3F) - (header & 0x40) - (digits - 1);
    if (header >> 14 != 0b10 || digits > most_digits || std::abs(exponent) >= std::ssize(powers))
        return std::nullopt;
    std::int64_t whole = 0;
    for (int i = 0; i < digits; ++i) whole = whole * 10'000 + take<std::uint16_t>(next);
    if (whole > std::int64_t{1} << 53) return std::nullopt;
    const auto exact = static_cast<double>((header & 0x2000) != 0 ? -whole : whole);
    return exponent < 0 ? exact / powers[-exponent] : exact * powers[exponent];
}

}  // namespace

void* InCurrentContext::operator()(std::size_t bytes) const {
    // Charging a small value would cost more time than making it.
    constexpr std::size_t least_charged_bytes = std::size_t{64} << 10;
    if (bytes >= least_charged_bytes) create_in(CurrentMemoryContext, [&] { return MemoryCharge(bytes); });
    void* memory = server([&] { return palloc(bytes); });
    prefer_huge_pages(memory, bytes);
    return memory;
}

Datum text_datum(std::string_view text) {
    return server([&] {
        return PointerGetDatum(cstring_to_text_with_len(text.data(), static_cast<int>(text.size())));
    });
}

bool is_number_type(Oid type) {
    return type == FLOAT8OID || type == FLOAT4OID || is_integer_type(type) || type == NUMERICOID;
}

double number_of(Datum value, Oid type) {
    if (type == FLOAT8OID) return DatumGetFloat8(value);
    if (type == FLOAT4OID) return DatumGetFloat4(value);
    if (is_integer_type(type)) return static_cast<double>(integer_of(value, type));
    check_for_interrupts();
    if (const auto number = short_numeric_of(text_view(value))) return *number;
    return server([&] { return DatumGetFloat8(DirectFunctionCall1(numeric_float8, value)); });
}

Datum required(NullableDatum argument, std::string_view name) {
    if (argument.isnull) throw Error(sqlstate::null_value_not_allowed, concat(name, " must not be NULL"));
    return argument.value;
}

double read_number(NullableDatum argument, std::string_view name, bool (*is_allowed)(double),
                   std::string_view rule, const char* hint) {
    const double number = DatumGetFloat8(required(argument, name));
    if (is_allowed(number)) return number;
    throw Error(sqlstate::invalid_parameter_value, concat(name, " must be ", rule, ", not ", number), hint);
}

std::size_t read_count(NullableDatum argument, std::string_view name, int32 least) {
    const int32 count = DatumGetInt32(required(argument, name));
    if (count >= least) return count;
    throw Error(sqlstate::invalid_parameter_value, concat(name, " must be ", least, " or more, not ", count));
}

std::string type_name(Oid type) {
    return server([&] { return format_type_be(type); });
}

std::string value_text(NullableDatum value, Oid type) {
    if (value.isnull) return "NULL";
    return server([&] {
        Oid output = InvalidOid;
        bool is_varlena = false;
        getTypeOutputInfo(type, &output, &is_varlena);
        return OidOutputFunctionCall(output, value.value);
    });
}

void check_row_count(std::size_t rows) {
    if (rows <= max_rows) return;
    throw Error(sqlstate::program_limit_exceeded, concat(rows, " rows are more than the limit of ", max_rows),
                "Split the job by region, tenant or sequence.");
}

Datum result_record(FunctionCallInfo fcinfo, std::initializer_list<NullableDatum> columns) {
    constexpr std::size_t max_columns = 16;
    std::array<Datum, max_columns> values{};
    std::array<bool, max_columns> nulls{};
    for (std::size_t i = 0; i < columns.size(); ++i) {
        values.at(i) = columns.begin()[i].value;
        nulls.at(i) = columns.begin()[i].isnull;
    }
    return server([&] {
        TupleDesc description = nullptr;
        get_call_result_type(fcinfo, nullptr, &description);
        return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(description), values.data(), nulls.data()));
    });
}

}  // namespace shoal::pg
