// Reads heap tables with threads.
//
// Only the backend may use the buffer manager, so the work alternates between two groups of pages. While the
// backend pins one group and lists its visible rows, threads copy the values out of the other.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "pg/input/scanning/heap_page.hpp"

namespace shoal::pg {

// Is told how many rows there will probably be in all. It may throw to end the reading.
using ReadProgress = FunctionRef<void(std::size_t expected_rows)>;

class HeapReader {
public:
    // `pages` is the size of all the tables that will be read.
    HeapReader(Snapshot snapshot, std::size_t pages, ColumnSet& rows, ReadProgress progress);
    HeapReader(const HeapReader&) = delete;
    HeapReader& operator=(const HeapReader&) = delete;
    ~HeapReader();

    // Appends the table's visible rows in their stored order. Column i gets the attribute sources[i].
    void read(Relation table, std::span<const AttrNumber> sources);

private:
    struct PageGroup {
        void unpin();

        std::vector<HeapPage> pages;
        std::size_t pinned = 0;
        // This holds where each page's rows go, and then the end of the last.
        std::vector<std::size_t> first_rows;
        std::vector<BufferAccessStrategy> rings;
    };

    void pin(PageGroup& group, Relation table, BlockNumber first, BlockNumber end);
    void make_room(PageGroup& group);
    // Threads copy the group's rows while this thread runs `meanwhile`, after which it helps them.
    void copy(const PageGroup& group, const TupleDeformer& deformer, FunctionRef<void()> meanwhile);
    std::size_t expected_rows(std::size_t rows) const;

    Snapshot snapshot_;
    std::size_t total_pages_;
    std::size_t pages_read_ = 0;
    ColumnSet& rows_;
    ReadProgress progress_;
    std::array<PageGroup, 2> groups_;
};

}  // namespace shoal::pg
