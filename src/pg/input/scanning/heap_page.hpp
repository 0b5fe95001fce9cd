// One pinned page of a heap table, and taking its rows apart without the server's help.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "pg/input/column_set.hpp"

extern "C" {
#include "access/htup_details.h"
#include "storage/bufmgr.h"
#include "utils/relcache.h"
#include "utils/snapshot.h"
}

namespace shoal::pg {

// While a page is pinned, its visible rows neither move nor change. So the backend lists them once, under the
// page's lock, and threads may then read them with no lock at all.
class HeapPage {
public:
    // Only the backend may call these two. pin() needs the guard of server().
    void pin(Relation table, BlockNumber block, BufferAccessStrategy ring, Snapshot snapshot);
    void unpin();

    std::size_t rows() const { return rows_; }
    const HeapTupleHeaderData* row(std::size_t i) const {
        const OffsetNumber line = is_dense_ ? i + FirstOffsetNumber : visible_[i];
        return reinterpret_cast<HeapTupleHeader>(PageGetItem(page_, PageGetItemId(page_, line)));
    }

private:
    void list_visible_rows(Relation table, BlockNumber block, Snapshot snapshot);

    Buffer buffer_ = InvalidBuffer;
    Page page_ = nullptr;
    std::size_t rows_ = 0;
    bool is_dense_ = false;  // If every line holds a visible row, visible_ is not filled.
    std::array<OffsetNumber, MaxHeapTuplesPerPage> visible_;
};

// Finds the wanted attributes in the rows of one table. The server's heap_deform_tuple() caches offsets in
// the table's descriptor, so threads cannot share it.
class TupleDeformer {
public:
    // Column i of the result is the attribute sources[i].
    TupleDeformer(Relation table, std::span<const AttrNumber> sources);

    // The columns borrow the page's values, from row `first` on.
    void deform(const HeapPage& page, ColumnSet& columns, std::size_t first) const;

private:
    struct Attribute {
        TypeLayout layout;
        std::size_t alignment;
        Column missing;  // Rows that are older than the attribute have its one value.
    };

    std::vector<Attribute> attributes_;  // They end with the last one that is wanted.
    std::vector<AttrNumber> sources_;
};

}  // namespace shoal::pg
