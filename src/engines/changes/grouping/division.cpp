#include "engines/changes/grouping/division.hpp"

#include <algorithm>
#include <cassert>
#include <tuple>

#include "core/portable.hpp"

namespace shoal::changes {
namespace {

using Subset = ExactDivision::Subset;

bool is_connected(Subset subset, std::span<const Subset> linked) {
    Subset reached = subset & -subset;
    for (Subset done = 0; done != reached;) {
        const Index next = lowest_bit(reached & ~done);
        done |= Subset{1} << next;
        reached |= linked[next] & subset;
    }
    return reached == subset;
}

// Pairs the rows off in the order of falling iou. Then each remaining row joins the pair of its largest
// overlap, if that raises the iou. All numbers here are places in `rows`.
class GreedyDivision {
public:
    GreedyDivision(const Job& job, const Objective& objective, RowList rows)
        : job_(job), objective_(objective), rows_(rows), pair_of_(rows.size(), no_index) {
        pair_off();
        add_remaining();
    }

    Score score() const {
        Score total = 0;
        for (const GroupAreas& group : groups_) total += objective_.score(group);
        return total;
    }

    void write(std::span<Index> leaders) const {
        Vector<Index> lowest(groups_.size(), no_index);
        for (Index place = 0; place < rows_.size(); ++place) {
            const Index row = rows_[place];
            const Index pair = pair_of_[place];
            leaders[row] = row;
            if (pair == no_index || objective_.score(groups_[pair]) == 0) continue;
            leaders[row] = lowest[pair] = std::min(lowest[pair], row);
        }
    }

private:
    struct Choice {
        double merit;
        Index place;
        Index other;
        bool has_equal_key = false;
    };

    const OverlapGraph& graph() const { return objective_.graph; }

    void sort_by_merit(Vector<Choice>& choices) const {
        std::ranges::sort(choices, [&](const Choice& x, const Choice& y) {
            job_.check_stop();
            return std::tie(y.merit, y.has_equal_key, x.place, x.other) <
                   std::tie(x.merit, x.has_equal_key, y.place, y.other);
        });
    }

    template <class Visit>
    void for_each_overlap(Index place, Visit visit) const {
        job_.check_stop();
        count_work(graph().overlaps(rows_[place]).size());
        for (const Overlap& overlap : graph().overlaps(rows_[place])) {
            if (const Index other = place_in(rows_, overlap.row); other != no_index) visit(other, overlap);
        }
    }

    GroupAreas areas_of_pair(Index a, const Overlap& overlap) const {
        return {graph().area(rows_[a]), graph().area(overlap.row), overlap.area};
    }

    void pair_off() {
        Vector<Choice> links;
        for (Index a = 0; a < rows_.size() && !graph().is_b(rows_[a]); ++a) {
            for_each_overlap(a, [&](Index b, const Overlap& overlap) {
                if (overlap.is_link)
                    links.push_back({areas_of_pair(a, overlap).iou(), a, b, overlap.has_equal_key});
            });
        }
        sort_by_merit(links);
        for (const auto& [merit, a, b, has_equal_key] : links) {
            if (pair_of_[a] != no_index || pair_of_[b] != no_index) continue;
            pair_of_[a] = pair_of_[b] = static_cast<Index>(groups_.size());
            groups_.push_back(areas_of_pair(a, graph().between(rows_[a], rows_[b])));
        }
    }

    // Rows that lie most fully inside their partner come first, which is the best order for a single partner.
    void add_remaining() {
        Vector<Choice> remaining;
        for (Index place = 0; place < rows_.size(); ++place) {
            if (pair_of_[place] != no_index) continue;
            Choice best{0, place, no_index};
            for_each_overlap(place, [&](Index other, const Overlap& overlap) {
                const double inside = overlap.area / graph().area(rows_[place]);
                if (overlap.is_link && inside > best.merit) best = {inside, place, other};
            });
            // The row has a link, and would have been paired if that partner were still free.
            assert(best.other != no_index && pair_of_[best.other] != no_index);
            remaining.push_back(best);
        }
        sort_by_merit(remaining);
        for (const Choice& choice : remaining) {
            const Index pair = pair_of_[choice.other];
            const Index row = rows_[choice.place];
            GroupAreas grown = groups_[pair];
            (graph().is_b(row) ? grown.b : grown.a) += graph().area(row);
            for_each_overlap(choice.place, [&](Index other, const Overlap& overlap) {
                if (pair_of_[other] == pair) grown.shared += overlap.area;
            });
            if (grown.iou() <= groups_[pair].iou()) continue;
            groups_[pair] = grown;
            pair_of_[choice.place] = pair;
        }
    }

    const Job& job_;
    const Objective& objective_;
    RowList rows_;
    Vector<Index> pair_of_;
    Vector<GroupAreas> groups_;  // There is one for each pair.
};

}  // namespace

ExactDivision::ExactDivision(const Objective& objective, RowList rows) : rows_(rows) {
    assert(!rows.empty() && rows.size() <= max_size);
    count_work(all());
    score_groups(objective);
    // The first row's group is taken out first, so only the whole set contains that row.
    best_[0] = 0;
    for (Subset subset = 2; subset < all(); subset += 2) solve(subset);
    solve(all());
}

// Each subset's areas are those of the subset without its highest row, plus what that row adds.
void ExactDivision::score_groups(const Objective& objective) {
    const OverlapGraph& graph = objective.graph;
    const auto a_size =
        static_cast<Index>(std::ranges::count_if(rows_, [&](Index row) { return !graph.is_b(row); }));
    const Subset in_a = (Subset{1} << a_size) - 1;
    std::array<Subset, max_size> linked{};
    BySubset<double> own;  // Only subsets within one layer have this.
    BySubset<double> shared;
    own[0] = shared[0] = 0;
    scores_[0] = 0;
    for (Index i = 0; i < rows_.size(); ++i) {
        const Subset bit = Subset{1} << i;
        std::array<double, max_size> with_a;
        Subset namesakes = 0;
        const Index partners = i < a_size ? 0 : a_size;
        for (Index j = 0; j < partners; ++j) {
            const Overlap overlap = graph.between(rows_[i], rows_[j]);
            with_a[j] = overlap.area;
            if (overlap.has_equal_key) namesakes |= Subset{1} << j;
            if (!overlap.is_link) continue;
            linked[i] |= Subset{1} << j;
            linked[j] |= bit;
        }
        for (Subset rest = 0; rest < bit; ++rest) {
            const Subset subset = rest | bit;
            const Subset a = subset & in_a;
            shared[subset] = 0;
            scores_[subset] = 0;
            if (a == 0 || a == subset) {
                own[subset] = own[rest] + graph.area(rows_[i]);
                continue;
            }
            shared[subset] = shared[rest];
            for (Subset left = a; left != 0; left &= left - 1) shared[subset] += with_a[lowest_bit(left)];
            if (is_connected(subset, linked))
                scores_[subset] = objective.score({own[a], own[subset ^ a], shared[subset]});
            if (rest == namesakes && scores_[subset] > 0) ++scores_[subset];
        }
    }
}

// Tries each group for the subset's lowest row, in ascending order, and last of all leaves that row
// unmatched.
void ExactDivision::solve(Subset subset) {
    const Subset lowest = subset & -subset;
    const Subset others = subset ^ lowest;
    Score best = best_[others] - 1;
    Subset group = lowest;
    for (Subset partners = others & -others; partners != 0; partners = (partners - others) & others) {
        const Score score = scores_[lowest | partners];
        if (score == 0 || score + best_[others ^ partners] <= best) continue;
        best = score + best_[others ^ partners];
        group = lowest | partners;
    }
    best_[subset] = std::max(best, best_[others]);
    first_group_[subset] = static_cast<std::uint16_t>(group);
}

void ExactDivision::write(std::span<Index> leaders) const {
    for (Subset left = all(); left != 0; left ^= first_group_[left]) {
        for (Subset group = first_group_[left]; group != 0; group &= group - 1)
            leaders[rows_[lowest_bit(group)]] = rows_[lowest_bit(left)];
    }
}

void divide(const Job& job, const Objective& objective, RowList rows, std::span<Index> leaders) {
    job.check_stop();
    if (rows.size() <= ExactDivision::max_size) {
        ExactDivision(objective, rows).write(leaders);
        return;
    }
    const GreedyDivision greedy(job, objective, rows);
    if (objective.score(objective.graph.measure(rows)) <= greedy.score()) {
        greedy.write(leaders);
        return;
    }
    for (const Index row : rows) leaders[row] = rows.front();
}

}  // namespace shoal::changes
