// What makes one way along the roads likelier than another. The constants of the method are here, and
// search/step.hpp has the penalties that are made of them.
//
// A penalty is a negative log-likelihood. Lengths are in metres, or in multiples of sigma, which is a fix's
// standard error. Times are in seconds, and speeds in metres a second.
#pragma once

#include "engines/mapmatch/mapmatch.hpp"

namespace shoal::mapmatch::model {

// ---- Noise

// An estimated sigma combines the trip's own error with the map's. Most of a map is right to within
// fine_map_error, and being off by map_error is less likely by off_centre times Key::sharpness(). But that
// error changes slowly, and must not count again at every key. So only a trip's first and last key count on a
// fine map.
inline constexpr double map_error = 8;
inline constexpr double fine_map_error = 2;
inline constexpr double off_centre = 5;
inline constexpr double max_estimated_sigma = 50;
// Jitter is the scatter of the fixes about the line between their neighbours. It bounds the receiver's noise,
// and equals it if the neighbours are at most jitter_seconds apart, in which a vehicle drives almost
// straight.
inline constexpr double jitter_seconds = 4;
inline constexpr double sigmas_per_jitter = 1.2;
// The scatter about the nearest roads also has the errors that change slowly, up to max_slow_error. Fixes
// beyond scatter_radius are off the map, and say nothing about it.
inline constexpr double scatter_radius = 100;
inline constexpr double sigmas_per_median = 1.48;
inline constexpr double max_slow_error = 15;

// ---- Fixes that are left out

// A lone fix that implies more than these is a spike.
inline constexpr double max_acceleration = 6;
inline constexpr double max_speed = 100;
inline constexpr double max_speed_out_and_back = 35;
// A fix is coarse if its accuracy is beyond max_estimated_sigma, and this many times that of fixes around it.
inline constexpr double coarse_ratio = 3;

// The fixes of a stop stay this near to their mean, and for this long. The wider they are spread, the more
// of them it takes.
inline constexpr double stop_jitters = 3;
inline constexpr double min_stop_radius = 4;
inline constexpr double min_stop_seconds = 15;
inline constexpr Index min_stop_fixes = 4;
inline constexpr double stop_radius_per_fix = 5;
// The mean of a stop counts as so many fixes, because they share the map's error.
inline constexpr double stop_weight = 2;

// ---- Speed

// A trip is on foot or on a bicycle if it has moved for long enough, and nearly all the way no faster than
// this. Speeds are measured over spans of this length.
inline constexpr double walking_speed = 2.8;
inline constexpr double cycling_speed = 7.5;
inline constexpr double min_walking_seconds = 40;
inline constexpr double min_cycling_seconds = 100;
inline constexpr double slow_share = 0.95;
inline constexpr double min_span_seconds = 14;
inline constexpr double max_span_seconds = 65;

// A step may be this much faster than its trip is seen to move nearby. A single hop shows that only if it
// lasts too long to be a jump of the receiver, and only up to a speed that cars reach.
inline constexpr double speed_margin = 1.25;
inline constexpr double trusted_hop_seconds = 60;
inline constexpr double max_hop_speed = 55;
// Noise may add this much to the length of a step.
inline constexpr double step_noise_sigmas = 3;
inline constexpr double usual_speed = 15;  // This stands in for unknown times.

// Returns the speed that a step may need however slow its trip is.
SHOAL_HD inline double ordinary_top_speed(Mode mode) {
    return mode == Mode::car ? 33 : mode == Mode::bicycle ? 25 : 8;
}

// ---- Keys

// Viterbi runs on *key* fixes, which are this far apart. Between closer fixes, noise hides the direction.
inline constexpr double key_spacing_sigmas = 3;
inline constexpr double radius_sigmas = 6;
// A trip has left the map when more keys than this in a row have no candidate.
inline constexpr Index max_keys_off_map = 2;
// A step goes back at most this many keys, and skips those between as outliers.
inline constexpr Index max_lag = 3;

// A skip costs more when fixes are rare, because a real detour can then show in a single fix. It also costs
// more for each further fix that stays near the key, and so confirms it: the more, the longer the fixes are
// apart, up to the time after which their errors are independent.
inline constexpr double skip = 12;
// A good receiver has few outliers. This counts times Key::sharpness().
inline constexpr double skip_with_good_receiver = 9;
inline constexpr double skip_per_second = 0.3;
inline constexpr double max_lone_skip = 60;
inline constexpr double skip_per_confirming_second = 0.25;
inline constexpr double independent_seconds = 20;
// A key that lies where a steady drive between its neighbours puts it is hardly an outlier.
inline constexpr double skip_on_course = 15;

// ---- Routes

// See Step.
inline constexpr double forward_weight = 1.3;
inline constexpr double backward_weight = 4;
inline constexpr double scale_per_length = 0.05;
inline constexpr double scale_per_second = 0.3;
inline constexpr double max_unseen_seconds = 120;

// Drivers prefer routes with few turns and few forks. Any long route has many of both, so they count less in
// a step that is longer than full_turn_length.
inline constexpr double right_angle = 1.5;
inline constexpr double fork = 0.15;
inline constexpr double full_turn_length = 1000;
inline constexpr double turn_in_place = 9;
inline constexpr double turn_after_stop = 6;
// The second part counts as far as the fixes leave the route in doubt.
inline constexpr double forbidden_turn = 4;
inline constexpr double forbidden_turn_in_doubt = 14;

// A road that does not suit the mode has a penalty for each key on it, and counts as longer by a share.
inline constexpr double unsuited = 4;
inline constexpr double unsuited_length = 1;
inline constexpr double unsuited_length_in_doubt = 2;
// A car's road counts as longer by this share for each 100% by which the step is too fast for it.
inline constexpr double speeding_length = 0.25;
inline constexpr double max_speeding = 2;

// ---- Pieces

// It costs this much to leave the roads, and as much to return. Walkers do that all the time.
inline constexpr double vehicle_leaving = 20;
inline constexpr double walker_leaving = 8;
// A key off the roads is as likely as one that is this far from its road.
inline constexpr double vehicle_off_map_sigmas = 7;
inline constexpr double walker_off_map_sigmas = 2.5;
// A hop without a route costs up to unexplained_hop, and half of that at unexplained_hop_length beyond the
// keys' spacing. So a long hop is bridged even by a road that is some times as long.
inline constexpr double unexplained_hop = 120;
inline constexpr double unexplained_hop_length = 1000;

// A piece's first or last road is dropped if it is driven for no more than this many times the noise. Where
// the trip goes on off the roads, it is also dropped if the fixes part from it at more than this slope.
inline constexpr double trim_sigmas = 2;
inline constexpr double trim_slope = 0.3;

// At this distance from its road, a fix is as likely to belong to no road on the map.
inline constexpr double doubtful_sigmas = 3;

// Returns how far from a fix the search for a route to it may go.
inline double reach(double longest_hop, double radius, double metre) {
    return std::min(3 * longest_hop, 100e3 * metre) + 3 * radius;
}

}  // namespace shoal::mapmatch::model
