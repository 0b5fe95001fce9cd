// Finds neighbours in a PointTree, for queries that are in the same tree or in one of their own.
#pragma once

#include "spatial/neighbour_heap.hpp"
#include "spatial/points/range_tests.hpp"

namespace shoal::spatial {

// The weights of the index's nodes must count their points.
template <class S>
struct TreeNeighbours {
    using Mask = lanes::Mask;

    PointTreeView<S> queries;
    PointTreeView<S> index;
    StopToken stop;

    std::span<const Index> query_rows() const { return {queries.rows, queries.shape.points}; }
    Index indexed() const { return index.shape.points; }

    // Returns a leaf of the index that is close to a query, by descending into the nearest child.
    SHOAL_HD Index leaf_near(Index leaf, Index lane) const {
        Index node = 0;
        while (node < index.shape.first_leaf) {
            const Index first = TreeShape::first_child(node);
            node = first;
            std::pair<double, double> least{double{infinity}, double{infinity}};
            for (Index child = first; child < first + TreeShape::fan && child < index.shape.nodes();
                 ++child) {
                if (index.nodes[child].first_leaf == no_index) break;
                const auto& box = index.nodes[child].box;
                const double nearest = S::to_nearest(queries.leaves[leaf], lane, box);
                const double farthest = S::to_farthest(queries.leaves[leaf], lane, box);
                if (nearest > least.first || (nearest == least.first && farthest >= least.second)) continue;
                least.first = nearest;
                least.second = farthest;
                node = child;
            }
        }
        return node - index.shape.first_leaf;
    }

    // Sets homes[place] to a leaf that is nearly the closest, for each query of a leaf. Boxes overlap, so a
    // descent often takes a wrong child. A walk mends that. It takes only boxes that are much closer than the
    // best so far, which it soon runs out of.
    SHOAL_HD void find_homes(Index leaf, Index* homes) const {
        const auto& own = queries.leaves[leaf];
        const Mask present = queries.shape.present(leaf);
        lanes::Each<double> least;
        const auto take = [&](Index lane, Index other) {
            homes[TreeShape::place(leaf, lane)] = other;
            least[lane] = S::to_nearest(own, lane, index.node_of(other).box);
        };
        lanes::each(present, [&](Index lane) { take(lane, leaf_near(leaf, lane)); });
        const auto enter = [&](Index node, Mask asking) {
            if (index.nodes[node].first_leaf == no_index) return Mask{0};
            const auto box = index.nodes[node].box;
            return asking & lanes::where([&](std::size_t lane) {
                       return 4 * S::to_nearest(own, lane, box) < least[lane];
                   });
        };
        const auto scan = [&](Index other, Mask asking) {
            lanes::each(asking, [&](Index lane) { take(lane, other); });
        };
        index.shape.search(0, present, stop, enter, scan);
    }

    // A node that lies wholly within the limit is counted without being entered.
    SHOAL_HD void count(Index leaf, NeighbourLimits limits, std::uint64_t* sizes) const {
        const RangeTests<S> range{queries, index, limits.limit};
        const Index own = limits.is_self_join ? 1 : 0;
        const Mask present = queries.shape.present(leaf);
        Mask lacking = present;
        lanes::Each<std::uint64_t> sums;
        lanes::Each<Mask> found;
        const auto add = [&](Mask some, auto number) {
            lanes::each(some, [&](Index lane) { sums[lane] += number(lane); });
            lacking &= lanes::where([&](std::size_t lane) { return sums[lane] < limits.k + own; });
        };
        const auto enter = [&](Index node, Mask asking) {
            asking = range.touching(leaf, asking & lacking, node);
            const Mask covering = range.covering(leaf, asking, node);
            if (covering != 0) add(covering, [&](Index /*lane*/) { return index.nodes[node].weight; });
            return asking & ~covering;
        };
        const auto scan = [&](Index other, Mask asking) {
            range.neighbours(leaf, asking, other, index.shape.present(other), found);
            add(asking, [&](Index lane) { return bit_count(found[lane]); });
        };
        index.shape.search(limits.is_self_join ? leaf : leaf_near(leaf, 0), present, stop, enter, scan);
        lanes::each(present, [&](Index lane) {
            sizes[queries.rows[TreeShape::place(leaf, lane)]] =
                std::min<std::uint64_t>(sums[lane] - own, limits.k);
        });
    }

    // `first_rows` has the lowest row under each node. `homes` is the result of find_homes(), or is null in a
    // self-join.
    SHOAL_HD void fill(Index leaf, NeighbourLists lists, const Index* first_rows, const Index* homes) const {
        const auto& own = queries.leaves[leaf];
        const Index* own_rows = queries.rows + TreeShape::place(leaf, 0);
        lanes::Each<double> bounds;
        lanes::Each<Index> bound_rows;
        lanes::Each<Index> home;
        lanes::each(queries.shape.present(leaf), [&](Index lane) {
            if (lists.is_empty(own_rows[lane])) return;
            bounds[lane] = lists.heap(own_rows[lane]).farthest().reduced;
            bound_rows[lane] = no_index;
            home[lane] = homes == nullptr ? leaf : homes[TreeShape::place(leaf, lane)];
        });
        const auto may_take = [&](std::size_t lane, double least, Index first_row) {
            return Neighbour{bounds[lane], bound_rows[lane]}.may_yield_to(least, first_row);
        };
        const auto enter = [&](Index node, Mask asking) {
            if (first_rows[node] == no_index) return Mask{0};
            const Index first_row = first_rows[node];
            return asking & S::where_nearest(own, index.nodes[node].box, [&](std::size_t lane, double least) {
                       return may_take(lane, least, first_row);
                   });
        };
        const auto offer_leaf = [&](Index lane, Index other) {
            const Index* rows = index.rows + TreeShape::place(other, 0);
            const NeighbourHeap heap = lists.heap(own_rows[lane]);
            const double bound = bounds[lane] * Neighbour::tie;
            Mask near = index.shape.present(other) & lanes::in_one_lane([&](std::size_t j) {
                            return S::least_between(own, lane, index.leaves[other], j) <= bound;
                        });
            for (; near != 0; near &= near - 1) {
                const Index j = lowest_bit(near);
                const double reduced = S::between(own, lane, index.leaves[other], j, bound);
                if (!may_take(lane, reduced, rows[j]) || lists.limits.leaves_out(own_rows[lane], rows[j]))
                    continue;
                heap.offer({reduced, rows[j]});
                bounds[lane] = heap.farthest().reduced;
                bound_rows[lane] = heap.farthest().row;
            }
        };
        const auto scan = [&](Index other, Mask asking) {
            lanes::each(asking, [&](Index lane) {
                if (other != home[lane]) offer_leaf(lane, other);
            });
        };
        // Its home gives each query a tight bound, wherever the walk starts.
        const Mask searching = lanes::where([&](std::size_t lane) { return bound_rows[lane] != 0; });
        lanes::each(searching, [&](Index lane) { offer_leaf(lane, home[lane]); });
        // Few queries can lie far apart in a large index. Only those whose homes are close walk together.
        constexpr Index close_leaves = 16;
        for (Mask left = searching; left != 0;) {
            const Index start = homes == nullptr ? leaf : homes[TreeShape::place(leaf, lowest_bit(left))];
            const Mask together = left & lanes::where([&](std::size_t lane) {
                                      return home[lane] / close_leaves == start / close_leaves;
                                  });
            index.shape.search(start, together, stop, enter, scan);
            left &= ~together;
        }
    }
};

template <class Device, class S>
TreeNeighbours<S> neighbour_search(Device& device, const PointTree<Device, S>& queries,
                                   const PointTree<Device, S>& index) {
    return {queries.view(), index.view(), device.stop_token()};
}

// Sets sizes[row] to the number of neighbours, for the queries from `begin` up to `end` in query_rows().
template <class Device, class S>
void count_neighbours(Device& device, TreeNeighbours<S> search, NeighbourLimits limits, Index begin,
                      Index end, std::uint64_t* sizes) {
    assert(begin % lanes::count == 0);
    lanes::for_each_group(device, divide_up(end - begin, lanes::count), [=] SHOAL_HD(Index group) {
        search.count(begin / lanes::count + group, limits, sizes);
    });
}

// Offers each query's heap all rows that belong in it.
template <class Device, class S>
void fill_neighbours(Device& device, TreeNeighbours<S> search, NeighbourLists lists) {
    const TreeShape shape = search.index.shape;
    ArrayOn<Device, Index> first_rows(shape.nodes());
    Index* first_row = first_rows.data();
    device.for_each(shape.leaves, [=] SHOAL_HD(std::size_t i) {
        const auto leaf = static_cast<Index>(i);
        Index least = no_index;
        for (Index lane = 0; lane < bit_count(shape.present(leaf)); ++lane)
            least = std::min(least, search.index.rows[TreeShape::place(leaf, lane)]);
        first_row[shape.first_leaf + leaf] = least;
    });
    combine_upwards(device, shape, first_row, no_index,
                    [] SHOAL_HD(Index a, Index b) { return a < b ? a : b; });

    ArrayOn<Device, Index> homes(lists.limits.is_self_join ? 0 : search.queries.shape.points);
    Index* home = homes.empty() ? nullptr : homes.data();
    lanes::for_each_group(device, divide_up(homes.size(), lanes::count),
                          [=] SHOAL_HD(Index leaf) { search.find_homes(leaf, home); });
    const auto fill = [=] SHOAL_HD(Index leaf) { search.fill(leaf, lists, first_row, home); };
    // Few queries can have long lists, and should still use all threads.
    const Index leaves = search.queries.shape.leaves;
    lanes::for_each_group(device, leaves, fill, std::clamp<Index>(leaves / 256, 1, 16));
}

}  // namespace shoal::spatial
