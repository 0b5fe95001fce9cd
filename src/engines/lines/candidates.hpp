// Finds the places on b that a sample may match, and says what it costs to go from one to the next.
#pragma once

#include "engines/lines/samples.hpp"
#include "spatial/top_k.hpp"

namespace shoal::lines {

struct LineCandidate {
    static constexpr Index kept = 6;
    // `offset` counts in this many parts of D.
    static constexpr double offset_scale = 30000;

    double along;     // Beyond an end of the part, this is below 0 or above its length.
    double distance;  // This leaves out how far the sample lies beyond the end.
    Index part;
    Index cost;
    std::array<std::int16_t, 3> offset;  // This leads from the sample to the place.
    bool is_forward;

    SHOAL_HD bool operator<(const LineCandidate& other) const { return cost < other.cost; }
};

// The candidates of a batch's samples. It holds every sample's first, then every sample's second, and so on,
// so the memory of entries that few samples need is hardly touched.
struct CandidateTable {
    LineCandidate* entries;
    std::uint8_t* counts;
    std::uint64_t first_sample;
    std::size_t size;

    SHOAL_HD std::uint8_t& count(std::uint64_t sample) const { return counts[sample - first_sample]; }
    SHOAL_HD LineCandidate& at(std::uint64_t sample, Index entry) const {
        return entries[entry * size + (sample - first_sample)];
    }
};

class CandidateSearch {
public:
    SHOAL_HD CandidateSearch(LinesView a, LinesView b, MatchLimits limits, const LinePart& part, double along)
        : b_(b),
          limits_(limits),
          origin_(a.edge_at(part, along)->position),
          place_(a.place(part, along, origin_)),
          heading_(a.heading(part, along, limits.distance, origin_)) {}

    // Takes edges in ascending order. Each run of consecutive edges within D offers its nearest place, so a
    // line that passes twice gives two candidates.
    SHOAL_HD void search(std::span<const Index> edges, StopToken stop) {
        constexpr std::size_t edges_between_polls = 1024;
        count_work(edges.size());
        const double limit = limits_.distance * limits_.distance * (1 + 1e-12);
        Foot nearest{no_index, 0, 0};
        Index previous = no_index;
        for (std::size_t i = 0; i < edges.size(); ++i) {
            if ((i + 1) % edges_between_polls == 0 && stop.requested()) return;
            const Index edge = edges[i];
            const Foot foot = foot_on(edge);
            if (foot.squared_distance > limit) continue;
            if (nearest.edge != no_index && edge > previous + 1) {
                offer(nearest);
                nearest.edge = no_index;
            }
            if (nearest.edge == no_index || foot.squared_distance < nearest.squared_distance) nearest = foot;
            previous = edge;
        }
        if (nearest.edge != no_index) offer(nearest);
    }

    // Writes them in the order of b's rows, which is how viterbi() settles ties.
    SHOAL_HD void write(const CandidateTable& table, std::uint64_t sample) const {
        table.count(sample) = static_cast<std::uint8_t>(best_.size());
        for (Index i = 0; i < best_.size(); ++i) {
            Index rank = 0;
            for (Index j = 0; j < best_.size(); ++j)
                rank += best_[j].part < best_[i].part || (best_[j].part == best_[i].part && j < i) ? 1 : 0;
            table.at(sample, rank) = best_[i];
        }
    }

private:
    struct Foot {
        Index edge;
        double share;
        double squared_distance;
    };

    SHOAL_HD Position offset_to(Index edge, double share) const {
        const LineVertex* ends = b_.vertices + edge;
        return (ends[0].position - origin_ - place_) + share * (ends[1].position - ends[0].position);
    }

    SHOAL_HD Foot foot_on(Index edge) const {
        const LineVertex* ends = b_.vertices + edge;
        const double share = std::min(
            std::max(foot_between(ends[0].position - origin_, ends[1].position - origin_, place_), 0.0), 1.0);
        const Position offset = offset_to(edge, share);
        return {edge, share, dot(offset, offset)};
    }

    SHOAL_HD void offer(const Foot& foot) {
        const double distance_cost = foot.squared_distance / (limits_.distance * limits_.distance);
        if (best_.is_full() && distance_cost * cost_unit > best_.back().cost) return;
        const LineVertex* ends = b_.vertices + foot.edge;
        const LinePart& part = b_.parts[ends->part];
        double along = (1 - foot.share) * ends[0].along + foot.share * ends[1].along;
        const Position heading = b_.heading(part, along, limits_.distance, origin_);
        const double cosine = dot(heading, heading_);
        // Rounding can lift the cosine above 1, and a cost has no sign.
        const double angle_cost = std::max(1 - std::abs(cosine), 0.0) / limits_.versine;
        if (angle_cost > 1) return;

        const Position offset = offset_to(foot.edge, foot.share);
        const bool is_at_end = !part.is_closed && (along <= 0 || along >= part.length);
        const double beyond = is_at_end ? -dot(offset, heading) : 0;
        if (std::abs(beyond) > max_overshoot * limits_.distance) return;
        along += beyond;
        const auto packed = [&](double length) {
            return static_cast<std::int16_t>(length / limits_.distance * LineCandidate::offset_scale);
        };
        best_.offer({along,
                     length(offset + beyond * heading),
                     ends->part,
                     static_cast<Index>(std::rint((distance_cost + angle_weight * angle_cost) * cost_unit)),
                     {packed(offset.x), packed(offset.y), packed(offset.z)},
                     cosine >= 0});
    }

    LinesView b_;
    MatchLimits limits_;
    Position origin_;
    Position place_;  // This is measured from origin_.
    Position heading_;
    spatial::TopK<LineCandidate, LineCandidate::kept> best_;
};

// The states of one part's samples, for viterbi(). A sample's last state is that it matches nothing.
class PartTrellis {
public:
    // A sample's cost is not weighted by its step. The switches are weighted by the inverse instead.
    SHOAL_HD PartTrellis(const PartSamples& samples, const CandidateTable& table, LinesView b,
                         double max_distance)
        : samples_(samples),
          table_(table),
          b_(b),
          max_distance_(max_distance),
          switch_unit_(cost_unit * std::min(max_distance / samples.step, 0x1p24)) {}

    SHOAL_HD Index steps() const { return samples_.count; }
    SHOAL_HD Index states(Index step) const { return table_.count(samples_.first + step) + 1; }

    // Returns null for no match.
    SHOAL_HD const LineCandidate* candidate(Index step, Index state) const {
        return state + 1 < states(step) ? &table_.at(samples_.first + step, state) : nullptr;
    }

    SHOAL_HD PathCost cost(Index step, Index state) const {
        const LineCandidate* own = candidate(step, state);
        return own != nullptr ? own->cost : static_cast<PathCost>(unmatched_cost * cost_unit);
    }

    // Returns true if both belong to one stretch. A stretch does not pass the start of a ring.
    SHOAL_HD bool continues(const LineCandidate* before, const LineCandidate* after) const {
        if (before == nullptr || after == nullptr) return before == after;
        if (before->part != after->part || before->is_forward != after->is_forward) return false;
        const LinePart& part = b_.parts[before->part];
        const double jump = std::abs(after->along - before->along);
        return jump <= max_jump * max_distance_ && (!part.is_closed || jump <= part.length / 2);
    }

    SHOAL_HD PathCost switch_cost(Index step, Index from, Index to) const {
        const LineCandidate* before = candidate(step - 1, from);
        const LineCandidate* after = candidate(step, to);
        if (continues(before, after)) return 0;
        const double cost = before == nullptr || after == nullptr ? switch_to_unmatched
                            : meet(*before, *after)               ? switch_at_meeting
                                                                  : switch_across;
        return static_cast<PathCost>(cost * switch_unit_);
    }

private:
    SHOAL_HD static bool meet(const LineCandidate& before, const LineCandidate& after) {
        constexpr double limit = meeting_gap * LineCandidate::offset_scale;
        double squared_gap = 0;
        for (int d = 0; d < 3; ++d) {
            const double gap = after.offset[d] - before.offset[d];
            squared_gap += gap * gap;
        }
        return squared_gap <= limit * limit;
    }

    PartSamples samples_;
    CandidateTable table_;
    LinesView b_;
    double max_distance_;
    double switch_unit_;
};

}  // namespace shoal::lines
