// Divides one set of rows into groups. A division is written as each row's leader, which is the lowest row of
// its group. An unmatched row leads itself.
#pragma once

#include <array>
#include <cstdint>

#include "engines/changes/grouping/grouping.hpp"

namespace shoal::changes {

// A group's score is iou - min_iou, in fixed point. So the order of a sum cannot decide a tie. A pair
// with equal keys gets 1 more, which is too little to decide anything else.
using Score = std::int64_t;

struct Objective {
    const OverlapGraph& graph;
    double min_iou;

    // Returns 0 for rows that are better left unmatched.
    Score score(const GroupAreas& areas) const {
        constexpr double scale = 0x1p32;
        constexpr Score room_for_keys = 8;
        // NOLINTNEXTLINE(*-incorrect-roundings): the value is not negative, and llround would be a call.
        return room_for_keys * static_cast<Score>(std::max(areas.iou() - min_iou, 0.0) * scale + 0.5);
    }
};

// Finds the best division of a few rows, by dynamic programming over their subsets. Bit i of a subset stands
// for rows[i]. Of equally good divisions, it takes the one with most pairs of equal keys, and then the one
// that gives the lowest row the lowest partners.
class ExactDivision {
public:
    static constexpr std::size_t max_size = 12;
    using Subset = std::uint32_t;

    ExactDivision(const Objective& objective, RowList rows);

    Score best_score() const { return best_[all()]; }
    // Returns the score of these rows as one group, or 0 if they cannot be one.
    Score score_of(Subset group) const { return scores_[group]; }
    void write(std::span<Index> leaders) const;

private:
    template <class T>
    using BySubset = std::array<T, std::size_t{1} << max_size>;

    Subset all() const { return (Subset{1} << rows_.size()) - 1; }
    void score_groups(const Objective& objective);
    void solve(Subset subset);

    RowList rows_;
    BySubset<Score> scores_;
    BySubset<Score> best_;
    // This is the group of a subset's lowest row, in its best division.
    BySubset<std::uint16_t> first_group_;
};

// Divides rows that are connected by links: exactly if they are few, and otherwise greedily or not at all,
// whichever is better.
void divide(const Job& job, const Objective& objective, RowList rows, std::span<Index> leaders);

// Raises the score of a division by dividing two adjacent groups anew, exactly, wherever they are small
// enough for that. `rows` must hold whole connected sets.
void improve_division(Cpu& cpu, const Objective& objective, RowList rows, std::span<Index> leaders);

}  // namespace shoal::changes
