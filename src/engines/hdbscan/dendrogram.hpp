// The single-linkage dendrogram of a spanning tree, built without a serial pass over the edges. The method is
// that of Sao, Prokopenko and Lebrun-Grandié (PANDORA, ICPP 2024).
//
// An edge's *rank* is its place in the order of weights. The tree is contracted level by level: each vertex
// merges along its lightest edge, and the merged groups are the vertices of the next level. The items are the
// vertices of level 0, and the last level has only the root. Vertices are numbered through all levels.
//
// Each edge is a node of the dendrogram, and belongs to the *chain* of one vertex: the lowest that contains
// the edge and whose own lightest edge is heavier. In order of rank, each node of a chain is the child of the
// next. The chain's last node, or the item itself on level 0, *hangs* under the node of the vertex's lightest
// edge.
#pragma once

#include <vector>

#include "core/union_find.hpp"
#include "engines/hdbscan/spanning_tree.hpp"

namespace shoal::hdbscan {

struct RankedEdge {
    Index a;
    Index b;
    Index rank;
};

template <class Device>
struct Contraction {
    std::vector<Index> level_starts;  // The last of these is the root.
    ArrayOn<Device, Index> lightest;  // For each vertex, this is a rank. The root has no_index.
    ArrayOn<Device, Index> chains;    // For each rank, this is a vertex.
};

template <class Device>
Contraction<Device> contract(Device& device, ArrayOn<Device, RankedEdge> edges) {
    const auto items = static_cast<Index>(edges.size() + 1);
    // Each level has at most half the vertices of the one below.
    const std::size_t most_vertices = 2 * std::size_t{items};
    Contraction<Device> result{
        {0}, filled(device, most_vertices, no_index), ArrayOn<Device, Index>(edges.size())};
    ArrayOn<Device, Index> containers(most_vertices);
    Index* lightest = result.lightest.data();
    Index* chain = result.chains.data();
    Index* container = containers.data();

    for (Index first = 0, count = items; count > 1;) {
        const RankedEdge* edge = edges.data();
        device.for_each(edges.size(), [=] SHOAL_HD(std::size_t e) {
            atomic::min(lightest[edge[e].a], edge[e].rank);
            atomic::min(lightest[edge[e].b], edge[e].rank);
        });
        auto parents = indices(device, count);
        const UnionFind sets{parents.data()};
        const auto kept = indices_where(device, edges.size(), [=] SHOAL_HD(std::size_t e) {
            if (lightest[edge[e].a] != edge[e].rank && lightest[edge[e].b] != edge[e].rank) return true;
            sets.unite(edge[e].a - first, edge[e].b - first);
            chain[edge[e].rank] = edge[e].a;
            return false;
        });
        const auto groups = number_sets(device, count, [=] SHOAL_HD(Index v) { return sets.find(v); });
        const Index* group_of = groups.set_of.data();
        device.for_each(count,
                        [=] SHOAL_HD(std::size_t v) { container[first + v] = first + count + group_of[v]; });

        ArrayOn<Device, RankedEdge> next_edges(kept.size());
        RankedEdge* next = next_edges.data();
        const Index* kept_edge = kept.data();
        device.for_each(kept.size(), [=] SHOAL_HD(std::size_t i) {
            const RankedEdge old = edge[kept_edge[i]];
            next[i] = {container[old.a], container[old.b], old.rank};
        });
        edges = std::move(next_edges);
        first += std::exchange(count, groups.sets);
        result.level_starts.push_back(first);
    }
    device.for_each(result.chains.size(), [=] SHOAL_HD(std::size_t rank) {
        Index vertex = container[chain[rank]];
        while (lightest[vertex] < rank) vertex = container[vertex];
        chain[rank] = vertex;
    });
    return result;
}

// The nodes are numbered chain by chain, so a node's number is below its parent's.
struct DendrogramView {
    Index items;
    Index root;
    // These three have one value for each vertex.
    const Index* hangs_under;   // This is a node. The root has none.
    const Index* chain_starts;  // Items have none, and one more follows the root's.
    const Index* totals;        // This counts the items under the chain's last node.
    // These three have one value for each node.
    const Index* chains;
    const double* weights;
    const std::uint64_t* items_before;  // This counts the items that hang under all earlier nodes.

    // Returns the first node of a vertex's chain that has at least so many items under it.
    SHOAL_HD Index first_of_size(Index vertex, Index size) const {
        const Index start = chain_starts[vertex];
        return partition_point(start, chain_starts[vertex + 1], [&](Index node) {
            return items_before[node + 1] - items_before[start] < size;
        });
    }
};

template <class Device>
struct Dendrogram {
    ArrayOn<Device, Index> hangs_under;
    ArrayOn<Device, Index> chain_starts;
    ArrayOn<Device, Index> totals;
    ArrayOn<Device, Index> chains;
    ArrayOn<Device, double> weights;
    ArrayOn<Device, std::uint64_t> items_before;

    DendrogramView view() const {
        return {static_cast<Index>(chains.size() + 1),
                static_cast<Index>(totals.size() - 1),
                hangs_under.data(),
                chain_starts.data(),
                totals.data(),
                chains.data(),
                weights.data(),
                items_before.data()};
    }
};

// There must be an edge.
template <class Device>
Dendrogram<Device> build_dendrogram(Device& device, ArrayOn<Device, TreeEdge> edges) {
    const auto nodes = static_cast<Index>(edges.size());
    const Index items = nodes + 1;

    // 1. Rank the edges. They stay in their order, in which neighbouring edges have neighbouring ends.
    device.job().enter("sorting edges");
    ArrayOn<Device, std::uint64_t> keys(nodes);
    ArrayOn<Device, RankedEdge> ranked_edges(nodes);
    const TreeEdge* edge = edges.data();
    std::uint64_t* key = keys.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t e) { key[e] = sort_key(edge[e].weight); });
    auto order = indices(device, nodes);
    device.sort_pairs(keys, order);
    RankedEdge* ranked = ranked_edges.data();
    const Index* by_rank = order.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t rank) {
        const Index e = by_rank[rank];
        ranked[e] = {edge[e].a, edge[e].b, static_cast<Index>(rank)};
    });
    edges = ArrayOn<Device, TreeEdge>();

    // 2. Find each edge's chain, and sort the edges into the order of the nodes.
    device.job().enter("contracting the spanning tree");
    Contraction<Device> contraction = contract(device, std::move(ranked_edges));
    const Index root = contraction.level_starts.back();
    device.job().enter("building the dendrogram");
    order = indices(device, nodes);
    device.sort_pairs(contraction.chains, order, static_cast<int>(std::bit_width(root)));
    Dendrogram<Device> result{std::move(contraction.lightest),
                              ArrayOn<Device, Index>(std::size_t{root} + 2),
                              filled(device, std::size_t{root} + 1, Index{0}),
                              std::move(contraction.chains),
                              ArrayOn<Device, double>(nodes),
                              filled(device, items, std::uint64_t{0})};
    ArrayOn<Device, Index> nodes_of_ranks(nodes);
    Index* node_of = nodes_of_ranks.data();
    const Index* rank_of = order.data();
    const std::uint64_t* sorted_key = keys.data();
    const Index* chain = result.chains.data();
    Index* chain_start = result.chain_starts.data();
    double* weight = result.weights.data();
    device.for_each(nodes, [=] SHOAL_HD(std::size_t i) {
        const auto node = static_cast<Index>(i);
        node_of[rank_of[node]] = node;
        weight[node] = from_sort_key(sorted_key[rank_of[node]]);
        // No chain is empty: it has at least the edge that is the lightest of both its ends.
        if (node == 0 || chain[node] != chain[node - 1]) chain_start[chain[node]] = node;
        if (node == 0) chain_start[root + 1] = nodes;
    });

    // 3. Count the items under the nodes. A chain hangs under one of a higher level, so the levels go in
    // turn.
    Index* hangs_under = result.hangs_under.data();
    Index* total = result.totals.data();
    std::uint64_t* hanging = result.items_before.data();
    for (std::size_t level = 0; level + 1 < contraction.level_starts.size(); ++level) {
        const Index first = contraction.level_starts[level];
        device.for_each(contraction.level_starts[level + 1] - first, [=] SHOAL_HD(std::size_t i) {
            const std::size_t vertex = first + i;
            const Index node = node_of[hangs_under[vertex]];
            hangs_under[vertex] = node;
            if (vertex < items) total[vertex] = 1;
            atomic::add(hanging[node], std::uint64_t{total[vertex]});
            atomic::add(total[chain[node]], total[vertex]);
        });
    }
    device.exclusive_scan(result.items_before);
    return result;
}

}  // namespace shoal::hdbscan
