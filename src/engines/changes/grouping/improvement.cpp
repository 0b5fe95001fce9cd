// The work goes in rounds, so that all threads share even a single set, and no result depends on their
// timing. First each group proposes the neighbour with which it would gain most. Then a proposal is carried
// out if it is the best one for both of its groups. Only the groups that changed or were turned down propose
// again.

#include <algorithm>
#include <bit>

#include "core/algorithms.hpp"
#include "engines/changes/grouping/division.hpp"

namespace shoal::changes {
namespace {

constexpr int max_rounds = 16;
// A group tries only the neighbours with which it has the largest overlaps.
constexpr std::size_t max_neighbours = 8;
// Two groups are divided anew only up to this many rows. Each further row would triple the time.
constexpr std::size_t max_union = 8;

// The rows of two groups together, if they are few enough to be divided exactly.
struct Union {
    std::array<Index, max_union> rows;
    std::size_t size = 0;
    ExactDivision::Subset first = 0;
    ExactDivision::Subset second = 0;

    RowList list() const { return {rows.data(), size}; }
};

struct Proposal {
    Index neighbour = no_index;
    std::uint64_t rank = 0;  // The lowest rank wins.
};

// A larger gain has a lower rank. Equal gains are ranked by a permutation of the leaders that scatters them,
// since otherwise only one proposal in a regular row of groups would win in each round.
std::uint64_t rank_of(Score gain, Index leader) {
    constexpr Index golden_ratio = 0x9E3779B1;
    return std::uint64_t{~std::bit_cast<std::uint32_t>(static_cast<float>(gain))} << 32 |
           (leader * golden_ratio);
}

class Improvement {
public:
    Improvement(Cpu& cpu, const Objective& objective, RowList rows, std::span<Index> leaders)
        : cpu_(cpu),
          objective_(objective),
          rows_(rows),
          leaders_(leaders),
          next_(leaders.size()),
          is_waiting_(leaders.size()),
          best_rank_(leaders.size()) {
        const RowSets groups(cpu, {rows.begin(), rows.end()}, gather(cpu, leaders.data(), rows));
        cpu.for_each(groups.size(), [&](std::size_t i) { record(groups[i]); });
    }

    // Returns false if nothing could be improved.
    bool run_round() {
        const Vector<Index> waiting = gather(
            cpu_, rows_.data(),
            indices_where(cpu_, rows_.size(), [&](std::size_t i) { return is_waiting_[rows_[i]] != 0; }));
        cpu_.for_each(rows_.size(), [&](std::size_t i) { best_rank_[rows_[i]] = ~std::uint64_t{0}; });
        const auto proposals =
            tabulate<Proposal>(cpu_, waiting.size(), [&](std::size_t i) { return propose(waiting[i]); }, 64);
        cpu_.for_each(waiting.size(), [&](std::size_t i) {
            is_waiting_[waiting[i]] = proposals[i].neighbour != no_index ? 1 : 0;
        });
        cpu_.for_each(
            waiting.size(), [&](std::size_t i) { carry_out_if_best(waiting[i], proposals[i]); }, 256);
        return std::ranges::any_of(proposals, [](const Proposal& p) { return p.neighbour != no_index; });
    }

private:
    // Chains each of the rows to the next one in its group, and lets their groups propose.
    void record(RowList rows) {
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const Index row = rows[i];
            const auto later = rows.subspan(i + 1);
            const auto next =
                std::ranges::find(later, leaders_[row], [&](Index other) { return leaders_[other]; });
            next_[row] = next != later.end() ? *next : no_index;
            is_waiting_[row] = leaders_[row] == row ? 1 : 0;
        }
    }

    // Merges the chains of two groups. The result is empty if they are too large.
    Union unite(Index first, Index second) const {
        Union both{};
        while (first != second) {
            if (both.size == both.rows.size()) return {};
            const bool is_first = first < second;
            Index& row = is_first ? first : second;
            (is_first ? both.first : both.second) |= 1U << both.size;
            both.rows[both.size++] = row;
            row = next_[row];
        }
        return both;
    }

    // Returns the leaders of the neighbours to try. The places that are not needed hold no_index.
    std::array<Overlap, max_neighbours> neighbours_of(Index leader) const {
        std::array<Overlap, max_neighbours> neighbours{};
        neighbours.fill({no_index, false, false, 0});
        const Union own = unite(leader, no_index);
        for (const Index row : own.list()) {
            for (const Overlap& overlap : objective_.graph.overlaps(row)) {
                const Index other = leaders_[overlap.row];
                if (!overlap.is_link || other == leader) continue;
                auto place = std::ranges::find(neighbours, other, &Overlap::row);
                if (place == neighbours.end())
                    place = std::ranges::min_element(neighbours, {}, &Overlap::area);
                if (overlap.area > place->area) *place = {other, true, false, overlap.area};
            }
        }
        return neighbours;
    }

    Proposal propose(Index leader) {
        cpu_.job().check_stop();
        Proposal best;
        Score best_gain = 0;
        for (const Overlap& neighbour : neighbours_of(leader)) {
            // Of two waiting groups, the lower one tries their union.
            if (neighbour.row == no_index || (neighbour.row < leader && is_waiting_[neighbour.row] != 0))
                continue;
            const Union both = unite(leader, neighbour.row);
            if (both.size == 0) continue;
            const ExactDivision division(objective_, both.list());
            const Score gain =
                division.best_score() - division.score_of(both.first) - division.score_of(both.second);
            if (gain <= best_gain) continue;
            best_gain = gain;
            best = {neighbour.row, rank_of(gain, leader)};
        }
        if (best.neighbour != no_index) {
            atomic::min(best_rank_[leader], best.rank);
            atomic::min(best_rank_[best.neighbour], best.rank);
        }
        return best;
    }

    void carry_out_if_best(Index leader, const Proposal& proposal) {
        if (proposal.neighbour == no_index || best_rank_[leader] != proposal.rank ||
            best_rank_[proposal.neighbour] != proposal.rank) {
            return;
        }
        const Union both = unite(leader, proposal.neighbour);
        ExactDivision(objective_, both.list()).write(leaders_);
        record(both.list());
    }

    Cpu& cpu_;
    const Objective& objective_;
    RowList rows_;
    std::span<Index> leaders_;
    // These are indexed by row, and only the elements of rows_ are used.
    Vector<Index> next_;
    Vector<std::uint8_t> is_waiting_;
    Vector<std::uint64_t> best_rank_;
};

}  // namespace

void improve_division(Cpu& cpu, const Objective& objective, RowList rows, std::span<Index> leaders) {
    Improvement improvement(cpu, objective, rows, leaders);
    for (int round = 0; round < max_rounds; ++round) {
        cpu.job().enter("improving groups", round, max_rounds);
        if (!improvement.run_round()) return;
    }
}

}  // namespace shoal::changes
