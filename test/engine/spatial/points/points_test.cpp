#include <gtest/gtest.h>

#include "engine/spatial/random_points.hpp"

namespace shoal::test {
namespace {

TEST(Points, TheReducedLimitIsTheLastWithinEps) {
    Random random(4);
    for (int i = 0; i < 20000; ++i) {
        const double eps =
            i == 0 ? -0.0 : std::bit_cast<double>(random() % std::bit_cast<std::uint64_t>(infinity));
        const double limit = Points().reduced_limit(eps);
        ASSERT_LE(std::sqrt(limit), eps);
        ASSERT_GT(std::sqrt(std::nextafter(limit, infinity)), eps);
    }
    EXPECT_EQ(Points().reduced_limit(infinity), infinity);
    for (const double eps : {0.0, 5e-324, 0.7, 1.0, 1e300, infinity}) {
        EXPECT_EQ(Points{.metric = Metric::manhattan}.reduced_limit(eps), eps);
    }
}

}  // namespace
}  // namespace shoal::test
