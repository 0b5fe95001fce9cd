// Integers, times and floats are their own codes. The code of any other value is its rank, which is found in
// three steps:
//
// 1. Threads sort the values by their bytes. That brings copies together, so that each distinct value is
//    looked at only once from here on.
// 2. The backend checks with the type's own comparison whether the distinct values are now in order. They are
//    for uuids, for text under the C collation, and for most codes and numbers under other collations.
// 3. If they are not, the server sorts them.
#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "core/algorithms.hpp"
#include "pg/input/sorting/row_order.hpp"
#include "pg/input/sorting/tuple_sorter.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

constexpr std::size_t digit_bytes = 7;
// One thread sorts up to this many rows by comparing them.
constexpr std::size_t few_rows = 1 << 14;

using Codes = Vector<std::uint64_t>;
using StringOf = FunctionRef<std::string_view(Index)>;

std::uint64_t integer_code(int64 value) {
    return static_cast<std::uint64_t>(value) ^ sign_bit;
}

// The server sorts NaN after every number.
std::uint64_t float_code(double value) {
    return std::isnan(value) ? sort_key(infinity) + 1 : sort_key(value);
}

// Returns nothing unless the key is in the usual order, or its reverse, of a type that is its own code.
std::optional<Codes> direct_codes(const Call& call, const Column& column, const SortKey& key) {
    const TypeCacheEntry* type =
        server([&] { return lookup_type_cache(getBaseType(key.type), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR); });
    if (key.sort_operator != type->lt_opr && key.sort_operator != type->gt_opr) return std::nullopt;
    const std::uint64_t reversal = key.sort_operator == type->lt_opr ? 0 : ~std::uint64_t{0};
    const auto encode = [&](auto code_of) {
        return call.tabulate(column.size(), seconds_per::integer,
                             [&](std::size_t row) { return code_of(column[row].value) ^ reversal; });
    };
    switch (type->type_id) {
        case BOOLOID:
            return encode([](Datum value) { return integer_code(DatumGetBool(value) ? 1 : 0); });
        case INT2OID:
            return encode([](Datum value) { return integer_code(DatumGetInt16(value)); });
        case INT4OID:
        case DATEOID:
            return encode([](Datum value) { return integer_code(DatumGetInt32(value)); });
        case OIDOID:
            return encode([](Datum value) { return integer_code(DatumGetObjectId(value)); });
        case INT8OID:
        case TIMEOID:
        case TIMESTAMPOID:
        case TIMESTAMPTZOID:
            return encode([](Datum value) { return integer_code(DatumGetInt64(value)); });
        case FLOAT4OID:
            return encode([](Datum value) { return float_code(DatumGetFloat4(value)); });
        case FLOAT8OID:
            return encode([](Datum value) { return float_code(DatumGetFloat8(value)); });
        default:
            return std::nullopt;
    }
}

// The lowest byte counts the bytes that are there, so that a string sorts before those that it begins.
std::uint64_t digit_at(std::string_view string, std::size_t depth) {
    const std::string_view bytes = string.substr(depth, digit_bytes);
    std::uint64_t digit = bytes.size();
    for (std::size_t i = 0; i < bytes.size(); ++i)
        digit |= std::uint64_t{static_cast<unsigned char>(bytes[i])} << (8 * (digit_bytes - i));
    return digit;
}

bool ends_within(std::uint64_t digit) {
    return (digit & 0xFF) < digit_bytes;
}

std::size_t common_prefix(const Cpu& cpu, std::span<const Index> rows, StringOf string_of) {
    const std::string_view first = string_of(rows[0]);
    const auto shared_with_first = [&](std::size_t i) {
        return static_cast<std::size_t>(std::ranges::mismatch(first, string_of(rows[i])).in1 - first.begin());
    };
    return cpu.reduce(rows.size(), first.size(), shared_with_first, std::ranges::min);
}

void sort_by_comparing(std::span<Index> rows, StringOf string_of) {
    std::ranges::stable_sort(rows, {}, string_of);
}

// Sorts by one digit and finishes the short runs of equal digits. Adds the long runs to `unfinished`.
void sort_by_digit(const Cpu& cpu, std::span<Index> rows, StringOf string_of,
                   std::vector<std::span<Index>>& unfinished) {
    const std::size_t n = rows.size();
    const std::size_t depth = common_prefix(cpu, rows, string_of);
    Vector<std::uint64_t> digits(n);
    Vector<Index> sorted(n);
    cpu.for_each(n, [&](std::size_t i) {
        digits[i] = digit_at(string_of(rows[i]), depth);
        sorted[i] = rows[i];
    });
    cpu.sort_pairs(digits, sorted);
    cpu.for_each(n, [&](std::size_t i) { rows[i] = sorted[i]; });

    const auto begins_run = [&](std::size_t i) {
        return (i == 0 || digits[i] != digits[i - 1]) && digits[i] == digits[i + 1] &&
               !ends_within(digits[i]);
    };
    const Vector<Index> starts = indices_where(cpu, n - 1, begins_run);
    const auto run_at = [&](std::size_t start) {
        const auto end = std::upper_bound(digits.begin() + start, digits.end(), digits[start]);
        return rows.subspan(start, end - digits.begin() - start);
    };
    const auto is_long = [&](std::size_t start) {
        return start + few_rows < n && digits[start + few_rows] == digits[start];
    };
    const auto finish_if_short = [&](std::size_t i) {
        if (!is_long(starts[i])) sort_by_comparing(run_at(starts[i]), string_of);
    };
    cpu.for_each(starts.size(), finish_if_short, 1 + starts.size() * few_rows / n / 4);
    for (const Index start : starts) {
        if (is_long(start)) unfinished.push_back(run_at(start));
    }
}

// Sorts `rows` as memcmp() orders their strings. It is a most-significant-digit radix sort whose digits are
// the next seven bytes in which the strings differ.
void sort_by_bytes(const Cpu& cpu, std::span<Index> rows, StringOf string_of) {
    if (rows.size() <= few_rows) return sort_by_comparing(rows, string_of);
    for (std::vector unfinished{rows}; !unfinished.empty();) {
        const std::span<Index> run = unfinished.back();
        unfinished.pop_back();
        sort_by_digit(cpu, run, string_of, unfinished);
    }
}

// The distinct values of a column, in the order of their bytes.
struct DistinctValues {
    Vector<Index> rows;    // These are all rows that are not NULL.
    Vector<Index> starts;  // The rows of each value begin here.

    std::size_t size() const { return starts.size(); }
    Index first_row(std::size_t value) const { return rows[starts[value]]; }
};

DistinctValues distinct_values(const Call& call, Values values, std::size_t rows, TypeLayout layout) {
    const auto stored_bytes = [&](Index row) -> std::string_view {
        const Datum& value = values.datum(row);
        if (layout.by_value) return {reinterpret_cast<const char*>(&value), sizeof value};
        if (layout.is_varlena()) return text_view(value);
        const char* start = DatumGetCString(value);
        return layout.length > 0 ? std::string_view(start, layout.length) : start;
    };
    DistinctValues distinct;
    call.run_on_cpu(rows, seconds_per::sorted_text, [&](Cpu& cpu) {
        cpu.job().enter("sorting keys");
        // A value may be so long that even a few comparisons take time.
        const auto bytes_of = [&](Index row) {
            cpu.job().check_stop();
            return stored_bytes(row);
        };
        auto& sorted = distinct.rows;
        sorted = indices_where(cpu, rows, [&](std::size_t row) { return !values[row].isnull; });
        sort_by_bytes(cpu, sorted, bytes_of);
        distinct.starts = indices_where(cpu, sorted.size(), [&](std::size_t i) {
            return i == 0 || bytes_of(sorted[i]) != bytes_of(sorted[i - 1]);
        });
    });
    return distinct;
}

// Ranks the distinct values in the given order. Returns false if that is not the key's order.
bool rank_in_order(Values values, const DistinctValues& distinct, FunctionRef<Index(std::size_t)> value_at,
                   const SortKey& key, Vector<Index>& ranks) {
    constexpr std::size_t prefetch_distance = 16;
    const ScratchContext scratch;
    SortSupportData order{};
    order.ssup_cxt = CurrentMemoryContext;
    order.ssup_collation = key.collation;
    const auto datum_at = [&](std::size_t i) { return values[distinct.first_row(value_at(i))].value; };
    return server([&] {
        PrepareSortSupportFromOrderingOp(key.sort_operator, &order);
        Index rank = 0;
        for (std::size_t i = 0; i < distinct.size(); ++i) {
            CHECK_FOR_INTERRUPTS();
            if (i + 2 * prefetch_distance < distinct.size()) {
                __builtin_prefetch(&values.datum(distinct.first_row(value_at(i + 2 * prefetch_distance))));
                __builtin_prefetch(DatumGetPointer(datum_at(i + prefetch_distance)));
            }
            const int sign =
                i == 0 ? 0 : ApplySortComparator(datum_at(i - 1), false, datum_at(i), false, &order);
            if (sign > 0) return false;
            rank += sign < 0 ? 1 : 0;
            ranks[value_at(i)] = rank;
        }
        return true;
    });
}

Vector<Index> sorted_by_server(Values values, const DistinctValues& distinct, const SortKey& key) {
    const ScratchContext scratch;
    TupleDesc description = server([&] {
        TupleDesc one_column = CreateTemplateTupleDesc(1);
        TupleDescInitEntry(one_column, 1, nullptr, key.type, -1, 0);
        return one_column;
    });
    SortKey only_key = key;
    only_key.column = 0;
    TupleSorter sorter(description, {&only_key, 1});
    for (std::size_t i = 0; i < distinct.size(); ++i)
        sorter.add([&](std::size_t /*column*/) { return values[distinct.first_row(i)]; });
    sorter.sort();
    Vector<Index> order(distinct.size());
    for (Index& value : order) value = sorter.position_of(sorter.next());
    sorter.close();
    return order;
}

Codes rank_codes(const Call& call, const Column& column, const SortKey& key) {
    const Detoasted detoasted(call, column.values(), column.size());
    const Values values = detoasted.values();
    const DistinctValues distinct = distinct_values(call, values, column.size(), column.layout());

    Vector<Index> ranks(distinct.size());
    const auto rank = [&](const auto& value_at) {
        return rank_in_order(values, distinct, value_at, key, ranks);
    };
    if (!rank([](std::size_t i) { return static_cast<Index>(i); }) &&
        !rank([&](std::size_t i) { return static_cast<Index>(distinct.size() - 1 - i); })) {
        const Vector<Index> order = sorted_by_server(values, distinct, key);
        if (!rank([&](std::size_t i) { return order[i]; })) {
            throw Error(sqlstate::data_exception,
                        concat("the comparison function of type ", type_name(key.type), " is inconsistent"));
        }
    }

    Codes codes(column.size());
    call.run_on_cpu(codes.size(), seconds_per::sorted_text / 10, [&](Cpu& cpu) {
        cpu.for_ranges(distinct.rows.size(), Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
            std::size_t next = std::ranges::upper_bound(distinct.starts, begin) - distinct.starts.begin();
            for (std::size_t i = begin; i < end; ++i) {
                if (next < distinct.size() && distinct.starts[next] == i) ++next;
                codes[distinct.rows[i]] = ranks[next - 1];
            }
        });
    });
    return codes;
}

}  // namespace

Codes sort_codes(const Call& call, const Column& column, const SortKey& key) {
    auto codes = direct_codes(call, column, key);
    return codes ? std::move(*codes) : rank_codes(call, column, key);
}

}  // namespace shoal::pg
