#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>

#include "pg/input/block.hpp"

namespace shoal::pg {

// Says which rows take part in a job, and numbers those from 0. It needs no memory until a row is left out,
// and then less than two bits for each row.
class RowSelection {
public:
    // Adds the next block, of which the rows with a NULL among the `required` values are left out.
    void add(const Block& block, std::initializer_list<Values> required) {
        assert(block.first == rows_);
        const bool has_nulls = std::ranges::any_of(required, &Values::may_have_nulls);
        if (!has_nulls && left_out_.empty()) {
            rows_ = selected_ = block.end();
            return;
        }
        left_out_.resize(divide_up(block.end(), word_bits), 0);
        for (std::size_t i = 0; i < block.size && has_nulls; ++i) {
            const bool is_null =
                std::ranges::any_of(required, [&](Values values) { return values[i].isnull; });
            left_out_[(block.first + i) / word_bits] |= std::uint64_t{is_null}
                                                        << (block.first + i) % word_bits;
        }
        for (std::size_t word = earlier_.size(); word < left_out_.size(); ++word)
            earlier_.push_back(word == 0 ? 0 : earlier_.back() + bit_count(left_out_[word - 1]));
        rows_ = block.end();
        selected_ = rows_ - earlier_.back() - bit_count(left_out_.back());
    }

    std::size_t selected() const { return selected_; }

    // Returns how many of the rows before this one take part. It may be the one after the last.
    std::size_t selected_before(std::size_t row) const {
        if (left_out_.empty()) return row;
        if (row == rows_) return selected_;
        const std::uint64_t earlier_bits = (std::uint64_t{1} << row % word_bits) - 1;
        return row - earlier_[row / word_bits] - bit_count(left_out_[row / word_bits] & earlier_bits);
    }

    // Returns the row's number among those that take part, or no_index.
    Index position(std::size_t row) const {
        if (left_out_.empty()) return row;
        return (left_out_[row / word_bits] >> row % word_bits & 1) != 0 ? no_index : selected_before(row);
    }

private:
    static constexpr std::size_t word_bits = 64;

    std::size_t rows_ = 0;
    std::size_t selected_ = 0;
    Vector<std::uint64_t> left_out_;  // Each row has a bit.
    Vector<Index> earlier_;           // This many rows are left out before each word.
};

}  // namespace shoal::pg
