
#include <algorithm>
#include <bit>

#include "core/algorithms.hpp"
#include "engines/changes/grouping/grouping.hpp"

namespace shoal::changes {

Index place_in(RowList rows, Index row) {
    const auto found = std::ranges::lower_bound(rows, row);
    return found != rows.end() && *found == row ? static_cast<Index>(found - rows.begin()) : no_index;
}

OverlapGraph::OverlapGraph(Cpu& cpu, const ChangesRequest& request, const Vector<Link>& pairs)
    : job_(cpu.job()),
      a_rows_(static_cast<Index>(request.a.rows())),
      areas_(tabulate<double>(cpu, a_rows_ + request.b.rows(),
                              [&](std::size_t row) { return request.area(row); })),
      starts_(filled(cpu, areas_.size() + 1, Index{0})),
      overlaps_(2 * pairs.size()) {
    cpu.for_each(pairs.size(), [&](std::size_t i) {
        atomic::add(starts_[pairs[i].a], Index{1});
        atomic::add(starts_[a_rows_ + pairs[i].b], Index{1});
    });
    cpu.exclusive_scan(starts_);
    Vector<Index> ends = copy_of(cpu, starts_);
    cpu.for_each(pairs.size(), [&](std::size_t i) {
        const Index a = pairs[i].a;
        const Index b = a_rows_ + pairs[i].b;
        const double shared = pairs[i].shared_area;
        const bool links = cocluster::is_link(shared, std::min(area(a), area(b)), request.min_overlap);
        const bool are_namesakes = request.have_equal_keys && request.have_equal_keys(a, pairs[i].b);
        overlaps_[atomic::add(ends[a], Index{1})] = {b, links, are_namesakes, shared};
        overlaps_[atomic::add(ends[b], Index{1})] = {a, links, are_namesakes, shared};
    });
    cpu.for_each(rows(), [&](std::size_t row) {
        // One polygon can overlap millions.
        std::sort(overlaps_.begin() + starts_[row], overlaps_.begin() + ends[row],
                  [&](const Overlap& x, const Overlap& y) {
                      job_.check_stop();
                      return x.row < y.row;
                  });
    });
}

Overlap OverlapGraph::between(Index row, Index other) const {
    const std::span<const Overlap> all = overlaps(row);
    const auto found = std::ranges::lower_bound(all, other, {}, &Overlap::row);
    return found != all.end() && found->row == other ? *found : Overlap{other, false, false, 0};
}

GroupAreas OverlapGraph::measure(RowList group) const {
    GroupAreas areas;
    for (const Index row : group) {
        (is_b(row) ? areas.b : areas.a) += area(row);
        if (is_b(row)) continue;
        for (const Overlap& overlap : overlaps(row)) {
            job_.check_stop();
            if (place_in(group, overlap.row) != no_index) areas.shared += overlap.area;
        }
    }
    return areas;
}

RowSets::RowSets(Cpu& cpu, Vector<Index> rows, Vector<Index> lowest) : members_(std::move(rows)) {
    if (members_.empty()) return;
    cpu.sort_pairs(lowest, members_, static_cast<int>(std::bit_width(members_.back())));
    starts_ = indices_where(cpu, members_.size(), [&](std::size_t i) { return members_[i] == lowest[i]; });
}

}  // namespace shoal::changes
