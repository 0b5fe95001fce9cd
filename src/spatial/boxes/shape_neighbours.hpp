// Finds neighbours among shapes. A BoxTree proposes rows, and their edges decide. tree_neighbours.hpp
// describes count_neighbours() and fill_neighbours().
#pragma once

#include "spatial/boxes/shape_bands.hpp"
#include "spatial/neighbour_heap.hpp"

namespace shoal::spatial {

struct ShapeNeighbours {
    using Range = BoxTreeView<2>::Range;

    ShapeIndexView queries;
    ShapeIndexView index;
    BandsView bands;

    std::span<const Index> query_rows() const { return {queries.rows, queries.indexed}; }
    Index indexed() const { return index.indexed; }

    // This is the last run of copies that a query has measured.
    struct Measured {
        Index run = no_index;
        double distance = 0;
    };

    // Returns the squared distance between two leaves, or some greater value if it is above the bound. A
    // query's bound never grows.
    SHOAL_HD double distance(Index leaf, Index other, double bound, Measured& last) const {
        if (last.run == index.copies[other]) return last.distance;
        const BoxedShape a = queries.shape(leaf);
        const BoxedShape b = index.shape(other);
        const bool is_smaller = a.vertices.size() <= b.vertices.size();
        last = {index.copies[other], squared_distance_within(is_smaller ? a : b, is_smaller ? b : a, bound)};
        return last.distance;
    }

    SHOAL_HD double distance_to_band(Index leaf, const Box<2>& node) const {
        return bands.least_distance(queries.shape(leaf), &node - index.tree.nodes);
    }

    // Returns a leaf that is close to the query. The search takes only nodes that are at most half as far as
    // the best so far, which it soon runs out of.
    SHOAL_HD Index leaf_near(Index leaf) const {
        Index nearest = 0;
        double least = infinity;
        double to_node = 0;
        // A node without a band takes that of its ancestor, whose leaves end at `band_end`.
        double to_band = 0;
        Index band_end = 0;
        const auto enter = [&](const Box<2>& node, Range range) {
            to_node = squared_distance(queries.tree.nodes[leaf], node);
            if (!(4 * to_node < least)) return false;
            if (bands.has(&node - index.tree.nodes)) {
                to_band = distance_to_band(leaf, node);
                band_end = range.end;
            }
            if (range.begin < band_end) to_node = std::max(to_node, to_band);
            return 4 * to_node < least;
        };
        index.tree.search(enter, [&](Index other) {
            nearest = other;
            least = to_node;
            return least > 0;
        });
        return nearest;
    }

    // A node that lies well within the limit, or holds only copies, is counted without being entered.
    SHOAL_HD Index count(Index leaf, NeighbourLimits limits) const {
        const Box<2> own = queries.tree.nodes[leaf];
        Index found = 0;
        Measured last;
        const auto enter = [&](const Box<2>& box, Range range) {
            if (found >= limits.k || range.begin >= index.indexed ||
                squared_distance(own, box) > limits.limit || index.edges.stop.requested())
                return false;
            Box<2> both = own;
            both.include(box);
            const double diagonal = geometry::squared_distance(geometry::Point{both.low[0], both.low[1]},
                                                               geometry::Point{both.high[0], both.high[1]});
            if (range.end > index.indexed || !(2 * diagonal <= limits.limit)) {
                if (!index.are_copies(range)) return distance_to_band(leaf, box) <= limits.limit;
                if (distance(leaf, range.begin, limits.limit, last) > limits.limit) return false;
            }
            const bool holds_query = limits.is_self_join && range.begin <= leaf && leaf < range.end;
            found += range.end - range.begin - (holds_query ? 1 : 0);
            return false;
        };
        index.tree.search(enter, [](Index /*other*/) { return true; });
        return std::min(found, limits.k);
    }

    // The tree is walked from the left, so a first walk over the leaves around a close one gives the heap a
    // bound. `first_rows` has a box for each node, whose low side is the lowest row under it.
    SHOAL_HD void fill(Index leaf, NeighbourLists lists, const Box<1>* first_rows) const {
        if (lists.is_empty(queries.rows[leaf])) return;
        const NeighbourHeap heap = lists.heap(queries.rows[leaf]);
        const Box<2> own = queries.tree.nodes[leaf];
        const Index home = lists.limits.is_self_join ? leaf : leaf_near(leaf);
        const Range around{home - std::min(home, heap.size), std::min(home + heap.size + 1, index.indexed)};
        Measured last;
        for (int walk = 0; walk < 2; ++walk) {
            const auto enter = [&](const Box<2>& node, Range range) {
                const bool is_wanted = walk == 0 ? around.begin < range.end && range.begin < around.end
                                                 : range.begin < around.begin || around.end < range.end;
                if (!is_wanted || range.begin >= index.indexed || index.edges.stop.requested()) return false;
                if (range.end - range.begin == 1 && lists.limits.leaves_out(leaf, range.begin)) return false;
                const auto first_row = static_cast<Index>(first_rows[&node - index.tree.nodes].low[0]);
                const Neighbour farthest = heap.farthest();
                if (!farthest.may_yield_to(squared_distance(own, node), first_row)) return false;
                if (!index.are_copies(range))
                    return walk == 0 || farthest.may_yield_to(distance_to_band(leaf, node), first_row);
                const double bound = farthest.reduced * Neighbour::tie;
                return farthest.may_yield_to(distance(leaf, range.begin, bound, last), first_row);
            };
            index.tree.search(enter, [&](Index other) {
                heap.offer({last.distance, index.rows[other]});
                return true;
            });
        }
    }
};

template <class Device>
void count_neighbours(Device& device, ShapeNeighbours search, NeighbourLimits limits, Index begin, Index end,
                      std::uint64_t* sizes) {
    const auto count = [=] SHOAL_HD(std::size_t i) {
        sizes[search.queries.rows[begin + i]] = search.count(begin + static_cast<Index>(i), limits);
    };
    device.for_each(end - begin, count, 8);
}

template <class Device>
void fill_neighbours(Device& device, ShapeNeighbours search, NeighbourLists lists) {
    // A tree of the rows' numbers, in the same order, has the same nodes as that of the shapes.
    const std::size_t n = search.index.tree.leaves;
    ArrayOn<Device, Box<1>> numbers(n);
    Box<1>* number = numbers.data();
    device.for_each(n, [=] SHOAL_HD(std::size_t row) {
        number[row].low[0] = number[row].high[0] = static_cast<double>(row);
    });
    ArrayOn<Device, Box<1>> first_rows(BoxTreeView<1>::node_count(n));
    Box<1>* first_row = first_rows.data();
    build_levels(device, number, {search.index.rows, n}, first_row);

    const auto fill = [=]
        SHOAL_HD(std::size_t leaf) { search.fill(static_cast<Index>(leaf), lists, first_row); };
    device.for_each(search.queries.indexed, fill, 8);
}

}  // namespace shoal::spatial
