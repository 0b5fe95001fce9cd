#include "engines/mapmatch/fixes/traces.hpp"

#include "engines/mapmatch/model.hpp"

namespace shoal::mapmatch {
namespace {

// Clocks that count whole seconds give fixes the same time. The result is NaN if a time is unknown.
double seconds_between(const TraceFix& a, const TraceFix& b) {
    return std::max(std::abs(b.seconds - a.seconds), 1.0);
}

// Returns how much farther `fix` is from both of two other fixes than they are from each other, beyond what
// noise explains.
double excursion(const TraceFix& fix, const TraceFix& a, const TraceFix& b) {
    return std::min(length(fix.at - a.at), length(fix.at - b.at)) - length(a.at - b.at) -
           model::radius_sigmas * std::max<double>(fix.accuracy, model::map_error);
}

bool is_spike(std::span<const TraceFix> fixes, std::size_t i) {
    const TraceFix& fix = fixes[i];
    const auto has = [&](std::size_t other) {
        return other < fixes.size() && fixes[other].trace == fix.trace;
    };
    if (has(i - 1) && has(i + 1)) {
        const double out = seconds_between(fixes[i - 1], fix);
        const double back = seconds_between(fix, fixes[i + 1]);
        return excursion(fix, fixes[i - 1], fixes[i + 1]) >
               std::min(model::max_acceleration * out * back, model::max_speed_out_and_back * (out + back)) /
                   2;
    }
    // A trace's first or last fix is judged by the two next to it.
    const std::size_t next = has(i + 1) ? i + 1 : i - 1;
    const std::size_t after = 2 * next - i;
    return has(after) &&
           excursion(fix, fixes[next], fixes[after]) > model::max_speed * seconds_between(fix, fixes[next]);
}

void find_reaches(Cpu& cpu, Traces& traces) {
    const Vector<TraceFix>& fixes = traces.fixes;
    cpu.for_each(
        traces.traces.size(),
        [&](std::size_t t) {
            Trace& trace = traces.traces[t];
            trace.begin =
                partition_point<Index>(0, fixes.size(), [&](Index i) { return fixes[i].trace < t; });
            double longest_hop = 0;
            double accuracy = model::max_estimated_sigma;
            for (trace.end = trace.begin; trace.end < fixes.size() && fixes[trace.end].trace == t;
                 ++trace.end) {
                cpu.job().check_stop();
                const TraceFix& fix = fixes[trace.end];
                if (trace.end > trace.begin)
                    longest_hop = std::max(longest_hop, length(fix.at - fixes[trace.end - 1].at));
                accuracy = std::max<double>(accuracy, fix.accuracy);
            }
            trace.reach = model::reach(longest_hop, std::max(traces.radius, model::radius_sigmas * accuracy));
        },
        16);
}

}  // namespace

std::shared_ptr<const Traces> prepare_traces(Cpu& cpu, const Surface& surface, std::span<const Fix> given,
                                             std::span<const Index> trace_starts, double radius) {
    cpu.job().enter("preparing fixes");
    assert(!trace_starts.empty() && trace_starts.back() == given.size());

    const Vector<Index> rows =
        indices_where(cpu, given.size(), [&](std::size_t i) { return is_on(surface, given[i].point); });
    Vector<TraceFix> fixes(rows.size());
    cpu.for_ranges(rows.size(), Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
        auto trace = static_cast<Index>(std::ranges::upper_bound(trace_starts, rows[begin]) -
                                        trace_starts.begin() - 1);
        for (std::size_t i = begin; i < end; ++i) {
            while (trace_starts[trace + 1] <= rows[i]) ++trace;
            const Fix& fix = given[rows[i]];
            // The bounds keep the accuracy and its reciprocal within the range of a float.
            const double accuracy = fix.accuracy > 0
                                        ? std::clamp(fix.accuracy, 1 / geometry::max_plane_coordinate,
                                                     geometry::max_plane_coordinate)
                                        : 0;
            fixes[i] = {position_of(surface, fix.point), fix.seconds, static_cast<float>(accuracy), trace};
        }
    });
    const Vector<Index> kept =
        indices_where(cpu, fixes.size(), [&](std::size_t i) { return !is_spike(fixes, i); });

    Traces traces{surface,
                  given,
                  std::min(radius, geometry::max_plane_coordinate),
                  Vector<Trace>(trace_starts.size() - 1),
                  kept.size() == fixes.size() ? std::move(fixes) : gather(cpu, fixes.data(), kept),
                  gather(cpu, rows.data(), kept)};
    find_reaches(cpu, traces);
    return std::make_shared<const Traces>(std::move(traces));
}

}  // namespace shoal::mapmatch
