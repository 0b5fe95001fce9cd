// Puts the fixes in order, cuts the traces into trips, and leaves out the fixes that would mislead.
#include "engines/mapmatch/fixes/traces.hpp"

#include <numbers>

#include "engines/mapmatch/model.hpp"

namespace shoal::mapmatch {
namespace {

using Flags = Vector<std::uint8_t>;

// Unknown times come last, and equal ones keep their order.
void sort_by_time(Cpu& cpu, std::span<const Index> trace_starts, Traces& traces) {
    const auto is_earlier = [&](Index a, Index b) {
        cpu.job().check_stop();
        const double first = traces.given[a].seconds;
        return !std::isnan(first) && !(first >= traces.given[b].seconds);
    };
    const auto sort_trace = [&](std::size_t t) {
        const std::span rows(traces.rows.data() + trace_starts[t], traces.rows.data() + trace_starts[t + 1]);
        if (std::ranges::is_sorted(rows, is_earlier)) return;
        std::ranges::sort(rows,
                          [&](Index a, Index b) { return a < b ? !is_earlier(b, a) : is_earlier(a, b); });
    };
    cpu.for_each(trace_starts.size() - 1, sort_trace, 16);
}

// Until the trips are known, each fix has the number of its trace in their place.
Vector<TripFix> usable_fixes(Cpu& cpu, std::span<const Index> trace_starts, const Traces& traces) {
    const Surface& surface = traces.options.surface;
    const auto given = [&](std::size_t row) -> const Fix& { return traces.given[traces.rows[row]]; };
    const Vector<Index> rows =
        indices_where(cpu, traces.rows.size(), [&](std::size_t i) { return is_on(surface, given(i).point); });
    Vector<TripFix> fixes(rows.size());
    cpu.for_ranges(rows.size(), Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
        auto trace = static_cast<Index>(std::ranges::upper_bound(trace_starts, rows[begin]) -
                                        trace_starts.begin() - 1);
        for (std::size_t i = begin; i < end; ++i) {
            while (trace_starts[trace + 1] <= rows[i]) ++trace;
            const Fix& fix = given(rows[i]);
            // The bounds keep the accuracy and its reciprocal within the range of a float.
            constexpr double most = geometry::max_plane_coordinate;
            const auto accuracy =
                static_cast<float>(fix.accuracy > 0 ? std::clamp(fix.accuracy, 1 / most, most) : 0);
            fixes[i] = {
                position_of(surface, fix.point), fix.seconds, accuracy, 0, trace, rows[i], 0, 1, false};
        }
    });
    return fixes;
}

bool starts_trip(std::span<const TripFix> fixes, std::size_t i, double max_gap) {
    const auto has_past = [&](std::size_t j) { return j > 0 && fixes[j - 1].trip == fixes[i].trip; };
    if (!has_past(i)) return true;
    if (std::isnan(fixes[i].seconds)) return false;
    std::size_t timed = i - 1;
    while (std::isnan(fixes[timed].seconds) && has_past(timed)) --timed;
    const double gap = fixes[i].seconds - fixes[timed].seconds;
    return gap < 0 || gap > max_gap;
}

void cut_into_trips(Cpu& cpu, std::span<const Index> trace_starts, Traces& traces) {
    Vector<TripFix>& fixes = traces.fixes;
    const TraceOptions& options = traces.options;
    Vector<Index> starts = indices_where(
        cpu, fixes.size(), [&](std::size_t i) { return starts_trip(fixes, i, options.max_gap); });
    traces.trips.resize(starts.size());
    starts.push_back(static_cast<Index>(fixes.size()));
    cpu.for_each(traces.trips.size(), [&](std::size_t t) {
        const Index begin = starts[t];
        const Index end = starts[t + 1];
        const Index trace = fixes[begin].trip;
        const Index rows_end =
            std::min(trace_starts[trace + 1], end < fixes.size() ? fixes[end].row : no_index);
        const Point middle = traces.given[traces.rows[fixes[(begin + end) / 2].row]].point;
        traces.trips[t] = {begin, end, rows_end, trace, Mode::car, options.scale.metre_at(middle), 0};
    });
    cpu.for_ranges(fixes.size(), Cpu::default_grain, [&](std::size_t begin, std::size_t end) {
        auto trip = static_cast<Index>(std::ranges::upper_bound(starts, begin) - starts.begin() - 1);
        for (std::size_t i = begin; i < end; ++i) fixes[i].trip = starts[trip + 1] == i ? ++trip : trip;
    });
}

// Closes the gaps that a few fixes leave in a trip, which costs far less than copying all trips. The flags
// are then 0 for the unused places behind it.
void drop_from(const Cpu& cpu, Trip& trip, Vector<TripFix>& fixes, Flags& is_kept) {
    const Index end = trip.end;
    trip.end = static_cast<Index>(std::find(is_kept.begin() + trip.begin, is_kept.begin() + end, 0) -
                                  is_kept.begin());
    for (Index i = trip.end; i < end; ++i) {
        cpu.job().check_stop();
        if (std::exchange(is_kept[i], 0) == 0) continue;
        is_kept[trip.end] = 1;
        fixes[trip.end++] = fixes[i];
    }
}

void keep_fixes(Cpu& cpu, Traces& traces, const Flags& is_kept) {
    const Vector<Index> kept =
        indices_where(cpu, is_kept.size(), [&](std::size_t i) { return is_kept[i] != 0; });
    if (kept.size() == traces.fixes.size()) return;
    traces.fixes = gather(cpu, traces.fixes.data(), kept);
    const auto kept_before = [&](Index fix) {
        return static_cast<Index>(std::ranges::lower_bound(kept, fix) - kept.begin());
    };
    cpu.for_each(traces.trips.size(), [&](std::size_t t) {
        Trip& trip = traces.trips[t];
        trip.begin = kept_before(trip.begin);
        trip.end = kept_before(trip.end);
    });
}

// The nearest roads say nothing about a fix from a cell tower. So such fixes are left out wherever far better
// ones on either side can carry the trip across them.
void flag_coarse_fixes(const Cpu& cpu, const Traces& traces, const Trip& trip, Flags& is_kept) {
    const Vector<TripFix>& fixes = traces.fixes;
    const auto is_good = [&](Index i) {
        return fixes[i].accuracy <= model::max_estimated_sigma * trip.metre;
    };
    for (Index begin = trip.begin, end = begin; begin < trip.end; begin = ++end) {
        cpu.job().check_stop();
        while (end < trip.end && !is_good(end)) ++end;
        if (end == begin || (begin == trip.begin && end == trip.end)) continue;
        const Index before = begin > trip.begin ? begin - 1 : begin;
        const Index after = std::min(end, trip.end - 1);
        if (fixes[after].seconds - fixes[before].seconds > traces.options.max_gap) continue;
        const auto good_accuracy = [&](Index i) { return is_good(i) ? fixes[i].accuracy : 0; };
        const double most = model::coarse_ratio * std::max(good_accuracy(before), good_accuracy(after));
        for (Index i = begin; i < end; ++i) is_kept[i] = fixes[i].accuracy <= most ? 1 : 0;
    }
}

// Clocks that count whole seconds give fixes the same time. The result is NaN if a time is unknown.
double seconds_between(const TripFix& a, const TripFix& b) {
    return std::max(std::abs(b.seconds - a.seconds), 1.0);
}

bool is_spike(const TripsView& trips, std::size_t i) {
    const TripFix* fixes = trips.fixes;
    const TripFix& fix = fixes[i];
    const Trip& trip = trips.trip_of(i);
    const auto has = [&](std::size_t other) { return other >= trip.begin && other < trip.end; };
    // Returns how many metres farther the fix is from both others than they are from each other, beyond what
    // noise explains.
    const auto excursion = [&](const TripFix& a, const TripFix& b) {
        const double noise =
            model::radius_sigmas * std::max<double>(fix.accuracy, model::map_error * trip.metre);
        return (std::min(length(fix.at - a.at), length(fix.at - b.at)) - length(a.at - b.at) - noise) /
               trip.metre;
    };
    if (has(i - 1) && has(i + 1)) {
        const double out = seconds_between(fixes[i - 1], fix);
        const double back = seconds_between(fix, fixes[i + 1]);
        return 2 * excursion(fixes[i - 1], fixes[i + 1]) >
               std::min(model::max_acceleration * out * back, model::max_speed_out_and_back * (out + back));
    }
    // A trip's first or last fix is judged by the two next to it.
    const std::size_t next = has(i + 1) ? i + 1 : i - 1;
    const std::size_t after = 2 * next - i;
    return has(after) &&
           excursion(fixes[next], fixes[after]) > model::max_speed * seconds_between(fix, fixes[next]);
}

double reach_of(const Cpu& cpu, std::span<const TripFix> trip, double radius, double metre) {
    double longest_hop = 0;
    double sigma = model::max_estimated_sigma * metre;
    for (std::size_t i = 0; i < trip.size(); ++i) {
        cpu.job().check_stop();
        if (i > 0) longest_hop = std::max(longest_hop, length(trip[i].at - trip[i - 1].at));
        sigma = std::max<double>(sigma, trip[i].accuracy);
    }
    return model::reach(longest_hop, std::max(radius, model::radius_sigmas * sigma), metre);
}

// Returns the box with a margin of at least `reach` all round.
Rectangle widened(const Surface& surface, const Rectangle& box, double reach) {
    Point margin{reach, reach};
    if (surface) {
        constexpr double radians = std::numbers::pi / 180;
        // The factor covers the flattening, and the difference between a chord and its arc.
        margin.y = 1.1 * reach / surface->equatorial_radius / radians;
        const double latitude = std::max(-box.low[1], box.high[1]) + margin.y;
        margin.x = latitude < 89 ? margin.y / std::cos(latitude * radians) : 720;
    }
    return {{box.low[0] - margin.x, box.low[1] - margin.y}, {box.high[0] + margin.x, box.high[1] + margin.y}};
}

}  // namespace

double PlaneScale::metre_at(Point point) const {
    constexpr double near_the_pole = 5;
    return metre * std::cosh(std::min(std::abs(point.y) / mercator_radius, near_the_pole));
}

std::shared_ptr<const Traces> prepare_traces(Cpu& cpu, std::span<const Fix> fixes,
                                             std::span<const Index> trace_starts,
                                             const TraceOptions& options) {
    assert(!trace_starts.empty() && trace_starts.back() == fixes.size());
    cpu.job().enter("preparing fixes");
    Traces traces{fixes, options, indices(cpu, fixes.size())};
    traces.options.radius = std::min(options.radius, geometry::max_plane_coordinate);
    if (options.sorts_by_time) sort_by_time(cpu, trace_starts, traces);
    traces.fixes = usable_fixes(cpu, trace_starts, traces);
    cut_into_trips(cpu, trace_starts, traces);
    const auto for_each_trip = [&](const auto& visit) {
        cpu.for_each(traces.trips.size(), [&](std::size_t t) { visit(traces.trips[t]); }, 8);
    };

    Flags is_kept = filled(cpu, traces.fixes.size(), std::uint8_t{1});
    for_each_trip([&](Trip& trip) {
        flag_coarse_fixes(cpu, traces, trip, is_kept);
        drop_from(cpu, trip, traces.fixes, is_kept);
    });
    cpu.for_each(is_kept.size(), [&, trips = view_of(traces)](std::size_t i) {
        if (is_kept[i] != 0 && is_spike(trips, i)) is_kept[i] = 0;
    });
    for_each_trip([&](Trip& trip) { drop_from(cpu, trip, traces.fixes, is_kept); });
    merge_stops(cpu, traces, is_kept);
    keep_fixes(cpu, traces, is_kept);

    for_each_trip([&](Trip& trip) {
        const auto own = std::span(traces.fixes).subspan(trip.begin, trip.end - trip.begin);
        trip.mode = options.mode ? *options.mode : mode_of(cpu, own, trip.metre);
        trip.reach = reach_of(cpu, own, traces.options.radius, trip.metre);
    });
    return std::make_shared<const Traces>(std::move(traces));
}

Vector<Rectangle> reach_of(Cpu& cpu, const Traces& traces) {
    constexpr Index fixes_per_box = 64;
    const TripsView trips = view_of(traces);
    const Vector<Index> firsts = block_starts(cpu, trips, fixes_per_box);
    const auto find_box = [&](std::size_t b) {
        const Trip& trip = trips.trip_of(firsts[b]);
        Rectangle box = Rectangle::empty();
        double margin = 0;  // A stop lies beside its first fix.
        for (Index i = firsts[b]; i < std::min(trip.end, firsts[b] + fixes_per_box); ++i) {
            const TripFix& fix = traces.fixes[i];
            const Point point = traces.given[traces.rows[fix.row]].point;
            box.include(geometry::box_of(point));
            if (fix.count > 1)
                margin = std::max(margin, length(position_of(traces.options.surface, point) - fix.at));
        }
        return widened(traces.options.surface, box, trip.reach + margin);
    };
    return tabulate<Rectangle>(cpu, firsts.size(), find_box, Cpu::default_grain / fixes_per_box);
}

}  // namespace shoal::mapmatch
