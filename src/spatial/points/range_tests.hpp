// The steps of a range query on a PointTree, from which callers build the enter() and scan() of their walk.
#pragma once

#include "spatial/points/point_tree.hpp"

namespace shoal::spatial {

// A query point and an indexed point are *near* if their reduced distance is at most `limit` and, where there
// are times, those differ by at most `time_limit`. For a self-join, `queries` and `index` are the same tree.
//
// Each function takes a leaf of the queries, and those of its lanes that are still asking.
template <class S>
struct RangeTests {
    using Mask = lanes::Mask;
    using Chords = typename S::Chords;

    PointTreeView<S> queries;
    PointTreeView<S> index;
    double limit;
    std::int64_t time_limit = 0;
    ChordLimits chords = S::chord_limits(index.spheroid, limit);

    // Returns the lanes that may be near some point of the node.
    SHOAL_HD Mask touching(Index leaf, Mask asking, Index node) const {
        if (asking == 0) return 0;
        const auto& other = index.nodes[node];
        const Box<S::dimensions> box = other.box;
        if (other.first_leaf == no_index || Chords::between(queries.node_of(leaf).box, box) > chords.outer)
            return 0;
        if (is_timed()) asking &= in_time(queries.times_of(leaf), other.period.first, other.period.last);
        const auto& own = queries.leaves[leaf];
        return asking & lanes::where([&](std::size_t lane) {
                   return Chords::to_nearest(own, lane, box) <= chords.outer;
               });
    }

    // Returns the lanes that are certain to be near all points of the node.
    SHOAL_HD Mask covering(Index leaf, Mask asking, Index node) const {
        if (asking == 0) return 0;
        const auto& other = index.nodes[node];
        const Box<S::dimensions> box = other.box;
        // No ball covers a box of more than twice its radius. A reduced distance may be a square, hence
        // the 4.
        if (Chords::diameter(queries.leaves[leaf], box) > 4 * chords.inner) return 0;
        if (is_timed()) asking &= in_time(queries.times_of(leaf), other.period.last, other.period.first);
        const auto& own = queries.leaves[leaf];
        return asking & lanes::where([&](std::size_t lane) {
                   return Chords::to_farthest(own, lane, box) <= chords.inner;
               });
    }

    // Sets found[lane] to those of the `wanted` points in the index's leaf `other` that are near the lane's
    // point. The queries take turns, while the lanes spread over the other leaf, so few askers waste no
    // lanes.
    SHOAL_HD void neighbours(Index leaf, Mask asking, Index other, Mask wanted,
                             lanes::Each<Mask>& found) const {
        const auto& own = queries.leaves[leaf];
        const auto& theirs = index.leaves[other];
        for (; asking != 0; asking &= asking - 1) {
            const Index i = lowest_bit(asking);
            Mask near = lanes::where(
                [&](std::size_t j) { return Chords::between(own, i, theirs, j) <= chords.outer; });
            if constexpr (S::is_costly) near = confirm(own, i, theirs, near & wanted);
            if (is_timed()) {
                const std::int64_t time = queries.times_of(leaf)[i];
                near &= in_time(index.times_of(other), time, time);
            }
            lanes::set(found, i, near & wanted);
        }
    }

private:
    // Returns those of the points that passed the outer limit which are truly near.
    SHOAL_HD Mask confirm(const typename S::Leaf& own, Index i, const typename S::Leaf& theirs,
                          Mask passed) const {
        if (passed == 0) return 0;
        const Mask doubtful = passed & lanes::where([&](std::size_t j) {
                                  return Chords::between(own, i, theirs, j) > chords.inner;
                              });
        if (doubtful == 0) return passed;
        return passed & ~lanes::where([&](std::size_t j) {
                   return lanes::has(doubtful, j) && !S::is_within(own, i, theirs, j, limit);
               });
    }

    SHOAL_HD bool is_timed() const { return S::has_time && index.times != nullptr; }

    // Returns the lanes whose time is from `from` - time_limit to `to` + time_limit.
    SHOAL_HD Mask in_time(const std::int64_t* times, std::int64_t from, std::int64_t to) const {
        const Period period{Period::around(from, time_limit).first, Period::around(to, time_limit).last};
        return lanes::where([&](std::size_t lane) { return period.holds(times[lane]); });
    }
};

}  // namespace shoal::spatial
