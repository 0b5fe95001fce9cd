// What the fixes show without any road: the receiver's jitter, the stops, and the mode of travel.
#include "engines/mapmatch/fixes/traces.hpp"
#include "engines/mapmatch/model.hpp"

namespace shoal::mapmatch {
namespace {

// Jitter is measured in short blocks, because reception changes.
constexpr Index jitter_block_fixes = 32;
// Stops are found in long blocks, so that threads can share a long trip. TripFix::count must hold this.
constexpr Index stop_block_fixes = 1 << 15;

// The last block of a trip also takes samples from the one before it, to have as many.
void measure_jitter(std::span<TripFix> trip, std::size_t begin, double metre) {
    constexpr std::size_t least_samples = 4;
    const std::size_t end = std::min(trip.size(), begin + jitter_block_fixes);
    std::array<double, jitter_block_fixes> squares{};
    std::size_t samples = 0;
    std::size_t close_samples = 0;
    for (std::size_t i = std::max<std::size_t>(end, jitter_block_fixes + 1) - jitter_block_fixes;
         i < end && i + 1 < trip.size(); ++i) {
        const Position a = trip[i - 1].at;
        const Position b = trip[i + 1].at;
        const double share = std::clamp(foot_between(a, b, trip[i].at), 0.0, 1.0);
        squares[samples++] = squared_distance(a + share * (b - a), trip[i].at);
        close_samples += trip[i + 1].seconds - trip[i - 1].seconds <= model::jitter_seconds ? 1 : 0;
    }
    double jitter = model::max_estimated_sigma * metre;
    if (samples >= least_samples) {
        double* median = squares.data() + (samples - 1) / 2;
        std::nth_element(squares.data(), median, squares.data() + samples);
        jitter = std::min(jitter, model::sigmas_per_jitter * std::sqrt(*median));
    }
    for (std::size_t i = begin; i < end; ++i) {
        trip[i].jitter = static_cast<float>(jitter);
        trip[i].jitter_is_noise = samples >= least_samples && 2 * close_samples > samples;
    }
}

// Finds the stops in one block of a trip. A stop is a run of fixes that scatter about one place, and drift in
// no direction.
class StopFinder {
public:
    StopFinder(std::span<TripFix> fixes, std::span<std::uint8_t> is_kept, double metre)
        : fixes_(fixes), is_kept_(is_kept), metre_(metre) {}

    void merge_stops() {
        for (std::size_t begin = 0; begin < fixes_.size();) {
            Run run = run_from(begin);
            // A stop may begin within a run that is none.
            begin += divide_up(run.size(), 2);
            if (run.size() < model::min_stop_fixes || !lasts(run)) continue;
            trim(run);
            if (!is_stop(run)) continue;
            TripFix& first = fixes_[run.begin];
            first.at = mean(run.begin, run.end);
            first.count = static_cast<std::uint16_t>(run.size());
            first.stop_seconds = static_cast<float>(std::max(0.0, seconds_of(run)));
            std::ranges::fill(is_kept_.subspan(run.begin + 1, run.size() - 1), 0);
            begin = run.end;
        }
    }

private:
    struct Run {
        std::size_t begin;
        std::size_t end;

        std::size_t size() const { return end - begin; }
    };

    double radius(std::size_t i) const {
        return std::max(model::stop_jitters * fixes_[i].jitter, model::min_stop_radius * metre_);
    }
    bool is_within(std::size_t i, Position centre, double radii) const {
        return squared_distance(fixes_[i].at, centre) <= radii * radii * radius(i) * radius(i);
    }
    double seconds_of(Run run) const { return fixes_[run.end - 1].seconds - fixes_[run.begin].seconds; }
    // Without times, a fix counts as a second.
    bool lasts(Run run) const {
        const double seconds = seconds_of(run);
        return (std::isnan(seconds) ? static_cast<double>(run.size()) : seconds) >= model::min_stop_seconds;
    }

    Position mean(std::size_t begin, std::size_t end) const {
        Position sum{};
        for (std::size_t i = begin; i < end; ++i) sum = sum + (fixes_[i].at - fixes_[begin].at);
        return fixes_[begin].at + 1 / static_cast<double>(end - begin) * sum;
    }

    // The run goes on while the fixes stay near its mean. A lone fix may stray twice as far.
    Run run_from(std::size_t begin) const {
        Position centre = fixes_[begin].at;
        std::size_t end = begin + 1;
        for (; end < fixes_.size(); ++end) {
            const bool returns = end + 1 == fixes_.size() || is_within(end + 1, centre, 1);
            if (!is_within(end, centre, returns ? 2 : 1)) break;
            centre = centre + 1 / static_cast<double>(end - begin + 1) * (fixes_[end].at - centre);
        }
        return {begin, end};
    }

    // Leaves out the fixes that arrive and depart. At the ends of the block, nothing shows that any do.
    void trim(Run& run) const {
        const Position centre = mean(run.begin, run.end);
        while (run.begin > 0 && run.size() > 1 && !is_within(run.begin, centre, 0.5)) ++run.begin;
        while (run.end < fixes_.size() && run.size() > 1 && !is_within(run.end - 1, centre, 0.5)) --run.end;
    }

    // A slow walk moves the means of the run's thirds apart, even if it turns back.
    bool is_stop(Run run) const {
        const auto count = static_cast<double>(run.size());
        const double spread = radius(run.begin + run.size() / 2);
        if (run.size() < model::min_stop_fixes || count * model::stop_radius_per_fix * metre_ < spread ||
            !lasts(run))
            return false;
        const std::size_t third = run.size() / 3;
        const Position first = mean(run.begin, run.begin + third);
        const Position middle = mean(run.begin + third, run.end - third);
        const Position last = mean(run.end - third, run.end);
        return std::max({length(middle - first), length(last - middle), length(last - first)}) <
               spread * (0.25 + 1 / std::sqrt(count));
    }

    std::span<TripFix> fixes_;
    std::span<std::uint8_t> is_kept_;
    double metre_;
};

}  // namespace

void merge_stops(Cpu& cpu, Traces& traces, std::span<std::uint8_t> is_kept) {
    const TripsView trips = view_of(traces);
    const std::span fixes(traces.fixes);
    const Vector<Index> short_blocks = block_starts(cpu, trips, jitter_block_fixes);
    const auto measure_block = [&](std::size_t b) {
        const Trip& trip = trips.trip_of(short_blocks[b]);
        measure_jitter(fixes.subspan(trip.begin, trip.end - trip.begin), short_blocks[b] - trip.begin,
                       trip.metre);
    };
    cpu.for_each(short_blocks.size(), measure_block, 64);

    const Vector<Index> long_blocks = block_starts(cpu, trips, stop_block_fixes);
    const auto merge_block = [&](std::size_t b) {
        const Index begin = long_blocks[b];
        const Trip& trip = trips.trip_of(begin);
        const Index size = std::min(trip.end - begin, stop_block_fixes);
        StopFinder(fixes.subspan(begin, size), is_kept.subspan(begin, size), trip.metre).merge_stops();
    };
    cpu.for_each(long_blocks.size(), merge_block, 2);
}

// Speeds are weighted by distance, so that a car in a queue stays a car. Long spans may hide stops, and do
// not count for a slow mode.
Mode mode_of(const Cpu& cpu, std::span<const TripFix> trip, double metre) {
    double distance = 0;
    double at_walking_speed = 0;
    double at_cycling_speed = 0;
    double moving_seconds = 0;
    for (std::size_t from = 0, to = 1; to < trip.size(); ++to) {
        cpu.job().check_stop();
        const double seconds = trip[to].seconds - trip[from].last_seconds();
        if (seconds < model::min_span_seconds && trip[to].count == 1) continue;
        const double metres = length(trip[to].at - trip[std::exchange(from, to)].at) / metre;
        distance += metres;
        if (!(seconds <= model::max_span_seconds)) continue;
        moving_seconds += seconds;
        if (metres <= model::walking_speed * seconds) at_walking_speed += metres;
        if (metres <= model::cycling_speed * seconds) at_cycling_speed += metres;
    }
    if (distance < model::radius_sigmas * model::map_error) return Mode::car;
    if (at_walking_speed >= model::slow_share * distance && moving_seconds >= model::min_walking_seconds)
        return Mode::foot;
    if (at_cycling_speed >= model::slow_share * distance && moving_seconds >= model::min_cycling_seconds)
        return Mode::bicycle;
    return Mode::car;
}

}  // namespace shoal::mapmatch
