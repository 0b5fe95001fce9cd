// Each key becomes an integer of as few bits as its range needs, and these are packed into 64-bit words. One
// word is enough for most windows. The rows are then sorted by each word in turn, from the last to the first.
#include "pg/input/sorting/row_order.hpp"

#include <algorithm>
#include <bit>
#include <functional>
#include <vector>

#include "core/algorithms.hpp"

namespace shoal::pg {
namespace {

using Codes = Vector<std::uint64_t>;

struct Word {
    Codes values;
    int bits = 0;
    std::uint64_t group_mask = 0;  // These bits of the keys make the groups.
};

// Each step can be run again after an interrupt has stopped it.
class PackedKeys {
    template <class Body>
    auto step(double seconds_per_row, const Body& body) const {
        return call_.run_on_cpu(rows_, seconds_per_row, [&](Cpu& cpu) {
            cpu.job().enter("sorting rows");
            return body(cpu);
        });
    }

public:
    PackedKeys(const Call& call, std::size_t rows) : call_(call), rows_(rows) {}

    // Adds a less significant key.
    void add(Values values, const Codes& codes, bool nulls_first, bool makes_groups) {
        using Range = std::pair<std::uint64_t, std::uint64_t>;
        constexpr Range empty{~std::uint64_t{0}, 0};
        const Range range = step(seconds_per::integer, [&](Cpu& cpu) {
            return cpu.reduce(
                rows_, empty,
                [&](std::size_t row) { return values[row].isnull ? empty : Range{codes[row], codes[row]}; },
                [](Range a, Range b) {
                    return Range{std::min(a.first, b.first), std::max(a.second, b.second)};
                });
        });
        if (range == empty) return;
        add_field(values.may_have_nulls() ? 1 : 0, makes_groups,
                  [&](std::size_t row) { return values[row].isnull != nulls_first ? 1U : 0U; });
        add_field(static_cast<int>(std::bit_width(range.second - range.first)), makes_groups,
                  [&](std::size_t row) { return values[row].isnull ? 0 : codes[row] - range.first; });
    }

    bool is_sorted() const {
        const auto is_in_order = [&](std::size_t row) {
            for (const Word& word : words_) {
                if (word.values[row] != word.values[row + 1]) return word.values[row] < word.values[row + 1];
            }
            return true;
        };
        return rows_ < 2 ||
               step(
                   seconds_per::integer,
                   [&](Cpu& cpu) { return cpu.reduce(rows_ - 1, true, is_in_order, std::logical_and()); });
    }

    // Leaves the words that make groups in the new order.
    Vector<Index> sort() {
        Vector<Index> order = step(seconds_per::integer, [&](Cpu& cpu) { return indices(cpu, rows_); });
        const auto in_order = [&](const Word& word) {
            return step(seconds_per::moved_row,
                        [&](Cpu& cpu) { return gather(cpu, word.values.data(), order); });
        };
        // A sort that is stopped leaves the pairs whole, and equal keys in their order.
        const auto sort_by = [&](Codes& keys) {
            step(seconds_per::sorted_row, [&](Cpu& cpu) { cpu.sort_pairs(keys, order); });
        };
        for (std::size_t i = words_.size(); i-- > 1;) {
            Codes keys = in_order(words_[i]);
            sort_by(keys);
        }
        if (words_.size() > 1) words_[0].values = in_order(words_[0]);
        sort_by(words_[0].values);
        for (std::size_t i = 1; i < words_.size() && words_[i].group_mask != 0; ++i)
            words_[i].values = in_order(words_[i]);
        return order;
    }

    Vector<Index> group_starts() const {
        if (words_.empty() || words_[0].group_mask == 0) return {};
        const auto begins_group = [&](std::size_t row) {
            return row > 0 && std::ranges::any_of(words_, [&](const Word& word) {
                       return ((word.values[row] ^ word.values[row - 1]) & word.group_mask) != 0;
                   });
        };
        return step(seconds_per::moved_row,
                    [&](Cpu& cpu) { return indices_where(cpu, rows_, begins_group); });
    }

private:
    // Fields fill a word from its highest bit down. value_of(row) has at most `bits` bits.
    template <class ValueOf>
    void add_field(int bits, bool makes_groups, const ValueOf& value_of) {
        if (bits == 0) return;
        const bool is_first = words_.empty() || words_.back().bits + bits > 64;
        if (is_first) words_.push_back({Codes(rows_)});
        Word& word = words_.back();
        word.bits += bits;
        const int shift = 64 - word.bits;
        step(seconds_per::moved_row, [&](Cpu& cpu) {
            cpu.for_each(rows_, [&](std::size_t row) {
                word.values[row] = (is_first ? 0 : word.values[row]) | std::uint64_t{value_of(row)} << shift;
            });
        });
        if (makes_groups) word.group_mask = ~std::uint64_t{0} << shift;
    }

    const Call& call_;
    std::size_t rows_;
    std::vector<Word> words_;
};

}  // namespace

SortedRows order_rows(const Call& call, const ColumnSet& columns, std::span<const SortKey> keys,
                      std::size_t group_keys) {
    if (keys.empty()) return {};
    PackedKeys packed(call, columns.rows());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const Column& column = columns[keys[i].column];
        packed.add(column.values(), sort_codes(call, column, keys[i]), keys[i].nulls_first, i < group_keys);
    }
    Vector<Index> rows = packed.is_sorted() ? Vector<Index>() : packed.sort();
    return {std::move(rows), packed.group_starts()};
}

}  // namespace shoal::pg
