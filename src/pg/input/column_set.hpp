#pragma once

#include <vector>

#include "pg/input/column.hpp"
#include "pg/server/slot.hpp"

namespace shoal::pg {

// The rows that a plan has produced, with a Column for each entry of its target list.
class ColumnSet {
public:
    ColumnSet(TupleDesc description, Column::Toast toast) {
        for (int i = 0; i < description->natts; ++i)
            columns_.emplace_back(TypeLayout::of(description, i), toast);
    }
    ColumnSet(std::vector<Column> columns, std::size_t rows) : columns_(std::move(columns)), rows_(rows) {}

    std::size_t rows() const { return rows_; }
    std::size_t width() const { return columns_.size(); }
    Column& operator[](std::size_t column) { return columns_[column]; }
    const Column& operator[](std::size_t column) const { return columns_[column]; }

    std::size_t bytes() const {
        std::size_t total = 0;
        for (const Column& column : columns_) total += column.bytes();
        return total;
    }

    // The slot must be deformed. If this throws, the row has not been added, and no other may be.
    void push_back(const TupleTableSlot* slot) {
        for (std::size_t i = 0; i < columns_.size(); ++i) columns_[i].push_back(slot_value(slot, i));
        ++rows_;
    }

    // Makes room for at least `rows` rows. If the columns must grow, they grow to hold the rows that are
    // expected in the end. That may be far too many, so it counts only once many rows have come, and can
    // claim only some of the memory.
    void reserve(std::size_t rows, std::size_t expected) {
        if (columns_.empty() || rows <= columns_.back().capacity()) return;
        constexpr std::size_t many_rows = 1 << 15;
        const std::size_t affordable =
            rows < many_rows ? 0 : host_budget().available() / 8 / (Column::bytes_per_row * width());
        const std::size_t wanted = std::max(rows + rows / 2, std::min(expected + expected / 16, affordable));
        for (Column& column : columns_) column.reserve(rows == expected ? rows : wanted);
    }

private:
    std::vector<Column> columns_;
    std::size_t rows_ = 0;
};

// Runs the body, and returns false if it ends with the error of shoal.memory_limit, which spilling may cure.
template <class Body>
bool fits_in_memory(const Body& body) {
    try {
        body();
        return true;
    } catch (const Error& error) {
        if (error.state != sqlstate::out_of_memory || dynamic_cast<const GpuError*>(&error) != nullptr) throw;
        return false;
    }
}

}  // namespace shoal::pg
