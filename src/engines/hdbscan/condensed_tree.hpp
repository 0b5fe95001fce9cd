// The part of a dendrogram that HDBSCAN looks at. A node is *large* if it has at least min_cluster_size items
// under it. The large nodes are cut into *branches*, which are paths that no other large node joins.
#pragma once

#include "engines/hdbscan/dendrogram.hpp"
#include "engines/hdbscan/hdbscan.hpp"

namespace shoal::hdbscan {

struct Branch {
    Index parent;   // This is a later branch. The last branch is the root, and has no_index.
    double bottom;  // This is the weight of the lowest node. The branch ends at the bottom of its parent.
};

// This is in the host's memory. Weights are reduced distances.
struct CondensedTree {
    Vector<Branch> branches;
    // Each item falls out of the clusters at its lowest large node. These are that node's branch and weight.
    Vector<Index> exit_branches;
    Vector<double> exit_weights;
    Vector<Index> item_of_row;  // An isolated row has no_index.
};

// The dendrogram's root must be large. Item i is row rows[i] of `all_rows`.
template <class Device>
CondensedTree condense(Device& device, DendrogramView tree, const Index* rows, std::size_t all_rows,
                       Index min_size) {
    device.job().enter("condensing the dendrogram");
    // A branch starts at the first large node of a chain, and at each node under which a large chain hangs.
    ArrayOn<Device, Index> first_large_nodes(std::size_t{tree.root} + 1 - tree.items);
    auto branches_before = filled(device, tree.items, Index{0});
    Index* first_large = first_large_nodes.data();
    Index* before = branches_before.data();
    device.for_each(first_large_nodes.size(), [=] SHOAL_HD(std::size_t i) {
        const Index vertex = tree.items + static_cast<Index>(i);
        if (tree.totals[vertex] < min_size) return;
        first_large[i] = tree.first_of_size(vertex, min_size);
        atomic::store(before[first_large[i]], Index{1});
        if (vertex != tree.root) atomic::store(before[tree.hangs_under[vertex]], Index{1});
    });
    ArrayOn<Device, Branch> branches(device.exclusive_scan(branches_before));
    Branch* branch = branches.data();
    device.for_each(tree.items - 1, [=] SHOAL_HD(std::size_t node) {
        if (before[node] == before[node + 1]) return;
        const Index vertex = tree.chains[node];
        Index parent = before[node + 1];
        const bool ends_chain = before[tree.chain_starts[vertex + 1]] == parent;
        if (ends_chain) parent = vertex == tree.root ? Index{no_index} : before[tree.hangs_under[vertex]];
        branch[before[node]] = {parent, tree.weights[node]};
    });

    ArrayOn<Device, Index> exit_branches(tree.items);
    ArrayOn<Device, double> exit_weights(tree.items);
    auto items = filled(device, all_rows, no_index);
    Index* exit_branch = exit_branches.data();
    double* exit_weight = exit_weights.data();
    Index* item_of = items.data();
    device.for_each(tree.items, [=] SHOAL_HD(std::size_t item) {
        Index node = tree.hangs_under[item];
        while (tree.totals[tree.chains[node]] < min_size) node = tree.hangs_under[tree.chains[node]];
        node = std::max(node, first_large[tree.chains[node] - tree.items]);
        exit_branch[item] = before[node + 1] - 1;
        exit_weight[item] = tree.weights[node];
        item_of[rows[item]] = static_cast<Index>(item);
    });
    device.job().enter("returning the condensed tree");
    return {device.download(std::move(branches)), device.download(std::move(exit_branches)),
            device.download(std::move(exit_weights)), device.download(std::move(items))};
}

// Selects clusters from the tree, and labels the rows. A tree without branches makes all rows noise. This
// always runs on the host.
HdbscanResult select_clusters(Cpu& cpu, CondensedTree tree, const HdbscanRequest& request);

}  // namespace shoal::hdbscan
