// The steps that run on the host, whichever device matches, and the engine's estimates.
#include "engines/lines/lines.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engines/lines/match.hpp"

namespace shoal::lines {
namespace {

// A job may have this many samples, and this many more for each vertex of a.
constexpr double free_samples = 0x1p24;
constexpr double samples_per_vertex = 1000;
constexpr double max_samples = 0x1p33;
constexpr double max_samples_on_part = 0x1p24;  // They are all in memory together.
// It may test a sample against an edge this often, and this much more for each sample and each vertex of b.
constexpr double free_tests = 0x1p26;
constexpr double tests_per_item = 1000;

double samples_on(const LinePart& part, const MatchLimits& limits) {
    if (part.length == 0) return 0;
    return std::max<double>(std::ceil(part.length / (sample_spacing * limits.distance)), min_samples);
}

// One thread adds the lengths, so that the order is fixed.
struct LayerLengths {
    explicit LayerLengths(const MeasuredLines& lines) {
        for (const LinePart& part : lines.parts) {
            total += part.length;
            longest = std::max(longest, part.length);
        }
    }

    double total = 0;
    double longest = 0;
};

void check_sample_count(const LineMatchRequest& request) {
    const LayerLengths lengths(request.a);
    const double allowed = std::min(
        free_samples + samples_per_vertex * static_cast<double>(request.a.vertices.size()), max_samples);
    const double least =
        std::max(lengths.total / allowed, lengths.longest / max_samples_on_part) / sample_spacing;
    if (request.max_distance >= least) return;
    throw Error(
        sqlstate::program_limit_exceeded,
        concat("max_distance ", request.max_distance, " is too small for the length of the lines in a"),
        concat("Lines are sampled five times within each max_distance. Raise it to at least ",
               std::ceil(1010 * least) / 1000, ". For longitude and latitude, it is in metres."));
}

Vector<LineStretch> concatenate(Cpu& cpu, std::vector<Vector<LineStretch>> batches) {
    Vector<std::uint64_t> starts(batches.size());
    std::ranges::transform(batches, starts.begin(), std::ranges::size);
    Vector<LineStretch> all(cpu.exclusive_scan(starts));
    cpu.for_each(
        batches.size(), [&](std::size_t i) { std::ranges::copy(batches[i], all.data() + starts[i]); }, 1);
    return all;
}

// Calls emit(LineStretch) for a row's share of the result.
template <class Emit>
void cover_row(Index row, std::span<const LineStretch> of_parts, Emit emit) {
    LineStretch held{row, no_index, 0, 0, 0, 0, 0, 0, false};
    for (const LineStretch& next : of_parts) {
        // A stretch can be too short to show in a fraction.
        if (next.a_to <= held.a_to) continue;
        if (!held.is_matched() && !next.is_matched()) {
            held.a_to = next.a_to;
            held.length += next.length;
            continue;
        }
        if (held.a_to > 0) emit(held);
        const double from = held.a_to;
        held = next;
        held.a_from = from;
    }
    held.a_to = 1;
    emit(held);
}

}  // namespace

MatchLimits MatchLimits::of(const LineMatchRequest& request) {
    geometry::Box<3> extent = request.a.extent;
    extent.include(request.b.extent);
    const double size = length(Position{extent.high[0] - extent.low[0], extent.high[1] - extent.low[1],
                                        extent.high[2] - extent.low[2]});
    // The margin admits an angle of exactly max_angle, even if that is 0.
    constexpr double margin = 1e-12;
    return {size > 0 && size < infinity ? std::min(request.max_distance, size) : 1,
            1 - std::cos(request.max_angle * std::numbers::pi / 180) + margin};
}

SamplePlan SamplePlan::of(Cpu& cpu, const LineMatchRequest& request, const MatchLimits& limits) {
    cpu.job().enter("placing samples");
    check_sample_count(request);
    const Vector<LinePart>& parts = request.a.parts;
    SamplePlan plan{Vector<std::uint64_t>(parts.size() + 1), Vector<std::uint64_t>(parts.size() + 1), 0, 0};
    cpu.for_each(parts.size() + 1, [&](std::size_t i) {
        plan.first_samples[i] =
            i < parts.size() ? static_cast<std::uint64_t>(samples_on(parts[i], limits)) : 0;
        plan.first_blocks[i] = divide_up(plan.first_samples[i], block_samples);
    });
    const auto samples = static_cast<double>(cpu.exclusive_scan(plan.first_samples));
    const auto blocks = static_cast<double>(cpu.exclusive_scan(plan.first_blocks));
    const auto b_vertices = static_cast<double>(request.b.vertices.size());
    // Pieces are as long as two blocks, unless that makes more of them than there are blocks and vertices.
    plan.piece_length = std::max(2 * block_samples * sample_spacing * limits.distance,
                                 LayerLengths(request.b).total / (blocks + b_vertices + 1));
    plan.max_tests = free_tests + tests_per_item * (samples + b_vertices);
    return plan;
}

void reject_crowding(const LineMatchRequest& request) {
    throw Error(
        sqlstate::program_limit_exceeded,
        concat("too many edges of b are within max_distance ", request.max_distance, " of the lines in a"),
        "Set it to the farthest that two drawings of one line can be apart, and remove copies of "
        "lines. To find the nearest line at any distance, use gpu_knn.");
}

Vector<LineStretch> cover_rows(Cpu& cpu, std::size_t rows, std::vector<Vector<LineStretch>> batches) {
    cpu.job().enter("joining stretches");
    const Vector<LineStretch> of_parts = concatenate(cpu, std::move(batches));
    const auto cover_each = [&](auto emit) {
        cpu.for_ranges(rows, 256, [&](std::size_t begin, std::size_t end) {
            auto first = std::ranges::lower_bound(of_parts, begin, {}, &LineStretch::a);
            for (auto row = static_cast<Index>(begin); row < end; ++row) {
                const auto last =
                    std::find_if(first, of_parts.end(), [&](const LineStretch& s) { return s.a != row; });
                cover_row(row, {first, last}, emit);
                first = last;
            }
        });
    };
    auto starts = filled(cpu, rows, std::uint64_t{0});
    cover_each([&](const LineStretch& stretch) { ++starts[stretch.a]; });
    Vector<LineStretch> result(cpu.exclusive_scan(starts));
    cover_each([&](const LineStretch& stretch) { result[starts[stretch.a]++] = stretch; });
    return result;
}

// The constants are seconds on one CPU thread and on an H100. One thread follows a part from end to end.
Cost estimate(const LineMatchSize& size) {
    const double cpu_seconds = 150e-9 * size.vertices + 250e-9 * size.samples;
    return {.cpu_seconds = cpu_seconds,
            .gpu_seconds = 5e-3 + 6e-9 * size.vertices + 1.5e-9 * size.samples + 3e-6 * size.longest_part,
            .gpu_float8_seconds = 0.1e-9 * size.samples,
            .max_threads = std::max(cpu_seconds / (50e-9 * (size.longest_part + 1)), 1.0)};
}

Cost estimate(const LineMatchRequest& request) {
    const LayerLengths lengths(request.a);
    const double step = sample_spacing * MatchLimits::of(request).distance;
    // A job with more samples is refused.
    const auto samples = [&](double length) { return std::min(length / step, max_samples); };
    return estimate(
        {.vertices = static_cast<double>(request.a.vertices.size() + request.b.vertices.size()),
         .samples = samples(lengths.total) + min_samples * static_cast<double>(request.a.parts.size()),
         .longest_part = samples(lengths.longest)});
}

Vector<LineStretch> solve(Cpu& cpu, const LineMatchRequest& request) {
    // Each thread's share of a batch stays in its cache.
    return match_on(cpu, request, (std::size_t{1} << 15) * cpu.threads());
}

}  // namespace shoal::lines
