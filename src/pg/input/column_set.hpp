#pragma once

#include <vector>

#include "pg/input/column.hpp"
#include "pg/server/slot.hpp"

namespace shoal::pg {

// The rows that a plan has produced, with a Column for each entry of its target list.
class ColumnSet {
public:
    ColumnSet(TupleDesc description, Column::Toast toast) {
        for (int i = 0; i < description->natts; ++i) {
            const FormData_pg_attribute* attribute = TupleDescAttr(description, i);
            columns_.emplace_back(TypeLayout{attribute->attlen, attribute->attbyval}, toast);
        }
    }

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

    // When the columns must grow, they make room for `expected` rows.
    void resize(std::size_t rows, std::size_t expected) {
        for (Column& column : columns_) {
            if (rows > column.capacity()) column.reserve(std::max(rows, expected));
            column.resize(rows);
        }
        rows_ = rows;
    }

private:
    std::vector<Column> columns_;
    std::size_t rows_ = 0;
};

}  // namespace shoal::pg
