// Hands the values of result columns to the server.
#pragma once

#include "pg/output/result_column.hpp"

namespace shoal::pg {

// Gives the backend a column's values one row at a time. They are made in blocks, and by threads once many
// rows have been read.
class ColumnReader {
public:
    static constexpr std::size_t max_piece_rows = 1024;

    explicit ColumnReader(ResultType type) : type_(std::move(type)) {}

    // Turns to a column whose row 0 is to be known as `first`.
    void open(ResultColumn column, std::size_t first, std::size_t rows);
    void close() { open({}, 0, 0); }

    // A value lasts until the next call.
    NullableDatum operator[](std::size_t row) {
        if (row - block_first_ >= block_rows_) make_block(row);
        return values_[row - block_first_];
    }

    // Makes the values of at most max_piece_rows rows from `first` on, on any thread.
    void fill(std::size_t first, std::span<NullableDatum> values, Allocate allocate) const;

private:
    // The part of a block that one thread makes.
    struct alignas(64) Piece {
        Arena memory;
        std::size_t bytes = 0;
    };

    void make_block(std::size_t row);
    void make_piece(std::size_t piece, std::size_t rows);
    std::size_t make_in_threads(std::size_t pieces);

    ResultType type_;
    ResultColumn column_;
    std::size_t first_ = 0;
    std::size_t end_ = 0;

    std::size_t block_first_ = 0;
    std::size_t block_rows_ = 0;
    std::vector<NullableDatum> values_;
    std::vector<Piece> pieces_{1};
    std::size_t piece_rows_ = 1;
    std::size_t piece_bytes_ = 0;  // This is an estimate, from the last block.
};

// Returns how many tasks of this size should go to threads at once, when they are to make that many bytes
// each. It is 0 if the backend should do the work itself.
std::size_t tasks_for_threads(std::size_t tasks_left, std::size_t bytes_per_task);

// Attempts the tasks side by side, without the server. A task that did not succeed has 0 in the result.
std::vector<std::uint8_t> attempt_in_threads(std::size_t tasks, FunctionRef<void(std::size_t)> task);

struct ResultTable {
    std::size_t rows = 0;
    std::vector<ResultColumn> columns;
};

// Stores the columns that the description has. Those without a bit in `columns` are NULL.
void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store,
                std::uint32_t columns = all_fields);

// Gives the table to the server as the result of a function that RETURNS TABLE.
Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table);

}  // namespace shoal::pg
