// A *sketch* is a low-precision copy of vectors, with bounds under which a filter on it loses no neighbour.
//
// A vector x becomes h by being normalised (under cosine), centred, scaled, cut to its first dimensions,
// clamped and rounded. Cutting and clamping only bring vectors closer, and the error e that rounding adds to
// each vector is measured. So two rows within a scaled distance r have
//     |h - h'| <= r + e + e'.
// This is rearranged into a *score* that is never negative for such a pair. All terms that depend on one
// vector alone go into its *bias*, so that what remains is a matrix product or as simple as one:
//     products:    bias + bias' + h . h'
//     squares:     bias + bias' - |h - h'|^2
//     absolutes:   bias + bias' - |h - h'|, in the L1 norm
// Products are by far the fastest, but their rounding hides distances below a small share of |h|.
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

enum class Scoring : std::uint8_t { products, squares, absolutes };

// An outer bound passes all pairs within a limit. An inner one passes none beyond it.
enum class Bound : std::int8_t { inner = -1, outer = 1 };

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
    Scoring scoring = filter_norm(metric) == Norm::l1 ? Scoring::absolutes : Scoring::products;

    static constexpr double largest_element = 6e4;

    // Returns the factor that normalises the row.
    SHOAL_HD double unit(Index row) const {
        return is_angular(metric) ? 1 / std::sqrt(squared_lengths[row]) : 1;
    }

    // Returns an element before rounding, clamped to the range of float16.
    SHOAL_HD double element(Index row, double unit, std::size_t d) const {
        const double x = (points.at(row, d) * unit - centre[d]) * scale;
        return std::min(std::max(x, -largest_element), double{largest_element});
    }

    // Converts a reduced distance to a scaled radius in the filter's norm. The margins cover the rounding and
    // the underflow of the exact distance.
    SHOAL_HD double scaled_radius(double limit, Bound bound = Bound::outer) const {
        const double sign = static_cast<int>(bound);
        const auto scaled = [&](double radius) { return radius * scale * (1 + sign * 1e-9); };
        switch (metric) {
            case Metric::euclidean:
                return scaled(std::sqrt(limit) + sign * 1e-150);
            case Metric::manhattan:
                return scaled(limit);
            case Metric::cosine:
                return scaled(std::sqrt(std::max(2 * limit + sign * 1e-10, 0.0)));
        }
        __builtin_unreachable();
    }

    // Returns the outer radius as a float that is no smaller. It is capped far above any distance between
    // vectors that have been clamped.
    SHOAL_HD float reach(double limit) const {
        return static_cast<float>(std::min(scaled_radius(limit), 1e20) * (1 + 1e-6) + 1e-20);
    }

    // This is twice the share of a score's terms that float additions can lose, even if they truncate as
    // those of tensor cores do.
    SHOAL_HD double loss() const { return static_cast<double>(points.dimensions + 16) * 0x1p-22; }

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
    return {std::sqrt(length), std::sqrt(error) + 1e-12 * std::sqrt(length)};
}

struct Biases {
    // Each of these outweighs any sum of elements. Padding has the bias `never`, which also outweighs
    // `always`.
    static constexpr float always = 1e30F;
    static constexpr float never = -1e36F;

    // Returns the bias under which a row passes the columns within the reduced distance `limit`.
    SHOAL_HD static float of_row(const Sketch& sketch, Rounded h, double limit, Bound bound = Bound::outer) {
        const double sign = static_cast<int>(bound);
        const double radius = std::max(sketch.scaled_radius(limit, bound) + sign * h.error, 0.0);
        return of(sketch, h, radius, sketch.scoring == Scoring::absolutes ? 1 : (1 + sign * split) * radius,
                  bound);
    }

    SHOAL_HD static float of_column(const Sketch& sketch, Rounded h, Bound bound = Bound::outer) {
        const double stretch = sketch.scoring == Scoring::absolutes ? 1 : (1 + 1 / split) * h.error;
        return of(sketch, h, h.error, static_cast<int>(bound) * stretch, bound);
    }

private:
    // With s for this number, the row's terms are separated from the column's by
    //     (a + b)^2 <= (1 + s) a^2 + (1 + 1 / s) b^2   and   (a - b)^2 >= (1 - s) a^2 - (1 + 1 / s) b^2.
    static constexpr double split = 1.0 / 1024;

    // The vector's part of the limit on |h - h'|, or on its square, is radius * factor.
    SHOAL_HD static float of(const Sketch& sketch, Rounded h, double radius, double factor, Bound bound) {
        const bool is_inner = bound == Bound::inner;
        if (radius > 1e12) return is_inner ? float{never} : float{always};
        // A vector that may have been clamped can be anywhere beyond h.
        if (is_inner && h.length > Sketch::largest_element / 2) return never;
        const bool is_product = sketch.scoring == Scoring::products;
        const double part = radius * factor;
        const double square = is_product ? h.length * h.length : 0;
        const double margin = (std::abs(part) + square) * sketch.loss() + 1e-20;
        return static_cast<float>((part - square) / (is_product ? 2 : 1) + (is_inner ? -margin : margin));
    }
};

}  // namespace shoal::spatial
