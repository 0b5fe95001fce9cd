// Estimates the standard error of each fix for which none is given.
#pragma once

#include "engines/mapmatch/fixes/candidates.hpp"
#include "engines/mapmatch/fixes/traces.hpp"

namespace shoal::mapmatch {

struct Noise {
    TracesView traces;
    const float* errors;  // These are the fixes' own standard errors, without the map's.

    SHOAL_HD double sigma(std::size_t fix) const {
        if (traces.fixes[fix].accuracy > 0) return traces.fixes[fix].accuracy;
        const double error = errors[fix];
        const double most = model::max_estimated_sigma;
        return std::min(std::sqrt(model::map_error * model::map_error + error * error), most);
    }

    SHOAL_HD double radius(std::size_t fix) const {
        return traces.radius > 0 ? traces.radius : model::radius_sigmas * sigma(fix);
    }
};

// Finds the median of a few numbers, by an insertion sort in the given space.
class Median {
public:
    SHOAL_HD explicit Median(float* space) : sorted_(space) {}

    SHOAL_HD void add(float value) { spatial::insert_sorted(sorted_, count_++, value, std::less()); }
    SHOAL_HD Index count() const { return count_; }
    SHOAL_HD double value() const { return count_ == 0 ? 0 : sorted_[(count_ - 1) / 2]; }

private:
    float* sorted_;
    Index count_ = 0;
};

// Returns, for each trace, the standard deviation of its fixes about their nearest roads. It is estimated
// from the median of an evenly spaced sample. A stop counts once, because a vehicle may park far from the
// roads.
template <class Device>
ArrayOn<Device, double> estimate_scatters(Device& device, NetworkView network, TracesView traces) {
    constexpr Index max_samples = 64;
    const auto sampled = indices_where(device, traces.fix_count, [=] SHOAL_HD(std::size_t i) {
        const Trace& trace = traces.trace_of(i);
        const auto stride = static_cast<Index>(divide_up(trace.end - trace.begin, max_samples));
        return traces.fixes[i].accuracy == 0 && (static_cast<Index>(i) - trace.begin) % stride == 0;
    });
    const Index* sample = sampled.data();
    const auto samples = static_cast<Index>(sampled.size());
    ArrayOn<Device, float> distances(samples);
    float* distance = distances.data();
    device.for_each(
        samples,
        [=] SHOAL_HD(std::size_t i) {
            distance[i] = static_cast<float>(
                distance_to_roads(network, traces.fixes[sample[i]].at, model::scatter_radius));
        },
        64);

    ArrayOn<Device, double> scatters(traces.trace_count);
    double* scatter = scatters.data();
    device.for_each(
        traces.trace_count,
        [=] SHOAL_HD(std::size_t t) {
            const Trace trace = traces.traces[t];
            const Index first =
                partition_point(Index{0}, samples, [&](Index i) { return sample[i] < trace.begin; });
            Median median(distance + first);
            const TraceFix* last = nullptr;
            for (Index i = first; i < samples && sample[i] < trace.end; ++i) {
                const TraceFix* fix = traces.fixes + sample[i];
                if (last != nullptr &&
                    length(fix->at - last->at) < model::key_spacing_sigmas * model::map_error)
                    continue;
                last = fix;
                if (distance[i] < infinity) median.add(distance[i]);
            }
            scatter[t] = model::sigmas_per_median * median.value();
        },
        64);
    return scatters;
}

SHOAL_HD inline double distance_to_segment(Position p, Position a, Position b) {
    const double share = std::max(0.0, std::min(foot_between(a, b, p), 1.0));
    return length(a + share * (b - a) - p);
}

// Returns each fix's standard error: the scatter of its trace, or the jitter around it if that is larger. The
// scatter alone is too low where roads are dense, and misses a short stretch of bad reception.
template <class Device>
ArrayOn<Device, float> estimate_errors(Device& device, NetworkView network, TracesView traces) {
    constexpr Index block_fixes = 32;
    constexpr Index least_samples = 4;
    const auto scatters = estimate_scatters(device, network, traces);
    const double* scatter = scatters.data();
    const auto blocks = block_starts(device, traces, block_fixes);
    const Index* block = blocks.data();
    ArrayOn<Device, float> errors(traces.fix_count);
    float* error = errors.data();
    device.for_each(
        blocks.size(),
        [=] SHOAL_HD(std::size_t b) {
            const TraceFix* fixes = traces.fixes;
            const Trace trace = traces.trace_of(block[b]);
            const Index end = std::min(trace.end, block[b] + block_fixes);
            Median jitter(error + block[b]);
            for (Index i = std::max(block[b], trace.begin + 1); i < end && i + 1 < trace.end; ++i) {
                const double seconds = std::abs(fixes[i + 1].seconds - fixes[i - 1].seconds);
                if (seconds > 0 && seconds <= model::jitter_seconds)
                    jitter.add(static_cast<float>(
                        distance_to_segment(fixes[i].at, fixes[i - 1].at, fixes[i + 1].at)));
            }
            const double local =
                jitter.count() < least_samples ? 0 : model::sigmas_per_jitter * jitter.value();
            const auto larger = static_cast<float>(std::max(local, scatter[fixes[block[b]].trace]));
            for (Index i = block[b]; i < end; ++i) error[i] = larger;
        },
        64);
    return errors;
}

}  // namespace shoal::mapmatch
