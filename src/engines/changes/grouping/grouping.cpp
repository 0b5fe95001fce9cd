#include "engines/changes/grouping/grouping.hpp"

#include <algorithm>

#include "core/algorithms.hpp"
#include "core/union_find.hpp"
#include "engines/changes/grouping/division.hpp"

namespace shoal::changes {
namespace {

class Grouping {
public:
    Grouping(Cpu& cpu, const OverlapGraph& graph, double min_iou)
        : cpu_(cpu),
          graph_(graph),
          objective_{graph, min_iou},
          leaders_(graph.rows()),
          parents_(graph.rows()) {}

    RowSets run() && {
        cpu_.job().enter("dividing small sets");
        const RowSets sets = linked_sets(indices(cpu_, graph_.rows()), [](Index /*row*/) { return true; });
        const auto is_large = [&](std::size_t set) { return sets[set].size() > ExactDivision::max_size; };
        for_each_set(sets, [&](RowList rows) {
            if (rows.size() <= ExactDivision::max_size) {
                divide(cpu_.job(), objective_, rows, leaders_);
                return;
            }
            for (const Index row : rows) leaders_[row] = no_index;
        });
        if (const Vector<Index> large = indices_where(cpu_, sets.size(), is_large); !large.empty()) {
            divide_large_sets(indices_where(cpu_, graph_.rows(),
                                            [&](std::size_t row) { return leaders_[row] == no_index; }));
            cpu_.for_each(large.size(), [&](std::size_t i) { leave_whole_if_better(sets[large[i]]); }, 1);
        }
        cpu_.job().enter("sorting groups");
        return {cpu_, indices(cpu_, graph_.rows()), std::move(leaders_)};
    }

private:
    // join(row, sets) unites a row with any others among `rows`.
    template <class Join>
    RowSets connected_sets(Vector<Index> rows, Join join) {
        const UnionFind sets{parents_.data()};
        cpu_.for_each(rows.size(), [&](std::size_t i) { parents_[rows[i]] = rows[i]; });
        cpu_.for_each(rows.size(), [&](std::size_t i) { join(rows[i], sets); });
        auto lowest = tabulate<Index>(cpu_, rows.size(), [&](std::size_t i) { return sets.find(rows[i]); });
        return {cpu_, std::move(rows), std::move(lowest)};
    }

    // includes(row) must say whether a row that is linked to one of `rows` is among them.
    template <class Includes>
    RowSets linked_sets(Vector<Index> rows, Includes includes) {
        return connected_sets(std::move(rows), [&](Index row, UnionFind sets) {
            if (graph_.is_b(row)) return;
            for (const Overlap& overlap : graph_.overlaps(row)) {
                if (overlap.is_link && includes(overlap.row)) sets.unite(row, overlap.row);
            }
        });
    }

    template <class Visit>
    void for_each_set(const RowSets& sets, Visit visit) {
        cpu_.for_each(sets.size(), [&](std::size_t set) { visit(sets[set]); }, 128);
    }

    void divide_each(const RowSets& sets) {
        for_each_set(sets, [&](RowList rows) { divide(cpu_.job(), objective_, rows, leaders_); });
    }

    void divide_large_sets(const Vector<Index>& rows) {
        cpu_.job().enter("dividing large sets");
        divide_each(connected_sets(copy_of(cpu_, rows), [&](Index row, UnionFind sets) {
            const auto linked_area = [](const Overlap& overlap) {
                return overlap.is_link ? overlap.area : 0;
            };
            sets.unite(row, std::ranges::max(graph_.overlaps(row), {}, linked_area).row);
        }));

        // A leader is a row of a, and is linked to a row of its group unless it is unmatched.
        Vector<std::uint8_t> is_unmatched(graph_.rows());
        cpu_.for_each(rows.size(), [&](std::size_t i) {
            const Index row = rows[i];
            const auto follows = [&](const Overlap& overlap) { return leaders_[overlap.row] == row; };
            is_unmatched[row] =
                leaders_[row] == row && std::ranges::none_of(graph_.overlaps(row), follows) ? 1 : 0;
        });
        const Vector<Index> unmatched =
            indices_where(cpu_, rows.size(), [&](std::size_t i) { return is_unmatched[rows[i]] != 0; });
        divide_each(linked_sets(gather(cpu_, rows.data(), unmatched),
                                [&](Index row) { return is_unmatched[row] != 0; }));

        improve_division(cpu_, objective_, rows, leaders_);
    }

    void leave_whole_if_better(RowList rows) {
        // No group scores more than a perfect one, so the count can stop there.
        const Score perfect = objective_.score({1, 1, 1});
        Cpu one_thread(cpu_.job(), 1);
        const RowSets groups(one_thread, {rows.begin(), rows.end()},
                             gather(one_thread, leaders_.data(), rows));
        Score total = 0;
        for (std::size_t i = 0; i < groups.size(); ++i) {
            total += objective_.score(graph_.measure(groups[i]));
            if (total >= perfect) return;
        }
        if (objective_.score(graph_.measure(rows)) <= total) return;
        for (const Index row : rows) leaders_[row] = rows.front();
    }

    Cpu& cpu_;
    const OverlapGraph& graph_;
    Objective objective_;
    Vector<Index> leaders_;
    Vector<Index> parents_;
};

}  // namespace

RowSets form_groups(Cpu& cpu, const OverlapGraph& graph, double min_iou) {
    return Grouping(cpu, graph, min_iou).run();
}

}  // namespace shoal::changes
