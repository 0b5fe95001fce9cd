// The states of the hidden Markov model, and the penalties of its observations and transitions.
//
// Penalties are summed as integers, so a sum is the same in any order and from any start.
#pragma once

#include "engines/mapmatch/model.hpp"
#include "engines/mapmatch/roads/network.hpp"

namespace shoal::mapmatch {

using Penalty = std::int64_t;

inline constexpr double penalty_unit = 65536;

// Rounding up keeps the straight line a lower bound on a route that is summed link by link.
SHOAL_HD inline Penalty penalty_of(double value) {
    const double bound = 1e12;
    const double scaled = std::max(-bound, std::min(value, bound)) * penalty_unit;
    // On x86-64 without SSE4.1, std::ceil is a call.
    const auto truncated = static_cast<Penalty>(scaled);
    return truncated + (static_cast<double>(truncated) < scaled ? 1 : 0);
}

// Unlikely ways are dropped to save time. With Pruning::none(), Viterbi and the confidence are exact.
struct Pruning {
    static Pruning none() { return {infinity, infinity, infinity, true}; }

    double beam = 20;  // A state is dropped when it is this much worse than the best.
    double skip_margin =
        4;  // A skip is tried unless its own penalty leaves it this much worse than the best.
    double confidence_beam = 10;  // The confidence ignores ways that are this much worse than the best.
    // Of two ways to an arc, the likelier one may be too long to go on in time, and the other not.
    bool keeps_shorter_ways = false;
};

// A place on a link where a key fix may have been taken.
struct Candidate {
    double along;
    Index link;
    PackedVector from_fix;

    SHOAL_HD Position offset() const { return from_fix.unpacked(); }
};

// A *state* is a candidate with a direction. State 2i is candidate i driven forward, and 2i + 1 is backward.
struct KeyCandidates {
    static constexpr Index capacity = 16;

    Index count;
    bool nearest_suits;  // This is true if no road that does not suit the mode is nearer than all that do.
    std::array<Candidate, capacity> items;  // They are in the order of their links.

    SHOAL_HD Index states() const { return 2 * count; }
    SHOAL_HD const Candidate& of(Index state) const { return items[state / 2]; }
    SHOAL_HD ArcId arc(Index state) const { return 2 * of(state).link + state % 2; }
};

inline constexpr Index max_states = 2 * KeyCandidates::capacity;
// A key can also be on no road.
inline constexpr std::uint8_t off_map = max_states;
inline constexpr std::uint8_t no_state = 0xFF;

// A key stands for the fixes from its own up to the next that has clearly moved on.
struct Key {
    Position at;
    double seconds;
    double last_seconds;  // This is the time of the last of its fixes.
    double reach;
    const KeyCandidates* candidates;
    Index fix;
    Index confirming_fixes;  // These are its fixes but the first.
    float spread;            // This is the distance to the last of its fixes.
    float unseen_seconds;    // This is the time since the fix before it, up to a limit, or 0 if unknown.
    float sigma;
    float fine_sigma;  // This is sigma where the map is good.
    float metre;
    float top_speed;  // A step to this key may not need more.
    float off_map_emission;
    Mode mode;
    bool is_stop;
    bool starts_trip;
    bool ends_trip;
    bool is_cut_off;  // No step leads to this key, because it starts a trip or follows a stretch off the map.

    // Returns the square of the share of sigma that is due to the map alone. It is 0 for a poor receiver.
    SHOAL_HD double sharpness() const { return (1 - fine_sigma / sigma) * (1 - fine_sigma / sigma); }
};

// The error is Gaussian near the fix. Farther out the penalty grows linearly, as real errors have long tails.
SHOAL_HD inline double wide_emission(double sigmas) {
    const double knee = 3;
    const double most = 1000;
    return sigmas < knee ? sigmas * sigmas / 2 : std::min(knee * (sigmas - knee / 2), most);
}

SHOAL_HD inline double emission_at(const Key& key, double distance) {
    const double wide = (key.is_stop ? double{model::stop_weight} : 1) * wide_emission(distance / key.sigma);
    if (!key.starts_trip && !key.ends_trip) return wide;
    const double fine_z = distance / key.fine_sigma;
    return std::min(fine_z * fine_z / 2, model::off_centre * key.sharpness() + wide);
}

SHOAL_HD inline Penalty emission(const NetworkView& network, const Key& key, const Candidate& candidate) {
    const double unsuited = network.links[candidate.link].rules.suits(key.mode) ? 0 : model::unsuited;
    return penalty_of(emission_at(key, length(candidate.offset())) + unsuited);
}

// A stop near a road is reported on that road, even if it is likelier off the map. So Viterbi adds
// this to the stop's emission off the map. It is no part of the probabilities, which tell of that doubt.
SHOAL_HD inline Penalty off_map_reluctance(const Key& key) {
    if (!key.is_stop) return 0;
    return penalty_of(2 * model::vehicle_leaving + (model::stop_weight - 1) * key.off_map_emission);
}

// Returns the penalty for taking keys[i] as an outlier. It has a key on either side.
SHOAL_HD inline Penalty skip_penalty(const Key* keys, Index i) {
    const Key& key = keys[i];
    const Position way = keys[i + 1].at - keys[i - 1].at;
    double seconds = keys[i + 1].seconds - keys[i - 1].seconds;
    const bool is_on_course =
        seconds > 0 && length(keys[i - 1].at + (key.seconds - keys[i - 1].seconds) / seconds * way - key.at) <
                           model::key_spacing_sigmas * key.sigma;
    if (!(seconds > 0)) seconds = length(way) / (model::usual_speed * key.metre);
    const double least = model::skip + model::skip_with_good_receiver * key.sharpness();
    const double most = model::max_lone_skip;
    const double independent = model::independent_seconds;
    const double apart = seconds / (2 + keys[i - 1].confirming_fixes + key.confirming_fixes);
    return penalty_of(std::min(least + model::skip_per_second * seconds / 2, most) +
                      model::skip_per_confirming_second * key.confirming_fixes *
                          std::min(apart, independent) +
                      (is_on_course ? model::skip_on_course : 0));
}

// Between two pieces, a trip leaves the roads, makes one or more hops without a route, and returns. The keys
// between those hops are off the map. A trip may start and end off the map, too.
//
// Returns the penalty for leaving the roads, and that for returning.
SHOAL_HD inline Penalty leaving_penalty(const Key& key) {
    return penalty_of(key.mode == Mode::foot ? double{model::walker_leaving}
                                             : double{model::vehicle_leaving});
}

// Returns the penalty for a hop without a route to keys[i].
SHOAL_HD inline Penalty hop_penalty(const Key* keys, Index i) {
    const double hop =
        std::max(length(keys[i].at - keys[i - 1].at) - model::key_spacing_sigmas * keys[i].sigma, 0.0);
    return penalty_of(model::unexplained_hop * hop / (hop + model::unexplained_hop_length * keys[i].metre));
}

// Returns how far a trip can go in the given time on its way to a key. Equal times come from a coarse clock,
// and say nothing about that.
SHOAL_HD inline double longest_way(const Key& to, double seconds, double sigma) {
    return seconds > 0 ? to.top_speed * seconds + model::step_noise_sigmas * sigma : double{infinity};
}

// The move along the roads from one key to a later one. Its penalty is
//
//     (forward_weight * length of the route - progress) / scale + turns,
//
// where progress is how far the position moves in the direction from the one fix to the other. So a detour
// costs much, and a straight drive costs little. The scale grows with the distance and with the time in which
// the vehicle was not seen, as both leave more room for a detour. Newson and Krumm take an absolute
// difference instead. This form is a sum of a term for the start, one for each link and one for the end, so a
// single search from all states at once finds the best way to each state of the later key.
class Step {
public:
    SHOAL_HD Step(const Key* keys, Index from, Index to) : from_(keys[from]), to_(keys[to]) {
        const Position way = to_.at - from_.at;
        const double sigma = std::max(from_.sigma, to_.sigma);
        const double metre = to_.metre;
        straight_ = length(way);
        direction_ = direction_of(way);
        per_length_ = 1 / (sigma + model::scale_per_length * straight_ +
                           model::scale_per_second * metre * to_.unseen_seconds);
        doubt_ = 1 - sigma * per_length_;
        if (straight_ > model::full_turn_length * metre)
            turn_weight_ = model::full_turn_length * metre / straight_;
        const bool keeps_moving =
            !from_.is_cut_off && length(to_.at - keys[from - 1].at) > 1.5 * model::key_spacing_sigmas * sigma;
        max_step_back_ = keeps_moving ? sigma : model::radius_sigmas * sigma;

        max_length_ = longest_way(to_, to_.seconds - from_.last_seconds, sigma) + 1.5 * from_.spread;
        const double speed = to_.seconds > from_.seconds ? straight_ / metre / (to_.seconds - from_.seconds)
                                                         : model::usual_speed;
        km_per_hour_ = to_.mode == Mode::car ? 3.6 * speed : 0;
    }

    SHOAL_HD const Key& from() const { return from_; }
    SHOAL_HD const Key& to() const { return to_; }
    SHOAL_HD Mode mode() const { return to_.mode; }
    // No route may be longer than this.
    SHOAL_HD double max_length() const { return max_length_; }

    SHOAL_HD Penalty departure(const Candidate& candidate) const {
        return penalty_of(dot(candidate.offset(), direction_) * per_length_);
    }
    // This includes the candidate's emission.
    SHOAL_HD Penalty arrival(const NetworkView& network, const Candidate& candidate) const {
        return emission(network, to_, candidate) -
               penalty_of((straight_ + dot(candidate.offset(), direction_)) * per_length_);
    }

    // No road of this length costs less.
    SHOAL_HD Penalty least_drive(double length) const {
        return penalty_of(model::forward_weight * length * per_length_);
    }
    SHOAL_HD Penalty drive(double length, RoadRules rules) const {
        if (!rules.suits(mode()))
            return least_drive(length *
                               (1 + model::unsuited_length + model::unsuited_length_in_doubt * doubt_));
        if (rules.km_per_hour == 0 || rules.km_per_hour >= km_per_hour_) return least_drive(length);
        const double most = model::max_speeding;
        const double speeding = std::min(km_per_hour_ / rules.km_per_hour - 1, most);
        return least_drive(length * (1 + model::speeding_length * doubt_ * speeding));
    }

    // Returns the penalty for passing a junction, from the cosine of the angle by which the direction
    // changes. A slight bend is almost free, and a U-turn costs four right angles.
    SHOAL_HD Penalty turn(double cosine, bool is_fork) const {
        return penalty_of(turn_weight_ *
                          (model::right_angle * (1 - cosine) * (1 - cosine) + (is_fork ? model::fork : 0)));
    }
    // This comes on top of turn(). Walkers may turn anywhere.
    SHOAL_HD Penalty forbidden_turn() const {
        if (mode() == Mode::foot) return 0;
        return penalty_of(model::forbidden_turn + model::forbidden_turn_in_doubt * doubt_);
    }
    SHOAL_HD Penalty turn_in_place() const {
        const bool is_easy = from_.is_stop || mode() == Mode::foot;
        return penalty_of(is_easy ? double{model::turn_after_stop} : double{model::turn_in_place});
    }

    // Jitter can move a position backward on its arc. But a trip that keeps moving may not creep along a
    // one-way road in that way.
    SHOAL_HD bool may_step_back(double length, bool is_one_way) const {
        return length <= (is_one_way ? max_step_back_ : max_length_);
    }
    SHOAL_HD Penalty step_back(double length) const {
        return penalty_of(model::backward_weight * length * per_length_);
    }

private:
    const Key& from_;
    const Key& to_;
    Position direction_{};
    double straight_ = 0;
    double per_length_ = 0;
    double doubt_ = 0;  // This is 0 if the fixes show the whole route, and 1 if they show none of it.
    double turn_weight_ = 1;
    double max_step_back_ = 0;
    double max_length_ = 0;
    double km_per_hour_ = 0;  // A slower road is too slow for the step.
};

}  // namespace shoal::mapmatch
