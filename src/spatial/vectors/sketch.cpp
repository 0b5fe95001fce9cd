#include "spatial/vectors/sketch.hpp"

#include <algorithm>
#include <vector>

namespace shoal::spatial {
namespace {

constexpr std::size_t sample_rows = 63;
// A typical element is scaled to this. float16 then has room for elements 4,000 times as large, and keeps its
// full precision for elements 250,000 times as small.
constexpr double typical_element = 16;

double median(std::vector<double>& values) {
    const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
    std::ranges::nth_element(values, middle);
    return *middle;
}

}  // namespace

Scaling scaling_of(const Points& points) {
    const auto all = Coordinates::of(points, points.doubles.data(), points.floats.data());
    struct Sampled {
        std::size_t row;
        double unit;
    };
    std::vector<Sampled> sample;
    for (std::size_t row = 0; row < all.rows; row += divide_up(all.rows, sample_rows)) {
        const double square = is_angular(points.metric) ? all.squared_length(row) : 1;
        if (all.is_finite(row) && square > 0) sample.push_back({row, 1 / std::sqrt(square)});
    }
    Scaling scaling{Vector<double>(all.dimensions, 0)};
    if (sample.empty()) return scaling;

    std::vector<double> values(sample.size());
    std::vector<double> spreads(sample.size());
    for (std::size_t d = 0; d < all.dimensions; ++d) {
        const auto element = [&](std::size_t i) { return all.at(sample[i].row, d) * sample[i].unit; };
        for (std::size_t i = 0; i < sample.size(); ++i) values[i] = element(i);
        scaling.centre[d] = median(values);
        for (std::size_t i = 0; i < sample.size(); ++i) {
            spreads[i] = std::max(spreads[i], std::abs(element(i) - scaling.centre[d]));
        }
    }
    std::erase(spreads, 0);
    if (!spreads.empty()) scaling.scale = std::clamp(typical_element / median(spreads), 1e-150, 1e150);
    return scaling;
}

}  // namespace shoal::spatial
