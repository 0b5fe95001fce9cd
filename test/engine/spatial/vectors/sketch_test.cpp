#include "spatial/vectors/sketch.hpp"

#include <gtest/gtest.h>

#include <random>

namespace shoal::spatial {
namespace {

constexpr std::size_t dimensions = 64;

// Returns what either device's filter is given to round.
std::vector<double> elements_of(const std::vector<double>& values) {
    const Points points{dimensions, Metric::euclidean, values};
    const Scaling scaling = scaling_of(points);
    const auto all = Coordinates::of(points, values.data(), nullptr);
    const Sketch sketch{all,     points.metric,         nullptr,       0,
                        nullptr, scaling.centre.data(), scaling.scale, dimensions};
    std::vector<double> elements(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        elements[i] = sketch.element(static_cast<Index>(i / dimensions), 1, i % dimensions);
    }
    return elements;
}

// The filter then passes the same pairs, so the job takes the same time.
TEST(Sketch, TheFilterSeesNoOffsetOrScale) {
    std::mt19937 random(1);
    std::vector<double> pixels(500 * dimensions);
    for (double& x : pixels) x = static_cast<double>(random() % 17);
    const auto plain = elements_of(pixels);
    for (const auto& [scale, offset] : {std::pair{1.0, 1000.0}, {0x1p20, 0}, {0x1p-30, 0}}) {
        auto moved = pixels;
        for (double& x : moved) x = x * scale + offset;
        EXPECT_EQ(elements_of(moved), plain) << "times " << scale << " plus " << offset;
    }
}

}  // namespace
}  // namespace shoal::spatial
