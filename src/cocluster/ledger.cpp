#include "cocluster/ledger.hpp"

#include <bit>
#include <functional>

#include "cocluster/components.hpp"

namespace shoal::cocluster {

Ledger::Ledger(Cpu& cpu, const MatchRequest& request)
    : cpu_(cpu),
      request_(request),
      a_rows_(static_cast<Index>(request.a.rows())),
      rows_(static_cast<Index>(request.a.rows() + request.b.rows())) {}

void Ledger::start_from_nothing() {
    if (!found_.parents.empty()) return;
    found_ = {indices(cpu_, rows_), filled(cpu_, rows_, Index{0}), filled(cpu_, rows_, FixedSum{})};
}

void Ledger::add_tallies(TileRows rows, std::span<const FixedSum> tallies) {
    cpu_.for_each(rows.size(), [&](std::size_t i) { found_.tallies[rows[i]].add(tallies[i]); });
}

void Ledger::add_links(TileRows rows, Findings tile) {
    if (rows.size() == rows_) {
        found_ = std::move(tile);
        return;
    }
    start_from_nothing();
    const UnionFind sets{found_.parents.data()};
    cpu_.for_each(rows.size(), [&](std::size_t i) {
        if (tile.parents[i] != i) sets.unite(rows[i], rows[tile.parents[i]]);
        found_.has_unlinked[rows[i]] |= tile.has_unlinked[i];
    });
    add_tallies(rows, tile.tallies);
}

bool Ledger::form_clusters() {
    start_from_nothing();
    Numbered<Cpu> numbered = number_sets(cpu_, UnionFind{found_.parents.data()}, rows_);
    cluster_of_ = std::move(numbered.set_of);

    Vector<Index>& members = result_.members;
    members = indices(cpu_, rows_);
    Vector<Index> sorted = gather(cpu_, cluster_of_.data(), members);
    cpu_.sort_pairs(sorted, members, static_cast<int>(std::bit_width(numbered.sets)));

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
    const auto is_open = [&](std::size_t row) { return may_have_unlinked(static_cast<Index>(row)); };
    return cpu_.reduce(a_rows_, false, is_open, std::logical_or());
}

// With one polygon on a side, a cluster is a star, and all of its pairs are links.
bool Ledger::may_have_unlinked(Index row) const {
    const Cluster& cluster = result_.clusters[cluster_of_[row]];
    return found_.has_unlinked[row] != 0 && cluster.b_begin - cluster.a_begin > 1 &&
           cluster.end - cluster.b_begin > 1;
}

Vector<Index> Ledger::unlinked_groups(TileRows rows) const {
    Vector<Index> groups(rows.size());
    cpu_.for_each(rows.size(), [&](std::size_t i) {
        groups[i] = may_have_unlinked(rows[i]) ? cluster_of_[rows[i]] : no_index;
    });
    return groups;
}

double Ledger::area(Index row) const {
    return row < a_rows_ ? request_.a.polygons[row].area : request_.b.polygons[row - a_rows_].area;
}

ClustersResult Ledger::finish() {
    cpu_.for_each(result_.clusters.size(), [&](std::size_t i) {
        Cluster& cluster = result_.clusters[i];
        cluster.a_area = cluster.b_area = cluster.shared_area = 0;
        for (Index place = cluster.a_begin; place < cluster.end; ++place) {
            const Index row = result_.members[place];
            if (area(row) == 0) continue;
            (place < cluster.b_begin ? cluster.a_area : cluster.b_area) += area(row);
            cluster.shared_area += found_.tallies[row].value() / tally_scale(area(row));
        }
        cluster.shared_area = std::min({cluster.shared_area, cluster.a_area, cluster.b_area});
    });
    return std::move(result_);
}

OverlapsResult order_overlaps(Cpu& cpu, const MatchRequest& request, const Vector<Link>& links) {
    const int b_bits = static_cast<int>(std::bit_width(request.b.rows()));
    Vector<std::uint64_t> keys(links.size());
    cpu.for_each(links.size(),
                 [&](std::size_t i) { keys[i] = std::uint64_t{links[i].a} << b_bits | links[i].b; });
    Vector<Index> order = indices(cpu, links.size());
    cpu.sort_pairs(keys, order, b_bits + static_cast<int>(std::bit_width(request.a.rows())));

    const std::size_t a_rows = request.a.rows();
    OverlapsResult result{.links = gather(cpu, links.data(), order),
                          .linked_area = filled(cpu, a_rows + request.b.rows(), 0.0)};
    // On one thread, for one order of addition.
    Cpu(cpu.job(), 1).for_each(links.size(), [&](std::size_t i) {
        const Link& link = result.links[i];
        result.linked_area[link.a] += link.shared_area;
        result.linked_area[a_rows + link.b] += link.shared_area;
    });
    return result;
}

}  // namespace shoal::cocluster
