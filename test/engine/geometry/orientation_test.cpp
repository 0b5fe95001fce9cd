#include "geometry/orientation.hpp"

#include <gtest/gtest.h>

#include <random>

namespace shoal::geometry {
namespace {

TEST(Orientation, HasTheSignOfIntegerArithmetic) {
    std::mt19937_64 random(1);
    const auto draw = [&](int bits) { return static_cast<std::int64_t>(random() >> (64 - bits)); };
    for (int i = 0; i < 20000; ++i) {
        const std::array step{draw(20), draw(20)};
        const std::array from{draw(50), draw(50)};
        const std::int64_t far = draw(30);
        const std::int64_t near = draw(30);
        const std::array off{draw(1), draw(1)};
        const auto at = [&](std::int64_t steps, std::int64_t dx, std::int64_t dy) {
            return Point{static_cast<double>(from[0] + steps * step[0] + dx),
                         static_cast<double>(from[1] + steps * step[1] + dy)};
        };
        const auto expected = static_cast<double>(far * (step[0] * off[1] - step[1] * off[0]));
        ASSERT_NEAR(orientation(at(0, 0, 0), at(far, 0, 0), at(near, off[0], off[1])), expected,
                    1e-11 * std::abs(expected));
    }
}

TEST(Orientation, HoldsWhereDifferencesOfCoordinatesAreRounded) {
    std::mt19937_64 random(2);
    const auto draw = [&](int bits) { return static_cast<double>(random() >> (64 - bits)); };
    for (int i = 0; i < 20000; ++i) {
        // The line is long and passes through the origin. The point is very close to both.
        const Point step{draw(20), draw(20)};
        const Point off{draw(1), draw(1)};
        const double back = draw(10);
        const double on = draw(10);
        const double near = draw(30);
        const Point p{(near * step.x + off.x) * 0x1p-80, (near * step.y + off.y) * 0x1p-80};
        const double expected = (back + on) * (step.x * off.y - step.y * off.x) * 0x1p-80;
        ASSERT_NEAR(orientation({-back * step.x, -back * step.y}, {on * step.x, on * step.y}, p), expected,
                    1e-11 * std::abs(expected));
    }
}

}  // namespace
}  // namespace shoal::geometry
