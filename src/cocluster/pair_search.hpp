// Finds the pairs of a tile that may overlap.
#pragma once

#include "cocluster/stream.hpp"
#include "cocluster/tile.hpp"

namespace shoal::cocluster {

// Which pairs to measure. The arrays are by the tile's rows, in the device's memory.
struct Selection {
    // Without groups: those whose common box is large enough for a link.
    double min_overlap = 0;
    // If given, set for both rows of each pair passed over for that reason.
    Index* has_unlinked = nullptr;
    // If given: those whose rows are in one group, other than no_index.
    const Index* groups = nullptr;
};

// The rows of one piece are the queries, and search the index of the other.
struct PairSearch {
    // The leaves that a query looks at before it leaves the rest to other threads.
    static constexpr Index patience = 256;

    TileView tile;
    Selection selection;
    Index first_query;
    Index first_indexed;
    RowIndex index;
    Index* unfinished_from;  // for each query, a leaf or no_index
    StopToken stop;

    SHOAL_HD bool is_selected(Index row, Index other, double box_area) const {
        if (selection.groups != nullptr) return selection.groups[row] == selection.groups[other];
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

    // Returns the leaf after the first `most` that the query meets, or no_index.
    template <class Emit>
    SHOAL_HD Index search(Index query, Tree::Range leaves, Index most, Emit emit) const {
        constexpr Index rows_between_polls = 1024;
        const Index row = first_query + query;
        if (selection.groups != nullptr && selection.groups[row] == no_index) return no_index;
        const Rectangle box = tile.box(row);
        const Band* band = tile.band(row);
        const auto enter = [&](const Rectangle& node, Tree::Range range) {
            return index.tree.may_meet(node, box, band) && range.end > leaves.begin &&
                   range.begin < leaves.end &&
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
            return box_area == 0 || !is_selected(row, other, box_area) || emit(Find{row, other});
        });
        return next;
    }

    template <class Emit>
    SHOAL_HD void operator()(Index query, Emit emit) const {
        const Index next = search(query, {0, index.tree.leaves}, patience, emit);
        if (next != no_index) unfinished_from[query] = next;
    }
};

// Finishes the queries that meet many rows, as a sea does. A task is one of them on one stretch of the index.
struct WideSearch {
    PairSearch pairs;
    const Index* queries;
    Index stretches;

    template <class Emit>
    SHOAL_HD void operator()(Index task, Emit emit) const {
        const Index query = queries[task / stretches];
        const Index from = pairs.unfinished_from[query];
        const auto boundary = [&](std::uint64_t stretch) {
            return from + static_cast<Index>((pairs.index.tree.leaves - from) * stretch / stretches);
        };
        pairs.search(query, {boundary(task % stretches), boundary(task % stretches + 1)}, no_index, emit);
    }
};

// Hands `consume` the two rows of each selected pair, in either order.
template <class Device>
void find_pairs(Device& device, Piece<Device>& a, Piece<Device>& b, const Selection& selection,
                std::size_t batch_size, FindConsumer consume) {
    const TileView tile{a.view(), b.view()};
    // Many short searches keep more threads busy than a few long ones.
    const bool indexes_a = tile.a.rows < tile.b.rows;
    device.job().enter("indexing polygons");
    const RowIndex index = (indexes_a ? a : b).index(device);

    device.job().enter("finding pairs");
    const Index queries = tile.rows() - index.tree.leaves;
    auto unfinished_from = filled(device, queries, no_index);
    const PairSearch search{.tile = tile,
                            .selection = selection,
                            .first_query = indexes_a ? tile.a.rows : 0,
                            .first_indexed = indexes_a ? 0 : tile.a.rows,
                            .index = index,
                            .unfinished_from = unfinished_from.data(),
                            .stop = device.stop_token()};
    stream_finds(device, queries, batch_size, search, consume);

    device.job().enter("finding pairs");
    const Index* from = unfinished_from.data();
    const auto wide =
        indices_where(device, queries, [=] SHOAL_HD(std::size_t i) { return from[i] != no_index; });
    if (wide.empty()) return;
    const std::size_t stretches =
        std::clamp<std::size_t>(batch_size / wide.size(), 1, index.tree.leaves / PairSearch::patience);
    stream_finds(device, wide.size() * stretches, batch_size,
                 WideSearch{search, wide.data(), static_cast<Index>(stretches)}, consume);
}

}  // namespace shoal::cocluster
