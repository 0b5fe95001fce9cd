// Lock-free disjoint sets, after Jaiganesh and Burtscher's ECL-CC (HPDC 2018).
//
// No parent has a higher number than its child, so a set's root is its lowest member whatever the order of
// the unions. That makes results repeatable. A stale parent is still an ancestor, so relaxed atomics are
// enough.
#pragma once

#include <cassert>

#include "core/portable.hpp"

namespace shoal {

// A view of an array of parents that starts as indices(device, n). While any thread may call find, read
// roots through find alone: the array itself is never certain to be flat.
struct UnionFind {
    Index* parents;

    // Returns the root of the node's set. On the way, it links each node to its grandparent (path splitting).
    SHOAL_HD Index find(Index node) const {
        Index parent = atomic::load(parents[node]);
        while (parent != node) {
            assert(parent < node);
            const Index grandparent = atomic::load(parents[parent]);
            if (grandparent != parent) atomic::store(parents[node], grandparent);
            node = parent;
            parent = grandparent;
        }
        return node;
    }

    // Joins two sets, and returns their root. Another thread may already have linked that to a lower root.
    SHOAL_HD Index unite(Index a, Index b) const {
        for (;;) {
            a = find(a);
            b = find(b);
            if (a == b) return a;
            const Index low = a < b ? a : b;
            const Index high = a < b ? b : a;
            if (atomic::compare_exchange(parents[high], high, low) == high) return low;
        }
    }
};

}  // namespace shoal
