// A parallel least-significant-digit radix sort. It is stable, as the GPU's sort is, takes linear time, and
// can be stopped.
#include <bit>
#include <cassert>
#include <functional>

#include "core/cpu.hpp"

namespace shoal {
namespace {

constexpr std::size_t insertion_sort_rows = 64;
constexpr std::size_t block_rows = 1 << 16;

template <class Key>
void insertion_sort(Vector<Key>& keys, Vector<Index>& values) {
    for (std::size_t i = 1; i < keys.size(); ++i) {
        for (std::size_t j = i; j > 0 && keys[j] < keys[j - 1]; --j) {
            std::swap(keys[j], keys[j - 1]);
            std::swap(values[j], values[j - 1]);
        }
    }
}

}  // namespace

template <class Key>
void Cpu::sort_pairs(Array<Key>& keys, Array<Index>& values, int /*key_bits*/) const {
    assert(keys.size() == values.size());
    const std::size_t n = keys.size();
    if (n <= insertion_sort_rows) return insertion_sort(keys, values);

    const int digit_bits = n < block_rows ? 8 : 11;
    const std::size_t digits = std::size_t{1} << digit_bits;
    const std::size_t blocks = divide_up(n, block_rows);
    Vector<Key> next_keys(n);
    Vector<Index> next_values(n);
    Vector<Index> starts(digits * blocks);

    // Bits in which all keys agree need no pass.
    Key unsorted_bits = reduce(n, Key{0}, [&](std::size_t i) { return keys[i] ^ keys[0]; }, std::bit_or());
    while (unsorted_bits != 0) {
        const int shift = std::countr_zero(unsorted_bits);
        unsorted_bits &= ~(static_cast<Key>(digits - 1) << shift);
        const auto digit_of = [=](Key key) { return (key >> shift) & (digits - 1); };

        // Each block counts its digits. A scan in digit-major order then tells it where to write each digit.
        for_ranges(n, block_rows, [&](std::size_t begin, std::size_t end) {
            std::vector<Index> counts(digits);
            for (std::size_t i = begin; i < end; ++i) ++counts[digit_of(keys[i])];
            for (std::size_t d = 0; d < digits; ++d) starts[d * blocks + begin / block_rows] = counts[d];
        });
        exclusive_scan(starts);
        for_ranges(n, block_rows, [&](std::size_t begin, std::size_t end) {
            std::vector<Index> cursors(digits);
            for (std::size_t d = 0; d < digits; ++d) cursors[d] = starts[d * blocks + begin / block_rows];
            for (std::size_t i = begin; i < end; ++i) {
                const Index to = cursors[digit_of(keys[i])]++;
                next_keys[to] = keys[i];
                next_values[to] = values[i];
            }
        });
        keys.swap(next_keys);
        values.swap(next_values);
    }
}

template void Cpu::sort_pairs(Array<std::uint32_t>&, Array<Index>&, int) const;
template void Cpu::sort_pairs(Array<std::uint64_t>&, Array<Index>&, int) const;

}  // namespace shoal
