#include "spatial/points/points.hpp"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cmath>

#include "core/algorithms.hpp"

namespace shoal::spatial {

double Points::true_distance(double reduced) const {
    switch (metric) {
        case Metric::euclidean:
            return std::sqrt(reduced);
        case Metric::manhattan:
        case Metric::cosine:
            return reduced;
    }
    __builtin_unreachable();
}

double Points::reduced_limit(double radius) const {
    assert(radius >= 0);
    // Doubles that are not negative have the order of their bits, so a binary search of the bits finds it.
    const auto is_within = [&](std::uint64_t bits) {
        return true_distance(std::bit_cast<double>(bits)) <= radius;
    };
    std::uint64_t begin = 1;
    std::uint64_t end = std::bit_cast<std::uint64_t>(infinity) + 1;
    // The limit is mostly the radius or its square. Trying these first keeps a tiny job cheap.
    for (const double guess : {radius * radius, std::abs(radius)}) {
        constexpr std::uint64_t most_steps_off = 4;
        const auto bits = std::bit_cast<std::uint64_t>(guess);
        const std::uint64_t below = std::max(bits, most_steps_off) - most_steps_off;
        const std::uint64_t above = bits + most_steps_off;
        if (above < end && is_within(below) && !is_within(above)) {
            begin = below + 1;
            end = above;
            break;
        }
    }
    return std::bit_cast<double>(partition_point(begin, end, is_within) - 1);
}

void moderate_length(std::span<double> vector) {
    double largest = 0;
    for (const double x : vector) largest = std::max(largest, std::abs(x));
    if (largest == 0 || largest == infinity || (largest > 1e-65 && largest < 1e65)) return;
    for (double& x : vector) x = std::scalbn(x, -std::ilogb(largest));
}

Vector<double> earth_centred(Cpu& cpu, const Points& points) {
    if (!points.spheroid) return {};
    assert(points.dimensions == 2 && points.metric == Metric::euclidean && points.floats.empty());
    cpu.job().enter("placing points on the spheroid");
    Vector<double> places(3 * points.rows());
    cpu.for_each(points.rows(), [&](std::size_t i) {
        const auto place = points.spheroid->earth_centred(points.doubles[2 * i], points.doubles[2 * i + 1]);
        std::ranges::copy(place, &places[3 * i]);
    });
    return places;
}

}  // namespace shoal::spatial
