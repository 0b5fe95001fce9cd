// Finds the best routes of one step: an A* search from all states of one key to all states of a later one.
//
// Labels belong to arcs rather than to nodes, so that a turn at a junction can have its penalty. The bound
// on the rest of a route comes from the straight line to the later fix.
#pragma once

#include "core/portable.hpp"
#include "engines/mapmatch/search/search_space.hpp"

namespace shoal::mapmatch {

// The best known way to a state.
struct Arrival {
    Penalty penalty;
    Index label;          // This is the last arc that is left on the way, or no_index if none is.
    std::uint8_t source;  // This is no_state until the search finds a better way than the one it was given.
};

// A state whose arrival starts with this penalty is not searched for.
inline constexpr Penalty unwanted = std::numeric_limits<Penalty>::min();

using Arrivals = std::array<Arrival, max_states>;

class RouteSearch {
public:
    // The search improves `arrivals`. It ignores ways that are worse than the best one by more than `beam`.
    // See Pruning for keeps_shorter_ways.
    SHOAL_HD RouteSearch(const NetworkView& network, SearchSpace& space, const Step& step, Arrivals& arrivals,
                         Penalty beam, bool keeps_shorter_ways)
        : network_(network),
          space_(space),
          step_(step),
          targets_(*step.to().candidates),
          arrivals_(arrivals),
          beam_(beam),
          keeps_shorter_ways_(keeps_shorter_ways && step.max_length() < infinity) {
        count_work();
        space_.clear();
        for (Index i = 0; i < targets_.count; ++i) {
            const Candidate& target = targets_.items[i];
            arrival_penalties_[i] = step.arrival(network, target);
            if (arrivals[2 * i].penalty == unwanted && arrivals[2 * i + 1].penalty == unwanted) continue;
            target_links_ |= bit_of(target.link);
            // The 2 allows for rounding.
            least_rests_[i] = arrival_penalties_[i] - step.least_drive(length(target.offset())) - 2;
        }
        update_limit();
    }

    // Lets routes start at a state of the earlier key, in its own direction or after turning in place.
    SHOAL_HD void add_source(Index state, Penalty so_far) {
        const KeyCandidates& sources = *step_.from().candidates;
        const Candidate& source = sources.of(state);
        const Penalty penalty = so_far + step_.departure(source);
        const double distance = length(step_.from().at + source.offset() - step_.to().at);
        const ArcId arc = sources.arc(state);
        const auto origin = static_cast<std::uint8_t>(state);
        drive_on({arc, source.along, distance, 0, penalty, no_index, origin});
        if (network_.is_open(opposite(arc), step_.mode()))
            drive_on({opposite(arc), source.along, distance, 0, penalty + step_.turn_in_place(), no_index,
                      origin});
    }

    // Returns false if the space ran out, or if the job was stopped.
    SHOAL_HD bool run() {
        constexpr Index ways_between_polls = 4096;
        while (space_.has_queued() && !has_overflowed_) {
            if (ways_tried_ >= ways_between_polls) {
                if (space_.must_stop()) return false;
                ways_tried_ = 0;
            }
            count_work();
            const QueueEntry entry = space_.pop();
            if (entry.bound > limit_) break;
            if (!space_[entry.label].is_settled) settle(entry.label);
        }
        return !has_overflowed_;
    }

private:
    // A route that has come as far as some place on an arc.
    struct Way {
        ArcId arc;
        double along;
        double distance;  // This is the straight line from that place to the later fix.
        float length;
        Penalty penalty;
        Index parent;
        std::uint8_t source;
    };

    SHOAL_HD static std::uint64_t bit_of(Index link) { return std::uint64_t{1} << (link % 64); }

    SHOAL_HD void settle(Index index) {
        space_[index].is_settled = true;
        const ArcLabel label = space_[index];
        const Index node = network_.end_node(label.arc);
        const double distance = length(network_.end(label.arc).at - step_.to().at);
        const Position back = network_.heading(opposite(label.arc));
        const Index first = network_.exit_starts[node];
        const Index end = network_.exit_starts[node + 1];
        const bool is_fork = network_.ends_at_fork(label.arc, step_.mode());
        ways_tried_ += end - first;
        for (Index exit = first; exit < end; ++exit) {
            const ArcId arc = network_.exits[exit];
            if (!network_.is_open(arc, step_.mode())) continue;
            Penalty turn = step_.turn(-dot(back, network_.heading(arc)), is_fork);
            if (network_.is_forbidden(label.arc, arc)) turn += step_.forbidden_turn();
            drive_on({arc, network_.start(arc).along, distance, label.length, label.penalty + turn, index,
                      label.source});
        }
    }

    // Continues a way to the targets on its arc, and to the arc's end.
    SHOAL_HD void drive_on(const Way& way) {
        if ((target_links_ & bit_of(link_of(way.arc))) != 0) {
            for (Index i = 0; i < targets_.count; ++i) {
                if (targets_.items[i].link == link_of(way.arc)) arrive(way, 2 * i + way.arc % 2);
            }
        }
        const RoadPlace& end = network_.end(way.arc);
        const double driven = advance(way.arc, way.along, end.along);
        const double distance = length(end.at - step_.to().at);
        if (!is_possible(way, driven, distance)) return;
        const Penalty penalty = way.penalty + step_.drive(driven, network_.rules(way.arc));
        const Penalty bound = penalty + step_.least_drive(distance);
        if (bound > limit_) return;
        if (space_.is_full()) {
            has_overflowed_ = true;
            return;
        }
        const auto total = static_cast<float>(way.length + driven);
        const Index index = space_.label_of(way.arc, [&](const ArcLabel& other) {
            return !keeps_shorter_ways_ || (other.penalty <= penalty && other.length <= total) ||
                   (!other.is_settled && penalty < other.penalty && total <= other.length);
        });
        ArcLabel& label = space_[index];
        if (label.is_settled || penalty > label.penalty) return;
        if (penalty < label.penalty) {
            space_.push({bound, way.arc, index});
        } else if (!wins_tie(way, label.source, label.parent)) {
            return;
        }
        label.penalty = penalty;
        label.length = total;
        label.parent = way.parent;
        label.source = way.source;
    }

    SHOAL_HD void arrive(const Way& way, Index state) {
        const Candidate& target = targets_.of(state);
        const double driven = advance(way.arc, way.along, target.along);
        if (driven < 0 ? !step_.may_step_back(-driven, !network_.is_open(opposite(way.arc), step_.mode()))
                       : !is_possible(way, driven, length(target.offset())))
            return;
        const Penalty penalty =
            way.penalty + arrival_penalties_[state / 2] +
            (driven < 0 ? step_.step_back(-driven) : step_.drive(driven, network_.rules(way.arc)));
        Arrival& arrival = arrivals_[state];
        if (penalty > arrival.penalty) return;
        if (penalty == arrival.penalty &&
            (arrival.source == no_state || !wins_tie(way, arrival.source, arrival.label)))
            return;
        arrival = {penalty, way.parent, way.source};
        update_limit();
    }

    // Returns true if a way can drive on to a place at this distance from the later fix. It must be in time.
    // And every point on the way must be within the trip's reach, so that it does not matter whether the
    // network has the roads beyond, or the junctions that they make.
    SHOAL_HD bool is_possible(const Way& way, double driven, double distance) const {
        return way.length + driven <= step_.max_length() &&
               way.distance + driven + distance <= 2 * step_.to().reach;
    }

    // Lower states and arcs are on roads with lower ids.
    SHOAL_HD bool wins_tie(const Way& way, std::uint8_t source, Index parent) const {
        if (way.source != source) return way.source < source;
        return parent != no_index && (way.parent == no_index || space_[way.parent].arc < space_[parent].arc);
    }

    SHOAL_HD void update_limit() {
        Penalty best = std::numeric_limits<Penalty>::max();
        for (Index state = 0; state < targets_.states(); ++state) {
            if (arrivals_[state].penalty != unwanted) best = std::min(best, arrivals_[state].penalty);
        }
        limit_ = std::numeric_limits<Penalty>::min();
        for (Index state = 0; state < targets_.states(); ++state) {
            const Penalty penalty = arrivals_[state].penalty;
            if (penalty != unwanted)
                limit_ = std::max(limit_, std::min(penalty, best + beam_) - least_rests_[state / 2]);
        }
    }

    const NetworkView& network_;
    SearchSpace& space_;
    const Step& step_;
    const KeyCandidates& targets_;
    Arrivals& arrivals_;
    Penalty beam_;
    bool keeps_shorter_ways_;
    std::array<Penalty, KeyCandidates::capacity> arrival_penalties_{};
    std::uint64_t target_links_ = 0;  // This is a Bloom filter.
    // From any place, the rest of a route to a target costs at least this plus the drive straight to the
    // later fix.
    std::array<Penalty, KeyCandidates::capacity> least_rests_{};
    Penalty limit_ = 0;  // A way with a higher bound improves nothing.
    Index ways_tried_ = 0;
    bool has_overflowed_ = false;
};

}  // namespace shoal::mapmatch
