// A batch carries consecutive rows from a worker to the leader, column by column, as one bytea:
//
//   BatchHead  {SectionHead  a tag for each row  the values}  {the next column}  ...
//
// The values are laid out as a Column holds them. So the leader copies each section once, without looking at
// its rows, and threads later point the rows at their values.
#pragma once

#include <optional>
#include <vector>

#include "pg/input/column_set.hpp"

extern "C" {
#include "lib/stringinfo.h"
}

namespace shoal::pg {

// Where rows come from. The plan returns them in this order when one process runs it.
struct Place {
    int scan;  // This is the plan_node_id.
    BlockNumber page;

    std::uint64_t key() const { return static_cast<std::uint64_t>(scan) << 32 | page; }
};

// Calls the server without a guard, and lives in the memory context that is current when it is made.
class BatchWriter {
public:
    // The values of the `expanded` columns are detoasted.
    BatchWriter(TupleDesc description, const List* expanded);

    std::size_t rows() const { return rows_; }
    bool is_full() const;
    // Returns false if the row is too large for a batch. It leaves garbage in the current memory context.
    [[nodiscard]] bool add(const TupleTableSlot* row);
    // Returns the batch, which lasts until the next call, and begins another.
    Datum finish(Place first);

private:
    struct Section;

    bool add_reference(Section& section, Datum value);

    std::span<Section> sections_;
    StringInfoData batch_{};
    std::uint32_t rows_ = 0;
    std::size_t bytes_ = 0;
    std::size_t first_row_bytes_ = 0;
};

class BatchCollector {
public:
    explicit BatchCollector(TupleDesc description);

    // Returns where the batch's first row comes from.
    Place add(Datum batch);

    std::size_t rows() const { return rows_; }
    // Returns the memory that is held, with what finish() adds to it.
    std::size_t bytes() const;
    // Returns a value of the first row of the latest batch.
    NullableDatum sample(std::size_t column) const;

    // Returns the rows in the order of their places.
    ColumnSet finish(const Call& call);

private:
    struct Piece {
        const std::byte* tags;
        const std::byte* values;
    };
    struct Pieces {
        TypeLayout layout;
        Vector<Piece> of_batch{};
        Arena lasting{};
        Arena passing{};
        Column::Summary summary{};
        std::span<const std::byte> only_value{};  // This is that of the latest section that had just one.
    };

    static const char* add_section(Pieces& pieces, const char* section, std::size_t rows, int threads);
    static void fill(Column& column, std::size_t first, std::size_t rows, Piece piece);

    std::vector<Pieces> columns_;
    Vector<std::uint64_t> places_;
    Vector<Index> sizes_;
    std::size_t rows_ = 0;
    int threads_;
};

}  // namespace shoal::pg
