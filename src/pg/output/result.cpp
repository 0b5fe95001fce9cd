#include "pg/output/result.hpp"

#include <numeric>

#include "pg/server/engine_thread.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

// A piece stays in the processor's cache until its rows have been read.
constexpr std::size_t max_piece_bytes = std::size_t{128} << 10;
// Pieces start small, because nothing is known yet of the values' size, or of how many rows will be read.
constexpr std::size_t piece_growth = 8;

}  // namespace

std::size_t tasks_for_threads(std::size_t tasks_left, std::size_t bytes_per_task) {
    // Fewer tasks than this are done before threads would have started.
    constexpr std::size_t least = 8;
    constexpr std::size_t most = 128;
    const std::size_t room = std::min(host_budget().available() / 64, std::size_t{16} << 20);
    const std::size_t tasks = std::min({tasks_left, most, room / (bytes_per_task + 1)});
    return tasks >= least && device_options().threads > 1 ? tasks : 0;
}

std::vector<std::uint8_t> attempt_in_threads(std::size_t tasks, FunctionRef<void(std::size_t)> task) {
    std::vector<std::uint8_t> has_succeeded(tasks);
    const int threads = device_options().threads;
    run_on_engine_thread("returning rows", [&](Job& job) {
        const auto attempt = [&](std::size_t i) {
            has_succeeded[i] = attempt_without_server([&] { task(i); }) ? 1 : 0;
        };
        Cpu(job, threads).for_each(tasks, attempt, 1);
    });
    return has_succeeded;
}

void ColumnReader::open(ResultColumn column, std::size_t first, std::size_t rows) {
    column_ = std::move(column);
    first_ = block_first_ = first;
    end_ = first + rows;
    block_rows_ = 0;
    pieces_.resize(1);
    pieces_[0] = {};
}

void ColumnReader::fill(std::size_t first, std::span<NullableDatum> values, Allocate allocate) const {
    std::array<std::size_t, max_piece_rows> numbers;
    const std::span rows = std::span(numbers).first(values.size());
    std::iota(rows.begin(), rows.end(), first - first_);
    column_.fill({rows, values.data(), type_, allocate});
}

void ColumnReader::make_piece(std::size_t piece, std::size_t rows) {
    Piece& own = pieces_[piece];
    own.memory.reset();
    own.bytes = 0;
    fill(block_first_ + piece * rows, {&values_[piece * rows], rows}, [&](std::size_t bytes) {
        own.bytes += bytes;
        return own.memory.allocate(MAXALIGN(bytes));
    });
}

// Returns the rows up to the first piece that failed.
std::size_t ColumnReader::make_in_threads(std::size_t pieces) {
    pieces_.resize(std::max(pieces_.size(), pieces));
    const auto made = attempt_in_threads(pieces, [&](std::size_t piece) { make_piece(piece, piece_rows_); });
    return (std::ranges::find(made, 0) - made.begin()) * piece_rows_;
}

void ColumnReader::make_block(std::size_t row) {
    assert(first_ <= row && row < end_);
    check_for_interrupts();
    if (row < block_first_) piece_rows_ = 1;
    block_first_ = row;
    block_rows_ = 0;

    // Values that need no memory cost less to make than to fetch from another core. Threads make no more rows
    // than have been read, so a LIMIT wastes little.
    const std::size_t ahead = std::min(end_ - row, row - first_);
    const bool is_full_piece = piece_rows_ == max_piece_rows || 2 * piece_bytes_ > max_piece_bytes;
    const std::size_t pieces =
        piece_bytes_ > 0 && is_full_piece ? tasks_for_threads(ahead / piece_rows_, piece_bytes_) : 0;
    values_.resize(std::max(values_.size(), std::max<std::size_t>(pieces, 1) * piece_rows_));
    std::size_t rows = pieces > 0 ? make_in_threads(pieces) : 0;
    if (rows == 0) {
        rows = std::min(piece_rows_, end_ - row);
        pieces_.resize(1);
        try {
            make_piece(0, rows);
        } catch (const Error&) {
            // The error may be that of a later row, which the query might never read, or of too many at once.
            if (rows == 1) throw;
            make_piece(0, rows = 1);
        }
    }
    block_rows_ = rows;

    rows = std::min(rows, piece_rows_);
    const std::size_t bytes = pieces_[0].bytes;
    piece_rows_ = std::min({rows * piece_growth, rows * max_piece_bytes / (bytes + 1) + 1, max_piece_rows});
    piece_bytes_ = bytes * piece_rows_ / rows;
}

void store_rows(const ResultTable& table, TupleDesc description, Tuplestorestate* store,
                std::uint32_t columns) {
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
            const NullableDatum value = (columns & field_bit(i)) != 0 ? readers[i][row] : null_datum;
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
