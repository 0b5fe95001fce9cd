// Estimates the standard error of each fix for which none is given.
#pragma once

#include "engines/mapmatch/fixes/candidates.hpp"
#include "engines/mapmatch/fixes/traces.hpp"

namespace shoal::mapmatch {

struct Noise {
    TripsView trips;
    const float* scatters;  // There is one for each trip.

    // Returns a fix's own standard error, without the map's: the scatter of its trip, or the jitter around it
    // if that is larger. The scatter alone is too low where roads are dense, and misses a short stretch of
    // bad reception. And it is too high if most of a trip is off the map.
    SHOAL_HD double error(std::size_t i) const {
        const TripFix& fix = trips.fixes[i];
        if (fix.accuracy > 0) return fix.accuracy;
        const double most = fix.jitter + model::max_slow_error * trips.trip_of(i).metre;
        return std::max<double>(std::min<double>(scatters[fix.trip], most),
                                fix.jitter_is_noise ? fix.jitter : 0);
    }

    // Returns the standard error of a fix on a map that is off by so many metres.
    SHOAL_HD double sigma(std::size_t i, double map_error = model::map_error) const {
        if (trips.fixes[i].accuracy > 0) return trips.fixes[i].accuracy;
        const double metre = trips.trip_of(i).metre;
        const double own = error(i);
        return std::min(std::sqrt(map_error * metre * map_error * metre + own * own),
                        model::max_estimated_sigma * metre);
    }

    SHOAL_HD double radius(std::size_t i) const {
        return trips.radius > 0 ? trips.radius : model::radius_sigmas * sigma(i);
    }
};

// Returns, for each trip, the standard deviation of its fixes about their nearest roads. It is estimated from
// the median of an evenly spaced sample. A place counts once, because a vehicle may park far from the roads.
template <class Device>
ArrayOn<Device, float> estimate_scatters(Device& device, NetworkView network, TripsView trips) {
    constexpr Index max_samples = 64;
    const auto sampled = indices_where(device, trips.fix_count, [=] SHOAL_HD(std::size_t i) {
        const Trip& trip = trips.trip_of(i);
        const auto stride = static_cast<Index>(divide_up(trip.end - trip.begin, max_samples));
        return trips.fixes[i].accuracy == 0 && (static_cast<Index>(i) - trip.begin) % stride == 0;
    });
    const Index* sample = sampled.data();
    const auto samples = static_cast<Index>(sampled.size());
    const auto measure = [=] SHOAL_HD(std::size_t i) {
        const Trip& trip = trips.trip_of(sample[i]);
        return static_cast<float>(distance_to_roads(network, trips.fixes[sample[i]].at, trip.mode,
                                                    model::scatter_radius * trip.metre));
    };
    auto distances = tabulate<float>(device, samples, measure, 64);
    float* distance = distances.data();

    const auto scatter_of = [=] SHOAL_HD(std::size_t t) {
        const Trip trip = trips.trips[t];
        const double spacing = model::key_spacing_sigmas * model::map_error * trip.metre;
        const Index first =
            partition_point(Index{0}, samples, [&](Index i) { return sample[i] < trip.begin; });
        float* sorted = distance + first;
        Index count = 0;
        const TripFix* last = nullptr;
        for (Index i = first; i < samples && sample[i] < trip.end; ++i) {
            const TripFix* fix = trips.fixes + sample[i];
            if (last != nullptr && length(fix->at - last->at) < spacing) continue;
            last = fix;
            if (distance[i] < infinity) spatial::insert_sorted(sorted, count++, distance[i], std::less());
        }
        return count == 0 ? 0 : static_cast<float>(model::sigmas_per_median * sorted[(count - 1) / 2]);
    };
    return tabulate<float>(device, trips.trip_count, scatter_of, 64);
}

}  // namespace shoal::mapmatch
