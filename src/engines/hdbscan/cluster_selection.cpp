// HDBSCAN's last steps (Campello, Moulavi and Sander, PAKDD 2013). As the distance shrinks, a cluster is
// *born* when its parent splits, loses rows, and *dies* when it splits or vanishes. A density is 1 over a
// distance.
//
// Nothing here depends on the order of the rows: edges of equal weight are cut together, and sums are exact
// or are taken in ascending order.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "engines/hdbscan/condensed_tree.hpp"

namespace shoal::hdbscan {
namespace {

// A sum of numbers below 2 in fixed point, with 63 bits after the point. Each word has room for max_rows
// terms.
struct ExcessSum {
    std::uint64_t high = 0;
    std::uint64_t low = 0;

    void add(double term) {
        const auto bits = static_cast<std::uint64_t>(term * 0x1p63);
        high += bits >> 32;
        low += bits & 0xFFFFFFFF;
    }
    double value() const { return static_cast<double>(high) * 0x1p-31 + static_cast<double>(low) * 0x1p-63; }
};

// Cluster 0 is the root, and a parent comes before its children.
struct CondensedCluster {
    Index parent;
    double birth;  // This and `death` are distances.
    double death;
    // These two are about the rows that fall out of this cluster itself. The sum is of the densities that
    // they reach beyond that of the birth, in units of `unit`.
    Index rows = 0;
    ExcessSum excess{};
    double unit = 1;

    double lifetime() const { return 1 / death - 1 / birth; }
    bool ends_in_duplicates() const { return std::isinf(1 / death); }
};

struct Hierarchy {
    Vector<CondensedCluster> clusters;
    Vector<Index> cluster_of_branch;
};

// Calls step(i) for i from n - 1 down to 0.
template <class Step>
void for_each_backwards(const Cpu& cpu, std::size_t n, Step step) {
    for (std::size_t i = n; i-- > 0;) {
        if (i % Cpu::default_grain == 0) cpu.job().check_stop();
        step(static_cast<Index>(i));
    }
}

// A branch whose bottom ties with its parent's has no length, and is part of the same split. A branch that is
// the only one with any length to leave a split continues the cluster above.
Hierarchy merge_ties(const Cpu& cpu, const Vector<Branch>& branches) {
    const std::size_t n = branches.size();
    Vector<Index> split_of(n);
    Vector<Index> children(n, 0);
    for_each_backwards(cpu, n, [&](Index b) {
        const Index parent = branches[b].parent;
        const bool is_tied = parent != no_index && branches[b].bottom == branches[parent].bottom;
        split_of[b] = is_tied ? split_of[parent] : b;
        if (!is_tied && parent != no_index) ++children[split_of[parent]];
    });
    Hierarchy result{{}, Vector<Index>(n)};
    for_each_backwards(cpu, n, [&](Index b) {
        const auto [parent, bottom] = branches[b];
        Index cluster = parent == no_index ? no_index : result.cluster_of_branch[parent];
        if (parent == no_index || (split_of[b] == b && children[split_of[parent]] > 1)) {
            result.clusters.push_back(
                {cluster, parent == no_index ? infinity : branches[parent].bottom, bottom});
            cluster = static_cast<Index>(result.clusters.size() - 1);
        }
        result.clusters[cluster].death = std::min(result.clusters[cluster].death, bottom);
        result.cluster_of_branch[b] = cluster;
    });
    return result;
}

// Returns the cluster that each item falls out of, and adds the items to those clusters' sums.
Vector<Index> place_items(const Cpu& cpu, CondensedTree& tree, Hierarchy& hierarchy) {
    Vector<CondensedCluster>& clusters = hierarchy.clusters;
    // A unit is a power of two, so dividing by it is exact.
    cpu.for_each(clusters.size(), [&](std::size_t c) {
        const double lifetime = clusters[c].lifetime();
        if (std::isnormal(lifetime)) clusters[c].unit = std::ldexp(1.0, std::ilogb(lifetime));
    });
    Vector<Index> cluster_of = std::move(tree.exit_branches);
    cpu.for_each(cluster_of.size(), [&](std::size_t item) {
        const Index cluster = hierarchy.cluster_of_branch[cluster_of[item]];
        const bool was_never_in = cluster != 0 && tree.exit_weights[item] == clusters[cluster].birth;
        cluster_of[item] = was_never_in ? clusters[cluster].parent : cluster;
    });
    // Items that follow each other are mostly in one cluster, and share an atomic update.
    cpu.for_ranges(cluster_of.size(), Cpu::default_grain, [&](std::size_t item, std::size_t end) {
        while (item < end) {
            const std::size_t first = item;
            CondensedCluster& cluster = clusters[cluster_of[first]];
            ExcessSum excess;
            for (; item < end && cluster_of[item] == cluster_of[first]; ++item) {
                if (!cluster.ends_in_duplicates())
                    excess.add((1 / tree.exit_weights[item] - 1 / cluster.birth) / cluster.unit);
            }
            atomic::add(cluster.rows, static_cast<Index>(item - first));
            atomic::add(cluster.excess.high, excess.high);
            atomic::add(cluster.excess.low, excess.low);
        }
    });
    return cluster_of;
}

// Returns 1 for each cluster that is preferred to its descendants. The children of a cluster need not follow
// each other, so they are kept in a linked list.
Vector<std::uint8_t> prefer_clusters(const Cpu& cpu, const Vector<CondensedCluster>& clusters,
                                     const HdbscanRequest& request) {
    const bool wants_leaves = request.selection == Selection::leaf;
    const std::size_t n = clusters.size();
    Vector<std::uint8_t> is_preferred(n, 0);
    Vector<Index> first_child(n, no_index);
    Vector<Index> next_sibling(n);
    Vector<Index> sizes(n);
    Vector<double> best(n);
    Vector<double> of_children;
    for_each_backwards(cpu, n, [&](Index c) {
        const CondensedCluster& cluster = clusters[c];
        if (c == 0 && (wants_leaves || !request.single_cluster)) return;
        if (c > 0) next_sibling[c] = std::exchange(first_child[cluster.parent], c);
        Index passed_on = 0;
        of_children.clear();
        for (Index child = first_child[c]; child != no_index; child = next_sibling[child]) {
            passed_on += sizes[child];
            of_children.push_back(best[child]);
        }
        std::ranges::sort(of_children);
        const double below = std::accumulate(of_children.begin(), of_children.end(), 0.0);
        const double stability = cluster.ends_in_duplicates()
                                     ? infinity
                                     : cluster.excess.value() * cluster.unit + passed_on * cluster.lifetime();
        sizes[c] = cluster.rows + passed_on;
        best[c] = std::max(stability, below);
        is_preferred[c] = (wants_leaves ? of_children.empty() : stability >= below) ? 1 : 0;
    });
    return is_preferred;
}

// Returns, for each cluster, the highest preferred one among itself and its ancestors, or no_index.
Vector<Index> highest_preferred(const Cpu& cpu, const Vector<CondensedCluster>& clusters,
                                const Vector<std::uint8_t>& is_preferred) {
    Vector<Index> highest(clusters.size(), no_index);
    for (Index c = 0; c < clusters.size(); ++c) {
        if (c % Cpu::default_grain == 0) cpu.job().check_stop();
        if (c > 0) highest[c] = highest[clusters[c].parent];
        if (highest[c] == no_index && is_preferred[c] != 0) highest[c] = c;
    }
    return highest;
}

// A selected cluster that is born below eps gives way to its lowest ancestor that is born above eps (Malzer
// and Baum, MFI 2020). That may be the root, which is also taken if it lasts to below eps without a split.
Vector<Index> select_with_eps(const Cpu& cpu, const Vector<CondensedCluster>& clusters,
                              const HdbscanRequest& request) {
    Vector<std::uint8_t> is_preferred = prefer_clusters(cpu, clusters, request);
    const Vector<Index> selected = highest_preferred(cpu, clusters, is_preferred);
    Vector<std::uint8_t> is_asked(clusters.size(), 0);
    for_each_backwards(cpu, clusters.size(), [&](Index c) {
        const CondensedCluster& cluster = clusters[c];
        const bool gives_way =
            is_asked[c] != 0 ? cluster.birth <= request.eps : selected[c] == c && cluster.birth < request.eps;
        if (is_asked[c] != 0) is_preferred[c] = 1;
        if (gives_way && c > 0) is_asked[cluster.parent] = 1;
    });
    if (clusters[0].death < request.eps) is_preferred[0] = 1;
    return highest_preferred(cpu, clusters, is_preferred);
}

// Returns the least distance at which each cluster or one of its descendants still has rows.
Vector<double> last_deaths(const Cpu& cpu, const Vector<CondensedCluster>& clusters) {
    Vector<double> deaths(clusters.size(), infinity);
    for_each_backwards(cpu, clusters.size(), [&](Index c) {
        deaths[c] = std::min(deaths[c], clusters[c].death);
        if (c > 0) deaths[clusters[c].parent] = std::min(deaths[clusters[c].parent], deaths[c]);
    });
    return deaths;
}

// This is the density at which a row falls out, as a share of that at which a cluster dies.
double share_of_density(double exit, double death) {
    return exit <= death ? 1 : death / exit;
}

}  // namespace

HdbscanResult select_clusters(Cpu& cpu, CondensedTree tree, const HdbscanRequest& request) {
    const spatial::Points& points = request.points;
    cpu.job().enter("selecting clusters");
    const std::size_t rows = points.rows();
    const std::size_t items = tree.exit_weights.size();
    constexpr double no_score = std::numeric_limits<double>::quiet_NaN();
    if (tree.branches.empty())
        return {filled(cpu, rows, no_index), filled(cpu, rows, 0.0), filled(cpu, rows, no_score)};
    cpu.for_each(tree.branches.size(), [&](std::size_t b) {
        tree.branches[b].bottom = points.true_distance(tree.branches[b].bottom);
    });
    cpu.for_each(items, [&](std::size_t item) {
        tree.exit_weights[item] = points.true_distance(tree.exit_weights[item]);
    });

    Hierarchy hierarchy = merge_ties(cpu, tree.branches);
    const Vector<Index> cluster_of = place_items(cpu, tree, hierarchy);
    const Vector<CondensedCluster>& clusters = hierarchy.clusters;
    const Vector<Index> selected = select_with_eps(cpu, clusters, request);

    const Vector<double> deaths = last_deaths(cpu, clusters);
    // The root has all rows, so it keeps only those that last to eps, or without one to its end.
    const double root_limit = request.eps > 0 ? request.eps : clusters[0].death;

    cpu.job().enter("numbering clusters");
    HdbscanResult result{Vector<Index>(rows), Vector<double>(rows), Vector<double>(rows)};
    // Reading in no order is faster than writing so, and fastest in a loop that does nothing else.
    cpu.for_each(rows, [&](std::size_t row) {
        const Index item = tree.item_of_row[row];
        result.clusters[row] = item == no_index ? no_index : cluster_of[item];
        result.strengths[row] = item == no_index ? 0 : tree.exit_weights[item];
    });
    auto first_rows = filled(cpu, clusters.size(), no_index);
    cpu.for_each(rows, [&](std::size_t row) {
        const Index last = std::exchange(result.clusters[row], no_index);
        const double exit = std::exchange(result.strengths[row], 0);
        result.outlier_scores[row] = last == no_index ? no_score : 1 - share_of_density(exit, deaths[last]);
        const Index cluster =
            last == no_index || items < request.min_cluster_size ? no_index : selected[last];
        if (cluster == no_index || (cluster == 0 && exit > root_limit)) return;
        result.clusters[row] = cluster;
        result.strengths[row] = share_of_density(exit, clusters[cluster].death);
        atomic::min(first_rows[cluster], static_cast<Index>(row));
    });
    auto by_first_row = indices(cpu, clusters.size());
    cpu.sort_pairs(first_rows, by_first_row);
    Vector<Index> numbers(clusters.size());
    cpu.for_each(numbers.size(), [&](std::size_t i) { numbers[by_first_row[i]] = static_cast<Index>(i); });
    cpu.for_each(rows, [&](std::size_t row) {
        if (result.clusters[row] != no_index) result.clusters[row] = numbers[result.clusters[row]];
    });
    return result;
}

}  // namespace shoal::hdbscan
