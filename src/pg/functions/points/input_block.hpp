#pragma once

#include "pg/input/row_selection.hpp"
#include "pg/input/rows.hpp"

namespace shoal::pg {

// A block of rows on its way into a GeometryInput or a VectorInput.
struct InputBlock {
    // Reads a row's other arguments, and returns true if they make it near nothing. `position` is that of the
    // selection. It runs on any thread, and may run twice.
    using ReadOthers = FunctionRef<bool(std::size_t i, Index position)>;

    // Calls read(i, position, is_isolated) for the selected rows. All of a row's checks are made in this one
    // pass, so the error that is reported does not depend on the size of the blocks.
    template <class Read>
    void for_each_selected(const Call& call, double seconds_per_row, const Read& read) const {
        rows.for_each_row(call, block, seconds_per_row, [&](std::size_t i) {
            const Index position = selection.position(block.first + i);
            const bool is_isolated = read_others(i, position);
            if (position != no_index) read(i, position, is_isolated);
        });
    }

    // Calls read(i) for the block's first selected row, if there is one.
    template <class Read>
    void for_first_selected(const Read& read) const {
        for (std::size_t i = 0; i < block.size; ++i) {
            const Index position = selection.position(block.first + i);
            rows.naming(block.first + i, [&] {
                read_others(i, position);
                if (position != no_index) read(i);
            });
            if (position != no_index) return;
        }
    }

    // Returns how many rows may be selected in the end.
    std::size_t most_selected() const { return selection.selected() + rows.size() - block.end(); }

    const Rows& rows;
    const Block& block;
    Values values;
    const RowSelection& selection;  // It already includes this block.
    ReadOthers read_others;
};

// Resizes an array that grows with each block. It first takes room for `most` elements, unless they would not
// fit, since enough of the later rows may yet be NULL.
template <class T>
void grow(Vector<T>& values, std::size_t size, std::size_t most) {
    if (size > values.capacity() && most * sizeof(T) < host_budget().available()) values.reserve(most);
    values.resize(size);
}

}  // namespace shoal::pg
