// A *sketch* is a low-precision copy of vectors, with bounds under which a filter on it loses no neighbour.
//
// A vector x becomes h by being normalised (under cosine), centred, scaled, cut to its first dimensions,
// clamped and rounded. Cutting and clamping only bring vectors closer, and the error e that rounding adds to
// each vector is measured. So two rows within a scaled distance r have
//     |h - h'| <= r + e + e'.
// This is rearranged into a *score* that is never negative for such a pair. All terms that depend on one
// vector alone go into its *bias*, so that what remains is a matrix product or as simple as one:
//     L2 norm:   bias + bias' + h . h'
//     L1 norm:   bias + bias' - |h - h'|
#pragma once

#include "core/memory.hpp"
#include "core/portable.hpp"
#include "spatial/points/coordinates.hpp"

namespace shoal::spatial {

// This says where vectors are centred and how they are scaled. Both come from medians, which no outlier can
// move. Two sketches can be compared only if they have the same Scaling.
struct Scaling {
    Vector<double> centre;
    double scale = 1;
};

Scaling scaling_of(const Points& points);

// A view of the vectors that are not isolated. They are numbered by *slot*, and slot s holds row rows[s].
struct Sketch {
    Coordinates points;
    Metric metric;
    const Index* rows;
    Index slots;
    const double* squared_lengths;  // This is indexed by row.
    const double* centre;
    double scale;
    std::size_t filtered_dimensions;  // The filter sees only this many of the first dimensions.

    // Returns the factor that normalises the row.
    SHOAL_HD double unit(Index row) const {
        return is_angular(metric) ? 1 / std::sqrt(squared_lengths[row]) : 1;
    }

    // Returns an element before rounding, clamped to the range of float16.
    SHOAL_HD double element(Index row, double unit, std::size_t d) const {
        return std::min(std::max((points.at(row, d) * unit - centre[d]) * scale, -6e4), 6e4);
    }

    // Returns a scaled radius in the filter's norm that holds every vector within the reduced distance
    // `limit`. The margins cover the rounding and the underflow of the exact distance.
    SHOAL_HD double scaled_radius(double limit) const {
        const auto scaled = [&](double radius) { return radius * scale * (1 + 1e-9); };
        switch (metric) {
            case Metric::euclidean:
                return scaled(std::sqrt(limit) + 1e-150);
            case Metric::manhattan:
                return scaled(limit);
            case Metric::cosine:
                return scaled(std::sqrt(2 * limit + 1e-10));
        }
        __builtin_unreachable();
    }

    // Returns that radius as a float that is no smaller. It is capped far above any distance between vectors
    // that have been clamped.
    SHOAL_HD float reach(double limit) const {
        return static_cast<float>(std::min(scaled_radius(limit), 1e20) * (1 + 1e-6) + 1e-20);
    }

    SHOAL_HD RowOf row_of(Index slot) const { return {points, rows[slot], squared_lengths}; }

    // Returns the exact reduced distance to a slot of another sketch, or of this one.
    SHOAL_HD double distance(Index slot, const Sketch& others, Index other) const {
        count_work();
        return reduced_distance(metric, row_of(slot), others.row_of(other));
    }
};

// These are the length of h and its error e, both in the filter's norm.
struct Rounded {
    double length;
    double error;
};

// round(x) returns an element as the filter holds it.
template <class Round>
SHOAL_HD Rounded measure_rounding(const Sketch& sketch, Index row, Round round) {
    const double unit = sketch.unit(row);

    const bool is_l1 = filter_norm(sketch.metric) == Norm::l1;
    double length = 0;
    double error = 0;
    for (std::size_t d = 0; d < sketch.filtered_dimensions; ++d) {
        const double x = sketch.element(row, unit, d);
        const double h = round(x);
        length += is_l1 ? std::abs(h) : h * h;
        error += is_l1 ? std::abs(x - h) : (x - h) * (x - h);
    }
    if (is_l1) return {length, error + 1e-12 * length};
    return {std::sqrt(length), std::sqrt(error)};
}

struct Biases {
    // Each of these outweighs any sum of elements. Padding has the bias `never`, which also outweighs
    // `always`.
    static constexpr float always = 1e30F;
    static constexpr float never = -1e36F;

    // Returns the bias under which a row passes every column within the reduced distance `limit`.
    SHOAL_HD static float of_row(const Sketch& sketch, Rounded h, double limit) {
        return of(sketch, h, sketch.scaled_radius(limit) + h.error, 1 + split);
    }

    SHOAL_HD static float of_column(const Sketch& sketch, Rounded h) {
        return of(sketch, h, h.error, 1 + 1 / split);
    }

private:
    // The bound (a + b)^2 <= (1 + split) a^2 + (1 + 1 / split) b^2 separates the row's terms from the
    // column's.
    static constexpr double split = 1.0 / 256;

    SHOAL_HD static float of(const Sketch& sketch, Rounded h, double radius, double stretch) {
        if (radius > 1e12) return always;
        // This is twice the most that float additions can lose, even if they truncate as those of tensor
        // cores do.
        const double loss = static_cast<double>(sketch.points.dimensions + 16) * 0x1p-22;
        constexpr double above_zero = 1e-20;
        if (filter_norm(sketch.metric) == Norm::l1)
            return static_cast<float>(radius * (1 + loss) + above_zero);
        return static_cast<float>(stretch * radius * radius * (0.5 + loss) -
                                  h.length * h.length * (0.5 - loss) + above_zero);
    }
};

}  // namespace shoal::spatial
