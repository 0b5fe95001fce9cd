// Hands the values of result columns to the server.
#pragma once

#include "pg/output/result_column.hpp"

extern "C" {
#include "utils/tuplestore.h"
}

namespace shoal::pg {

struct ResultTable {
    std::size_t rows = 0;
    std::vector<ResultColumn> columns;
};

// Gives the backend a column's values one row at a time, and makes them in blocks.
class ColumnReader {
public:
    explicit ColumnReader(ResultType type) : type_(std::move(type)) {}

    // Turns to a column whose row 0 is to be known as `first`.
    void open(ResultColumn column, std::size_t first, std::size_t rows);
    void close() { open({}, 0, 0); }

    // A value lasts until the next call.
    NullableDatum operator[](std::size_t row) {
        if (row - block_first_ >= block_rows_) make_block(row);
        return values_[row - block_first_];
    }

private:
    void make_block(std::size_t row);
    std::size_t fill(std::size_t first, std::size_t rows);

    ResultType type_;
    ResultColumn column_;
    std::size_t first_ = 0;
    std::size_t end_ = 0;

    std::size_t block_first_ = 0;
    std::size_t block_rows_ = 0;
    std::size_t next_block_rows_ = 1;
    std::vector<NullableDatum> values_;
    Arena memory_;
};

// Stores the columns that the description has.
void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store);

// Gives the table to the server as the result of a function that RETURNS TABLE.
Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table);

}  // namespace shoal::pg
