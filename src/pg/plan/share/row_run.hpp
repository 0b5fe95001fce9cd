#pragma once

#include "pg/server/datum.hpp"

namespace shoal::pg {

// Consecutive rows of a node's scan slot, which any thread can make without the server.
struct RowRun {
    // Makes a column's values from the row `first` on, for at most ColumnReader::max_piece_rows rows.
    using Fill =
        FunctionRef<void(int column, std::size_t first, std::span<NullableDatum> values, Allocate allocate)>;

    std::size_t first;
    std::size_t end;
    Fill fill;
};

// A shorter run would only make a small chunk.
inline constexpr std::size_t min_run_rows = 1024;

using TakeRun = FunctionRef<void(const RowRun& run)>;

// Each of these gives the rows after the node's current one to `take`, and moves past them. It does nothing
// if the next row must be fetched in the usual way.
void pass_window_rows(CustomScanState* node, TakeRun take);
void pass_table_rows(CustomScanState* node, TakeRun take);

}  // namespace shoal::pg
