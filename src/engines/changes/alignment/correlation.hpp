// Finds offsets where the sources draw things so differently that few polygons have a partner to vote with,
// as when one has roofs or whole blocks, and the other has houses.
//
// Each polygon counts as a rectangle with its area and moments. Each row of b gets a map of how well it fits
// layer a at every displacement of a grid. One map says little, but the sum of the neighbours' maps has a
// peak at their common offset. This is a cross-correlation. Where even the sum says too little, a row tries
// the offsets of the nearest rows that have one, however far away those are.
#pragma once

#include "engines/changes/alignment/votes.hpp"

namespace shoal::changes {

// A rectangle about a polygon's centroid, with the polygon's area. Its sides run along and across `axis`.
struct HalfSides {
    SHOAL_HD HalfSides(const Feature& feature, Point axis) {
        const double trace = feature.xx + feature.yy;
        const double moment =
            axis.x * axis.x * feature.xx + 2 * axis.x * axis.y * feature.xy + axis.y * axis.y * feature.yy;
        const double floor = 1e-6 * (1 + trace);
        const double stretch =
            std::sqrt(std::sqrt(std::max(moment, floor) / std::max(trace - moment, floor)));
        along = feature.size / 2 * stretch;
        across = feature.size / 2 / stretch;
    }

    double along;
    double across;
};

// Cell (x, y) stands for the displacement step * (x, y). A peak can lie up to `radius` cells from the middle.
struct DisplacementGrid {
    static constexpr int max_radius = 14;
    static constexpr int margin = 2;  // Smoothing and interpolation each read one cell beyond a peak.
    static constexpr int max_side = 2 * (max_radius + margin) + 1;

    // The grid has six cells for each `size` if it can, and at least three.
    DisplacementGrid(double size, double max_shift)
        : range(std::min(max_shift, max_radius * size / 3)),
          radius(static_cast<int>(std::clamp<double>(std::ceil(6 * range / size), 4, max_radius))),
          step(range / radius),
          size(size) {}

    SHOAL_HD int last() const { return radius + margin; }
    SHOAL_HD int side() const { return 2 * last() + 1; }
    SHOAL_HD int cells() const { return side() * side(); }
    SHOAL_HD int at(int x, int y) const { return (y + last()) * side() + x + last(); }
    // Returns the nearest column or row of the grid, or the first for NaN.
    SHOAL_HD int nearest(double coordinate) const {
        return static_cast<int>(
            std::rint(std::min<double>(std::max<double>(-last(), coordinate / step), last())));
    }

    double range;
    int radius;
    double step;
    double size;  // This is the size of a typical polygon.
};

// The mean and the variance of a fit over the whole grid, which is what chance alone gives.
struct Chance {
    float mean;
    float variance;

    SHOAL_HD void add(const Chance& other) {
        mean += other.mean;
        variance += other.variance;
    }
};

// A loop body captures this to use the maps of the rows in `b`.
//
// fit = sum over the polygons of a of shared^2 / (own area * smaller area). It is 1 if the polygon lies in
// one of a, or is filled by several. The square makes it fall when it lies across their borders.
struct FitMaps {
    static constexpr int perfect = 255;

    DisplacementGrid grid;
    const Feature* b;
    std::uint8_t* fits;
    Chance* chances;

    SHOAL_HD std::uint8_t* of(Index row) const { return fits + std::size_t{row} * grid.cells(); }

    SHOAL_HD void draw(Index row, const Feature* a, std::span<const Index> near) const {
        std::uint8_t* map = of(row);
        for (int cell = 0; cell < grid.cells(); ++cell) map[cell] = 0;
        const Point axis = b[row].wall_direction();
        for (const Index other : near) add(map, b[row], axis, a[other]);
        int sum = 0;
        int squares = 0;
        for (int cell = 0; cell < grid.cells(); ++cell) {
            sum += map[cell];
            squares += map[cell] * map[cell];
        }
        const double mean = static_cast<double>(sum) / grid.cells();
        chances[row] = {static_cast<float>(mean),
                        static_cast<float>(static_cast<double>(squares) / grid.cells() - mean * mean)};
    }

    // Both rectangles are laid along the walls of `own`, so their shared area is a product of two overlaps.
    SHOAL_HD void add(std::uint8_t* map, const Feature& own, Point axis, const Feature& other) const {
        const HalfSides first(own, axis);
        const HalfSides second(other, axis);
        const Point apart = own.centroid - other.centroid;
        const Point touching{first.along + second.along, first.across + second.across};
        const Point extent{std::abs(axis.x) * touching.x + std::abs(axis.y) * touching.y,
                           std::abs(axis.y) * touching.x + std::abs(axis.x) * touching.y};
        const Point most{2 * std::min(first.along, second.along), 2 * std::min(first.across, second.across)};
        const double unit = 1 / (own.size * std::min(own.size, other.size));
        const int left = grid.nearest(apart.x - extent.x);
        const int right = grid.nearest(apart.x + extent.x);
        const int top = grid.nearest(apart.y + extent.y);
        for (int y = grid.nearest(apart.y - extent.y); y <= top; ++y) {
            std::uint8_t* cells = map + grid.at(0, y);
            for (int x = left; x <= right; ++x) {
                const Point rest{apart.x - grid.step * x, apart.y - grid.step * y};
                const double along = std::min(touching.x - std::abs(dot(rest, axis)), most.x);
                const double across = std::min(touching.y - std::abs(cross(axis, rest)), most.y);
                const double share = std::max(0.0, along) * std::max(0.0, across) * unit;
                cells[x] = std::min(cells[x] + static_cast<int>(perfect * share * share), int{perfect});
            }
        }
    }
};

// The sum of the maps of a row's neighbours.
class PooledFit {
public:
    SHOAL_HD PooledFit(const FitMaps& maps, std::span<const Index> rows) : maps_(maps), rows_(rows) {
        for (const Index row : rows) chance_.add(maps.chances[row]);
    }

    // Keeps an estimate from votes, unless the maps show a better offset or contradict it.
    SHOAL_HD OffsetEstimate revise(const OffsetEstimate& voted) const {
        const DisplacementGrid& grid = maps_.grid;
        if (rows_.size() < min_rows || length(voted.offset) > grid.range + grid.step) return voted;
        const Cell peak = find_peak();
        const Cell cell{grid.nearest(voted.offset.x), grid.nearest(voted.offset.y)};
        const auto n = static_cast<float>(rows_.size());
        if (static_cast<float>(sum(peak)) >
            needed_fit(chance_, n, significant_peak, significant_kappa / std::sqrt(n))) {
            const bool agrees =
                voted.has_evidence() && std::abs(cell.x - peak.x) <= 1 && std::abs(cell.y - peak.y) <= 1;
            return agrees ? voted : estimate_at(peak);
        }
        // Where layer a has nothing, as under a new estate, the maps cannot contradict anything.
        const bool is_blank = chance_.mean < blank_fit * FitMaps::perfect * n;
        return is_blank || static_cast<float>(sum(cell)) >
                               needed_fit(chance_, n, significant_loan, borrowed_kappa)
                   ? voted
                   : OffsetEstimate{};
    }

    // Takes the offset of that donor which suits the row and its neighbours best, if it suits them.
    SHOAL_HD OffsetEstimate borrow(Index own, std::span<const Index> donors,
                                   const OffsetEstimate* estimates) const {
        const DisplacementGrid& grid = maps_.grid;
        const auto total = [&](Cell cell) { return sum(cell) + fit(own, cell); };
        Chance chance = chance_;
        chance.add(maps_.chances[own]);
        const float needed =
            needed_fit(chance, static_cast<float>(rows_.size() + 1), significant_loan, borrowed_kappa);
        int best = std::max(total({0, 0}) - 1, static_cast<int>(needed));
        OffsetEstimate result{};
        for (const Index donor : donors) {
            const Point offset = estimates[donor].offset;
            const int value = total({grid.nearest(offset.x), grid.nearest(offset.y)});
            if (value <= best || length(offset) > grid.range + grid.step) continue;
            best = value;
            result = {offset, OffsetEstimate::min_confidence};
        }
        return result;
    }

private:
    struct Cell {
        int x;
        int y;
    };

    static constexpr std::size_t min_rows = 4;
    // Among n unrelated polygons, the best cell seldom reaches this z, or a kappa of this / sqrt(n).
    static constexpr float significant_peak = 7;
    static constexpr float significant_kappa = 1.4F;
    // A borrowed offset was not chosen among so many, and needs less.
    static constexpr float significant_loan = 3;
    static constexpr float borrowed_kappa = 0.1F;
    static constexpr float blank_fit = 0.02F;
    // An offset must fit better than none by this many standard errors.
    static constexpr double significant_gain = 2;
    // A displacement loses this share of its fit for each typical size of its length. So of equal peaks, the
    // shortest wins.
    static constexpr float length_penalty = 0.03F;

    SHOAL_HD int fit(Index row, Cell cell) const { return maps_.of(row)[maps_.grid.at(cell.x, cell.y)]; }

    SHOAL_HD int sum(Cell cell) const {
        int total = 0;
        for (const Index row : rows_) total += fit(row, cell);
        return total;
    }

    // Unlike a single cell, a square of nine hardly depends on where between the cells a peak lies.
    SHOAL_HD int smoothed(Cell middle) const {
        int total = 0;
        for (int i = 0; i < 9; ++i) total += sum({middle.x - 1 + i % 3, middle.y - 1 + i / 3});
        return total;
    }

    SHOAL_HD OffsetEstimate estimate_at(Cell peak) const {
        if (!beats_no_offset(peak)) return {{0, 0}, OffsetEstimate::min_confidence};

        // A parabola through three cells places the peak between them.
        const auto between = [&](int dx, int dy) {
            const double before = smoothed({peak.x - dx, peak.y - dy});
            const double after = smoothed({peak.x + dx, peak.y + dy});
            const double bend = 2 * smoothed(peak) - before - after;
            return bend > 0 ? std::min(std::max((after - before) / (2 * bend), -1.0), 1.0) : 0;
        };
        const Point offset = maps_.grid.step * Point{peak.x + between(1, 0), peak.y + between(0, 1)};
        return {std::min(maps_.grid.range / length(offset), 1.0) * offset, OffsetEstimate::min_confidence};
    }

    // Finds the highest smoothed() within the radius. It holds only three lines of the sum at a time.
    SHOAL_HD Cell find_peak() const {
        const DisplacementGrid& grid = maps_.grid;
        using Line = std::array<std::uint16_t, DisplacementGrid::max_side>;
        Line below{};
        Line middle{};
        Line above{};
        const auto penalty = length_penalty * static_cast<float>(grid.step / grid.size);
        Cell peak{0, 0};
        float best = 0;
        for (int y = -grid.radius - 2; y <= grid.radius; ++y) {
            below = middle;
            middle = above;
            above = {};
            for (const Index row : rows_) {
                const std::uint8_t* line = maps_.of(row) + grid.at(-grid.last(), y + 1);
                for (int i = 0; i < grid.side(); ++i) above[i] += line[i];
            }
            const auto column = [&](int x) {
                return below[x + grid.last()] + middle[x + grid.last()] + above[x + grid.last()];
            };
            for (int x = -grid.radius; x <= grid.radius; ++x) {
                const auto total = static_cast<float>(column(x - 1) + column(x) + column(x + 1));
                if (total <= best || x * x + y * y > grid.radius * grid.radius) continue;
                const float value = total * (1 - penalty * std::sqrt(static_cast<float>(x * x + y * y)));
                if (value > best) peak = {x, y};
                best = std::max(best, value);
            }
        }
        return peak;
    }

    // The sum of n fits must exceed chance by z standard deviations, and by a share of the way to a perfect
    // fit. That share is Cohen's kappa.
    SHOAL_HD static float needed_fit(const Chance& chance, float n, float z, float kappa) {
        return chance.mean + std::max(z * std::sqrt(std::max(chance.variance, 0.0F)),
                                      kappa * (FitMaps::perfect * n - chance.mean));
    }

    // This is a paired t-test of the rows' fits.
    SHOAL_HD bool beats_no_offset(Cell cell) const {
        double total = 0;
        double squares = 0;
        for (const Index row : rows_) {
            const int gain = fit(row, cell) - fit(row, {0, 0});
            total += gain;
            squares += gain * gain;
        }
        const auto n = static_cast<double>(rows_.size());
        return total > 0 &&
               total * total * (n - 1) > significant_gain * significant_gain * (n * squares - total * total);
    }

    const FitMaps& maps_;
    std::span<const Index> rows_;
    Chance chance_{0, 0};
};

// Improves the estimates of the rows that have no evidence, or only remote evidence.
template <class Device>
void correlate(Device& device, const VoteSearch& search, FunctionRef<double()> typical_size,
               OffsetEstimate* estimates) {
    const std::span<const Feature> a = search.a;
    const std::span<const Feature> all_b = search.b;
    const double max_shift = search.max_shift;
    const auto lacking = indices_where(device, all_b.size(), [=] SHOAL_HD(std::size_t row) {
        return all_b[row].size > 0 && (!estimates[row].has_evidence() || estimates[row].is_remote);
    });
    if (lacking.empty()) return;
    const Index* row_of = lacking.data();
    const std::size_t rows = lacking.size();
    const auto features = gather(device, all_b.data(), {row_of, rows});
    const Feature* b = features.data();
    const auto in_b = index_centroids(device, {b, rows});

    const auto radius = [=] SHOAL_HD(Index row) { return reach(b[row], max_shift); };
    const DisplacementGrid grid(typical_size(), max_shift);
    ArrayOn<Device, std::uint8_t> fits(rows * grid.cells());
    ArrayOn<Device, Chance> chances(rows);
    const FitMaps maps{grid, b, fits.data(), chances.data()};
    {
        const Nearest<Device> nearest =
            find_nearest(device, in_b, index_centroids(device, a), Candidates::searched, radius);
        const NearestView near = nearest.view();
        device.job().enter("mapping fits");
        device.for_each(
            rows, [=] SHOAL_HD(std::size_t row) { maps.draw(static_cast<Index>(row), a.data(), near[row]); },
            128);
    }

    const Nearest<Device> nearest = find_nearest(device, in_b, in_b, neighbourhood, radius);
    const NearestView neighbours = nearest.view();
    device.job().enter("pooling fits");
    device.for_each(
        rows,
        [=] SHOAL_HD(std::size_t row) {
            estimates[row_of[row]] = PooledFit(maps, neighbours[row]).revise(estimates[row_of[row]]);
        },
        128);

    const auto with_evidence = index_places(
        device, all_b.size(), [=] SHOAL_HD(std::size_t row) { return estimates[row].has_evidence(); },
        [=] SHOAL_HD(std::size_t row) { return all_b[row].centroid; });
    const Nearest<Device> nearest_donors = find_nearest(
        device, in_b, with_evidence, neighbourhood, [] SHOAL_HD(Index /*row*/) { return double{infinity}; });
    const NearestView donors = nearest_donors.view();
    device.job().enter("borrowing offsets");
    const auto borrow = [=] SHOAL_HD(std::size_t row) {
        OffsetEstimate& estimate = estimates[row_of[row]];
        if (!estimate.has_evidence())
            estimate =
                PooledFit(maps, neighbours[row]).borrow(static_cast<Index>(row), donors[row], estimates);
    };
    device.for_each(rows, borrow, 512);
}

}  // namespace shoal::changes
