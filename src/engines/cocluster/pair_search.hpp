// Finds the pairs of a tile that may overlap.
//
// Each row of one slice searches an R-tree over the other slice, on one thread. A polygon such as a sea meets
// very many rows and would hold up all others. So a search stops after a fixed number of leaves, and a second
// pass divides the rest of it among many threads.
#pragma once

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/nesting.hpp"
#include "spatial/boxes/batched_search.hpp"

namespace shoal::cocluster {

using spatial::Hit;
using spatial::HitConsumer;

// Says which pairs to measure. The arrays have an element for each row of the tile, and are in the device's
// memory.
struct PairSelection {
    // Unless `clusters` is given, a pair is selected if the common part of its boxes is large enough for a
    // link.
    double min_overlap = 0;
    // If this is given, it is set to 1 for both rows of each pair whose common box is too small.
    Index* has_unlinked = nullptr;
    // If this is given, a pair is selected if both rows have the same value, and that is not no_index.
    const Index* clusters = nullptr;
};

// The first pass. The rows of one slice are the queries, and they search the index of the other slice.
struct PairSearch {
    // A query looks at this many leaves before it leaves the rest to the second pass.
    static constexpr Index first_pass_leaves = 256;

    TileView tile;
    PairSelection selection;
    Index first_query;
    Index first_indexed;
    RowIndex index;
    // These are for the tile's rows and the index's nodes. Both are null unless the tile has nests.
    const CellRange* row_cells;
    const CellRange* node_cells;
    Index* unfinished_from;  // For each query, this is the leaf where it stopped, or no_index.
    StopToken stop;

    SHOAL_HD bool is_selected(Index row, Index other, double box_area) const {
        if (selection.clusters != nullptr) return selection.clusters[row] == selection.clusters[other];
        constexpr double rounding_margin = 1.001;
        if (is_link(box_area * rounding_margin, tile.area(tile.smaller(row, other)), selection.min_overlap)) {
            return true;
        }
        if (selection.has_unlinked != nullptr) {
            atomic::store(selection.has_unlinked[row], Index{1});
            atomic::store(selection.has_unlinked[other], Index{1});
        }
        return false;
    }

    // Searches a range of leaves, but looks at no more than `most` that meet the query. It returns the next
    // such leaf, or no_index if it finished.
    template <class Emit>
    SHOAL_HD Index search(Index query, StripTree::Range leaves, Index most, Emit emit) const {
        constexpr Index rows_between_polls = 1024;
        const Index row = first_query + query;
        if (selection.clusters != nullptr && selection.clusters[row] == no_index) return no_index;
        const Rectangle box = tile.box(row);
        const Strip* strip = tile.strip(row);
        const auto enter = [&](const Rectangle& node, StripTree::Range range) {
            return index.tree.may_meet(node, box, strip) && range.end > leaves.begin &&
                   range.begin < leaves.end &&
                   (node_cells == nullptr || node_cells[&node - index.tree.nodes].meets(row_cells[row])) &&
                   (range.end - range.begin != rows_between_polls || !stop.requested());
        };
        Index next = no_index;
        index.tree.search(enter, [&](Index leaf) {
            if (most-- == 0) {
                next = leaf;
                return false;
            }
            const double box_area = area_of(intersection(box, index.tree.nodes[leaf]));
            const Index other = first_indexed + index.rows[leaf];
            return box_area == 0 || !is_selected(row, other, box_area) || emit(Hit{row, other});
        });
        return next;
    }

    template <class Emit>
    SHOAL_HD void operator()(Index query, Emit emit) const {
        const Index next = search(query, {0, index.tree.leaves}, first_pass_leaves, emit);
        if (next != no_index) unfinished_from[query] = next;
    }
};

// The second pass. Each task finishes one query on one range of the index's leaves.
struct RemainingSearch {
    PairSearch pairs;
    const Index* queries;
    Index parts;

    template <class Emit>
    SHOAL_HD void operator()(Index task, Emit emit) const {
        const Index query = queries[task / parts];
        const Index from = pairs.unfinished_from[query];
        const auto boundary = [&](std::uint64_t part) {
            return from + static_cast<Index>((pairs.index.tree.leaves - from) * part / parts);
        };
        pairs.search(query, {boundary(task % parts), boundary(task % parts + 1)}, no_index, emit);
    }
};

// Passes the two rows of each selected pair to `consume`, in either order.
template <class Device>
void find_pairs(Device& device, Slice<Device>& a, Slice<Device>& b, const PairSelection& selection,
                const Tuning& tuning, HitConsumer consume) {
    const std::size_t batch_size = tuning.batch_size;
    const TileView tile{a.view(), b.view()};
    // Many short searches keep more threads busy than a few long ones.
    const bool indexes_a = tile.a.rows < tile.b.rows;
    device.job().enter("indexing polygons");
    Slice<Device>& indexed = indexes_a ? a : b;
    const Index first_indexed = indexes_a ? 0 : tile.a.rows;
    ArrayOn<Device, CellRange> cells;
    if (std::min(a.max_hollow_rows(), b.max_hollow_rows()) >= tuning.min_nest_size) {
        cells = cell_ranges(device, tile, indexed, tuning.min_nest_size);
    }
    std::optional<NestedIndex<Device>> nested_index;
    if (!cells.empty()) nested_index.emplace(device, indexed.view(), cells.data() + first_indexed);
    const RowIndex index = nested_index ? nested_index->rows() : indexed.index(device);

    device.job().enter("finding pairs");
    const Index queries = tile.rows() - index.tree.leaves;
    auto unfinished_from = filled(device, queries, no_index);
    const PairSearch search{.tile = tile,
                            .selection = selection,
                            .first_query = indexes_a ? tile.a.rows : 0,
                            .first_indexed = first_indexed,
                            .index = index,
                            .row_cells = nested_index ? cells.data() : nullptr,
                            .node_cells = nested_index ? nested_index->node_ranges() : nullptr,
                            .unfinished_from = unfinished_from.data(),
                            .stop = device.stop_token()};
    spatial::search_in_batches(device, queries, batch_size, search, consume);

    device.job().enter("finding pairs");
    const Index* from = unfinished_from.data();
    const auto unfinished =
        indices_where(device, queries, [=] SHOAL_HD(std::size_t i) { return from[i] != no_index; });
    if (unfinished.empty()) return;
    const std::size_t parts = std::clamp<std::size_t>(batch_size / unfinished.size(), 1,
                                                      index.tree.leaves / PairSearch::first_pass_leaves);
    spatial::search_in_batches(device, unfinished.size() * parts, batch_size,
                               RemainingSearch{search, unfinished.data(), static_cast<Index>(parts)},
                               consume);
}

}  // namespace shoal::cocluster
