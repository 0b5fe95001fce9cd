// A batch carries consecutive rows from a worker to the leader, column by column, as one bytea:
//
//   BatchHead  {SectionHead  a tag for each row  the values  their numbers, if shared}  {the next column} ...
//
// The values are laid out as a Column holds them. So the leader copies each section once, without looking at
// its rows, and threads later point the rows at their values.
#pragma once

#include <map>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "pg/input/column.hpp"
#include "pg/server/postgres.hpp"

namespace shoal::pg {

// How the values of a column are sent, if they have a variable length.
enum class Packing : std::uint8_t {
    stored,    // They stay toasted.
    fetched,   // They are brought in line, and stay compressed.
    expanded,  // They are detoasted.
    // Many rows have the same few, as after a join to a table of models. A process sends each once, and from
    // then on its number. Equal values get one address.
    shared,
};

// Where rows come from. The plan returns them in this order when one process runs it.
struct Place {
    int scan;  // This is the plan_node_id.
    BlockNumber page;

    std::uint64_t key() const { return static_cast<std::uint64_t>(scan) << 32 | page; }
};

// Calls the server without a guard, and lives in the memory context that is current when it is made.
class BatchWriter {
public:
    // `packings` lists a Packing for each column.
    BatchWriter(TupleDesc description, const List* packings);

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
        const std::byte* values;      // In a shared column, these are numbers.
        const Vector<Datum>* shared;  // It has the value of each number.
    };
    struct Pieces {
        TypeLayout layout;
        Vector<Piece> of_batch{};
        Arena lasting{};
        Arena passing{};
        Column::Summary summary{};
        std::map<int, Vector<Datum>> shared_by_process{};
        std::unordered_set<std::string_view> distinct{};
    };

    const char* add_section(Pieces& pieces, const char* section, std::size_t rows, int process) const;
    // Calls visit(i, value) for the piece's first rows.
    template <class Visit>
    static void for_each_row(TypeLayout layout, Piece piece, std::size_t rows, const Visit& visit);

    std::vector<Pieces> columns_;
    Vector<std::uint64_t> places_;
    Vector<Index> sizes_;
    std::size_t rows_ = 0;
    int threads_;
};

// ShoalPack runs a divided plan in one process, and returns its rows as batches. It returns NULL when the
// leader must read alone after all: the order of the rows has been lost, or one of them is too large.
extern const CustomScanMethods pack_scan_methods;

// Returns a Gather over ShoalPack over the plan. `packings` lists a Packing for each column.
// This calls the server without a guard.
Gather* gather_batches(Plan* divided, List* packings);

}  // namespace shoal::pg
