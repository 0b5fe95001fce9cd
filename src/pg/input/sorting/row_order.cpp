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

class PackedKeys {
public:
    explicit PackedKeys(std::size_t rows) : rows_(rows) {}

    // Adds a less significant field, of which value_of(row) has at most `bits` bits.
    template <class ValueOf>
    void add_field(const Cpu& cpu, int bits, bool makes_groups, const ValueOf& value_of) {
        if (bits == 0) return;
        if (words_.empty() || words_.back().bits + bits > 64) words_.push_back({Codes(rows_)});
        Word& word = words_.back();
        const auto shifted = [&](std::uint64_t earlier) { return word.bits == 0 ? 0 : earlier << bits; };
        cpu.for_each(rows_,
                     [&](std::size_t row) { word.values[row] = shifted(word.values[row]) | value_of(row); });
        word.group_mask = shifted(word.group_mask) | (makes_groups ? ~std::uint64_t{0} >> (64 - bits) : 0);
        word.bits += bits;
    }

    bool is_sorted(const Cpu& cpu) const {
        const auto is_in_order = [&](std::size_t row) {
            for (const Word& word : words_) {
                if (word.values[row] != word.values[row + 1]) return word.values[row] < word.values[row + 1];
            }
            return true;
        };
        return rows_ < 2 || cpu.reduce(rows_ - 1, true, is_in_order, std::logical_and());
    }

    // Leaves the words that make groups in the new order.
    Vector<Index> sort(Cpu& cpu) {
        Vector<Index> order = indices(cpu, rows_);
        for (std::size_t i = words_.size(); i-- > 1;) {
            Codes keys = gather(cpu, words_[i].values.data(), order);
            cpu.sort_pairs(keys, order);
        }
        if (words_.size() > 1) words_[0].values = gather(cpu, words_[0].values.data(), order);
        cpu.sort_pairs(words_[0].values, order);
        for (std::size_t i = 1; i < words_.size() && words_[i].group_mask != 0; ++i)
            words_[i].values = gather(cpu, words_[i].values.data(), order);
        return order;
    }

    Vector<Index> group_starts(Cpu& cpu) const {
        if (words_.empty() || words_[0].group_mask == 0) return {};
        return indices_where(cpu, rows_, [&](std::size_t row) {
            return row > 0 && std::ranges::any_of(words_, [&](const Word& word) {
                       return ((word.values[row] ^ word.values[row - 1]) & word.group_mask) != 0;
                   });
        });
    }

private:
    std::size_t rows_;
    std::vector<Word> words_;
};

void add_key(const Cpu& cpu, PackedKeys& packed, Values values, const Codes& codes, bool nulls_first,
             bool makes_groups) {
    using Range = std::pair<std::uint64_t, std::uint64_t>;
    constexpr Range empty{~std::uint64_t{0}, 0};
    const auto [least, greatest] = cpu.reduce(
        codes.size(), empty,
        [&](std::size_t row) { return values[row].isnull ? empty : Range{codes[row], codes[row]}; },
        [](Range a, Range b) { return Range{std::min(a.first, b.first), std::max(a.second, b.second)}; });
    if (least > greatest) return;

    packed.add_field(cpu, values.may_have_nulls() ? 1 : 0, makes_groups,
                     [&](std::size_t row) { return values[row].isnull != nulls_first ? 1U : 0U; });
    packed.add_field(
        cpu, static_cast<int>(std::bit_width(greatest - least)), makes_groups,
        [&, base = least](std::size_t row) { return values[row].isnull ? 0 : codes[row] - base; });
}

}  // namespace

RowOrder order_rows(const Call& call, const ColumnSet& columns, std::span<const SortKey> keys,
                    std::size_t group_keys) {
    RowOrder order;
    if (keys.empty()) return order;
    const auto rows = static_cast<double>(columns.rows());
    PackedKeys packed(columns.rows());
    for (std::size_t i = 0; i < keys.size(); ++i) {
        const Column& column = columns[keys[i].column];
        const Codes codes = sort_codes(call, column, keys[i]);
        call.run_on_cpu(seconds_per::moved_row * rows, [&](Cpu& cpu) {
            cpu.job().enter("sorting rows");
            add_key(cpu, packed, column.values(), codes, keys[i].nulls_first, i < group_keys);
        });
    }
    call.run_on_cpu(seconds_per::sorted_row * rows, [&](Cpu& cpu) {
        cpu.job().enter("sorting rows");
        if (!packed.is_sorted(cpu)) order.rows = packed.sort(cpu);
        order.group_starts = packed.group_starts(cpu);
    });
    return order;
}

}  // namespace shoal::pg
