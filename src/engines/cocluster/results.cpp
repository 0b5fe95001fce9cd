#include "engines/cocluster/results.hpp"

#include <bit>
#include <cassert>

#include "core/union_find.hpp"

namespace shoal::cocluster {

ClusterBuilder::ClusterBuilder(Cpu& cpu, const MatchRequest& request)
    : cpu_(cpu),
      request_(request),
      a_rows_(static_cast<Index>(request.a.rows())),
      rows_(static_cast<Index>(request.a.rows() + request.b.rows())) {}

void ClusterBuilder::allocate_if_needed() {
    if (!linked_.parents.empty()) return;
    linked_ = {indices(cpu_, rows_), filled(cpu_, rows_, Index{0}), filled(cpu_, rows_, FixedSum{})};
}

void ClusterBuilder::add_shared_sums(TileRows rows, std::span<const FixedSum> shared_sums) {
    cpu_.for_each(rows.size(), [&](std::size_t i) { linked_.shared_sums[rows[i]].add(shared_sums[i]); });
}

void ClusterBuilder::add_links(TileRows rows, LinkedRows tile) {
    assert(tile.parents.size() == rows.size());
    if (rows.size() == rows_) {
        linked_ = std::move(tile);
        return;
    }
    allocate_if_needed();
    const UnionFind sets{linked_.parents.data()};
    cpu_.for_each(rows.size(), [&](std::size_t i) {
        if (tile.parents[i] != i) sets.unite(rows[i], rows[tile.parents[i]]);
        linked_.has_unlinked[rows[i]] |= tile.has_unlinked[i];
    });
    add_shared_sums(rows, tile.shared_sums);
}

bool ClusterBuilder::form_clusters() {
    allocate_if_needed();
    const UnionFind sets{linked_.parents.data()};
    SetNumbers<Cpu> numbered = number_sets(cpu_, rows_, [&](Index row) { return sets.find(row); });
    cluster_of_ = std::move(numbered.set_of);

    Vector<Index>& members = result_.members;
    members = indices(cpu_, rows_);
    Vector<Index> sorted = gather(cpu_, cluster_of_.data(), members);
    cpu_.sort_pairs(sorted, members, static_cast<int>(std::bit_width(numbered.sets)));

    // The members are sorted by cluster and then by row, so each bound is written by exactly one of them.
    result_.clusters.resize(numbered.sets);
    cpu_.for_each(rows_, [&](std::size_t i) {
        Cluster& cluster = result_.clusters[sorted[i]];
        const auto place = static_cast<Index>(i);
        const bool is_first = i == 0 || sorted[i - 1] != sorted[i];
        const bool is_last = i + 1 == rows_ || sorted[i + 1] != sorted[i];
        const bool is_b = members[i] >= a_rows_;
        if (is_first) cluster.a_begin = place;
        if (is_b && (is_first || members[i - 1] < a_rows_)) cluster.b_begin = place;
        if (is_last && !is_b) cluster.b_begin = place + 1;
        if (is_last) cluster.end = place + 1;
    });
    return sum_over(cpu_, a_rows_, [&](Index row) { return may_have_unlinked(row); }) > 0;
}

// A cluster with only one polygon on one side is a star, so all of its pairs are links.
bool ClusterBuilder::may_have_unlinked(Index row) const {
    const Cluster& cluster = result_.clusters[cluster_of_[row]];
    return linked_.has_unlinked[row] != 0 && cluster.b_begin - cluster.a_begin > 1 &&
           cluster.end - cluster.b_begin > 1;
}

Vector<Index> ClusterBuilder::clusters_to_revisit(TileRows rows) const {
    return tabulate<Index>(cpu_, rows.size(), [&](std::size_t i) {
        return may_have_unlinked(rows[i]) ? cluster_of_[rows[i]] : no_index;
    });
}

ClustersResult ClusterBuilder::finish() {
    cpu_.for_each(result_.clusters.size(), [&](std::size_t i) {
        Cluster& cluster = result_.clusters[i];
        assert(cluster.a_begin <= cluster.b_begin && cluster.b_begin <= cluster.end);
        cluster.a_area = cluster.b_area = cluster.shared_area = 0;
        for (Index place = cluster.a_begin; place < cluster.end; ++place) {
            const Index row = result_.members[place];
            const double area = request_.area(row);
            if (area == 0) continue;
            (place < cluster.b_begin ? cluster.a_area : cluster.b_area) += area;
            cluster.shared_area += linked_.shared_sums[row].value() / shared_sum_scale(area);
        }
        cluster.shared_area = std::min({cluster.shared_area, cluster.a_area, cluster.b_area});
    });
    return std::move(result_);
}

OverlapsResult order_overlaps(Cpu& cpu, const MatchRequest& request, const Vector<Link>& links) {
    const int b_bits = static_cast<int>(std::bit_width(request.b.rows()));
    auto keys = tabulate<std::uint64_t>(
        cpu, links.size(), [&](std::size_t i) { return std::uint64_t{links[i].a} << b_bits | links[i].b; });
    Vector<Index> order = indices(cpu, links.size());
    cpu.sort_pairs(keys, order, b_bits + static_cast<int>(std::bit_width(request.a.rows())));

    const std::size_t a_rows = request.a.rows();
    OverlapsResult result{.links = gather(cpu, links.data(), order),
                          .linked_area = filled(cpu, a_rows + request.b.rows(), 0.0)};
    // This runs on one thread, so that the order of addition is fixed.
    Cpu(cpu.job(), 1).for_each(links.size(), [&](std::size_t i) {
        const Link& link = result.links[i];
        result.linked_area[link.a] += link.shared_area;
        result.linked_area[a_rows + link.b] += link.shared_area;
    });
    return result;
}

}  // namespace shoal::cocluster
