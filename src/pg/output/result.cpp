#include "pg/output/result.hpp"

#include <numeric>

#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

// A block stays in the processor's cache until its rows have been read.
constexpr std::size_t max_block_rows = 1024;
constexpr std::size_t max_block_bytes = std::size_t{128} << 10;
// Blocks start small, because nothing is known yet of the values' size, or of how many rows will be read.
constexpr std::size_t block_growth = 8;

}  // namespace

void ColumnReader::open(ResultColumn column, std::size_t first, std::size_t rows) {
    column_ = std::move(column);
    first_ = block_first_ = first;
    end_ = first + rows;
    block_rows_ = 0;
    memory_ = {};
}

// Returns the bytes that the values take.
std::size_t ColumnReader::fill(std::size_t first, std::size_t rows) {
    std::array<std::size_t, max_block_rows> numbers;
    std::iota(numbers.begin(), numbers.begin() + rows, first - first_);
    values_.resize(std::max(values_.size(), rows));
    memory_ = {};
    std::size_t total = 0;
    const auto allocate = [&](std::size_t bytes) {
        total += bytes;
        return memory_.allocate(MAXALIGN(bytes));
    };
    column_.fill({{numbers.data(), rows}, values_.data(), type_, allocate});
    return total;
}

void ColumnReader::make_block(std::size_t row) {
    assert(first_ <= row && row < end_);
    check_for_interrupts();
    std::size_t rows = row < block_first_ ? 1 : std::min(next_block_rows_, end_ - row);
    std::size_t bytes = 0;
    block_rows_ = 0;
    try {
        bytes = fill(row, rows);
    } catch (const Error&) {
        // The error may be that of a later row, which the query might never read, or of too many at once.
        if (rows == 1) throw;
        bytes = fill(row, rows = 1);
    }
    block_first_ = row;
    block_rows_ = rows;
    next_block_rows_ =
        std::min({rows * block_growth, rows * max_block_bytes / (bytes + 1) + 1, max_block_rows});
}

void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store) {
    const std::size_t width = description->natts;
    std::vector<ColumnReader> readers;
    for (std::size_t i = 0; i < width; ++i) {
        readers.emplace_back(ResultType::of(TupleDescAttr(description, i)->atttypid))
            .open(table.columns.at(i), 0, table.rows);
    }
    std::vector<Datum> values(width);
    const auto nulls = std::make_unique<bool[]>(width);
    for (std::size_t row = 0; row < table.rows; ++row) {
        for (std::size_t i = 0; i < width; ++i) {
            const NullableDatum value = readers[i][row];
            values[i] = value.value;
            nulls[i] = value.isnull;
        }
        server([&] { tuplestore_putvalues(store, description, values.data(), nulls.get()); });
    }
}

Datum return_rows(FunctionCallInfo fcinfo, const ResultTable& table) {
    // To work the description out again would leave garbage in the query's memory at each call.
    server([&] { InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC); });
    const auto* result = reinterpret_cast<ReturnSetInfo*>(fcinfo->resultinfo);
    store_rows(table, result->setDesc, result->setResult);
    return 0;
}

}  // namespace shoal::pg
