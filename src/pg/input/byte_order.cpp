// A most-significant-digit radix sort whose digits are the next seven bytes in which the strings differ.
#include "pg/input/byte_order.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "core/algorithms.hpp"

namespace shoal::pg {
namespace {

using StringOf = FunctionRef<std::string_view(Index)>;

constexpr std::size_t digit_bytes = 7;
// One thread sorts up to this many rows by comparing them.
constexpr std::size_t few_rows = 1 << 14;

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

}  // namespace

void sort_by_bytes(const Cpu& cpu, std::span<Index> rows, StringOf string_of) {
    if (rows.size() <= few_rows) return sort_by_comparing(rows, string_of);
    for (std::vector unfinished{rows}; !unfinished.empty();) {
        const std::span<Index> run = unfinished.back();
        unfinished.pop_back();
        sort_by_digit(cpu, run, string_of, unfinished);
    }
}

}  // namespace shoal::pg
