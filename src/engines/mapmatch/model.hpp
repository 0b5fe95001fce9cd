// What makes one way along the roads likelier than another. Every constant of the method is here.
//
// A penalty is a negative log-likelihood. Lengths are in metres, or in multiples of sigma, which is a fix's
// standard error. Penalties are summed as integers, so a sum is the same in any order and from any start.
#pragma once

#include "engines/mapmatch/mapmatch.hpp"

namespace shoal::mapmatch {

using Penalty = std::int64_t;

namespace model {

// An estimated sigma combines the map's error with the scatter of the fixes about their nearest roads. Fixes
// beyond scatter_radius are off the map, and say nothing about the scatter.
inline constexpr double map_error = 8;
inline constexpr double scatter_radius = 100;
inline constexpr double sigmas_per_median = 1.48;
inline constexpr double max_estimated_sigma = 50;
// Within this time a vehicle drives almost straight, so a fix's distance from the line between its neighbours
// is jitter. The median of that distance gives sigma where it is larger than the scatter.
inline constexpr double jitter_seconds = 4;
inline constexpr double sigmas_per_jitter = 1.2;

// A lone fix that implies more than these is a spike.
inline constexpr double max_acceleration = 6;
inline constexpr double max_speed = 100;
inline constexpr double max_speed_out_and_back = 35;

// Viterbi runs on *key* fixes, which are this far apart. Between closer fixes, noise hides the direction.
inline constexpr double key_spacing_sigmas = 3;
inline constexpr double radius_sigmas = 6;
// A trace has left the map when more keys than this in a row have no candidate.
inline constexpr Index max_keys_off_map = 2;
// A step goes back at most this many keys, and skips those between as outliers.
inline constexpr Index max_lag = 3;

// Drivers prefer routes with few turns and few forks. See Step::turn().
inline constexpr double right_angle = 1.5;
inline constexpr double fork = 0.15;
// Any long route has many of both. So they count less in a step that is longer than this.
inline constexpr double full_turn_length = 1000;
inline constexpr double turn_in_place = 14;
inline constexpr double new_piece = 40;
// A skip costs more when fixes are rare, because a real detour can then show in a single fix. It also
// costs more for each further fix that stays near the key, and so confirms it.
inline constexpr double skip = 12;
inline constexpr double skip_per_second = 0.3;
inline constexpr double skip_per_fix = 0.25;
inline constexpr double usual_speed = 15;  // This stands in for unknown times.

// See Step.
inline constexpr double forward_weight = 1.3;
inline constexpr double backward_weight = 4;
inline constexpr double scale_per_length = 0.05;
inline constexpr double scale_per_second = 0.3;
inline constexpr double max_unseen_seconds = 120;

// A piece's first or last road is dropped if it is driven for no more than this many times the noise.
inline constexpr double trim_sigmas = 2;

// Returns how far from a fix the search for a route to it may go.
inline double reach(double longest_hop, double radius) {
    return std::min(4 * longest_hop, 100e3) + 6 * radius;
}

}  // namespace model

inline constexpr double penalty_unit = 65536;

// Rounding up keeps the straight line a lower bound on a route that is summed link by link.
SHOAL_HD inline Penalty penalty_of(double value) {
    const double bound = 1e12;
    return static_cast<Penalty>(std::ceil(std::max(-bound, std::min(value, bound)) * penalty_unit));
}

// Unlikely states are dropped to save time. With infinite margins, Viterbi is exact.
struct Pruning {
    double beam = 20;  // A state is dropped when it is this much worse than the best.
    double skip_margin =
        4;  // A skip is tried unless its own penalty leaves it this much worse than the best.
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
    std::array<Candidate, capacity> items;  // They are in the order of their links.

    SHOAL_HD Index states() const { return 2 * count; }
    SHOAL_HD const Candidate& of(Index state) const { return items[state / 2]; }
    SHOAL_HD ArcId arc(Index state) const { return 2 * of(state).link + state % 2; }
};

inline constexpr Index max_states = 2 * KeyCandidates::capacity;
inline constexpr std::uint8_t no_state = 0xFF;

struct Key {
    Position at;
    double seconds;
    double
        unseen_seconds;  // This is the time since the fix before it, up to a limit, or 0 if that is unknown.
    double sigma;
    double reach;
    const KeyCandidates* candidates;
    Index fix;
    bool
        starts_run;  // No step leads to this key, because it starts a trace or follows a stretch off the map.
};

// The error is Gaussian near the fix. Farther out the penalty grows linearly, as real errors have long tails.
SHOAL_HD inline Penalty emission(const Key& key, const Candidate& candidate) {
    const double knee = 3;
    const double most = 1000;
    const double z = length(candidate.offset()) / key.sigma;
    return penalty_of(z < knee ? z * z / 2 : std::min(knee * (z - knee / 2), most));
}

// Returns the penalty for taking keys[i] as an outlier. It has a key on either side.
SHOAL_HD inline Penalty skip_penalty(const Key* keys, Index i) {
    double seconds = std::abs(keys[i + 1].seconds - keys[i - 1].seconds);
    if (!(seconds > 0)) seconds = length(keys[i + 1].at - keys[i - 1].at) / model::usual_speed;
    const double alone = std::min(model::skip + model::skip_per_second * seconds / 2, 1.5 * model::new_piece);
    return penalty_of(alone + model::skip_per_fix * (keys[i + 1].fix - keys[i].fix - 1));
}

// The move from one key to a later one. Its penalty is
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
        straight_ = length(way);
        direction_ = direction_of(way);
        per_length_ =
            1 / (sigma + model::scale_per_length * straight_ + model::scale_per_second * to_.unseen_seconds);
        if (straight_ > model::full_turn_length) turn_weight_ = model::full_turn_length / straight_;
        const bool keeps_moving =
            !from_.starts_run && length(to_.at - keys[from - 1].at) > 1.5 * model::key_spacing_sigmas * sigma;
        max_step_back_ = keeps_moving ? sigma : model::radius_sigmas * sigma;
    }

    SHOAL_HD const Key& from() const { return from_; }
    SHOAL_HD const Key& to() const { return to_; }

    SHOAL_HD Penalty departure(const Candidate& candidate) const {
        return penalty_of(dot(candidate.offset(), direction_) * per_length_);
    }
    SHOAL_HD Penalty drive(double length) const {
        return penalty_of(model::forward_weight * length * per_length_);
    }
    // Returns the penalty for passing a junction, from the cosine of the angle by which the direction
    // changes. A slight bend is almost free, and a U-turn costs four right angles.
    SHOAL_HD Penalty turn(double cosine, bool is_fork) const {
        return penalty_of(turn_weight_ *
                          (model::right_angle * (1 - cosine) * (1 - cosine) + (is_fork ? model::fork : 0)));
    }
    // This includes the candidate's emission.
    SHOAL_HD Penalty arrival(const Candidate& candidate) const {
        return emission(to_, candidate) -
               penalty_of((straight_ + dot(candidate.offset(), direction_)) * per_length_);
    }

    // Jitter can move a position backward on its arc. But a trace that keeps moving may not creep along a
    // one-way road in that way.
    SHOAL_HD bool may_step_back(double length, bool is_one_way) const {
        return length <= max_step_back_ || !is_one_way;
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
    double turn_weight_ = 1;
    double max_step_back_ = 0;
};

}  // namespace shoal::mapmatch
