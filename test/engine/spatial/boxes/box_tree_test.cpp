#include <gtest/gtest.h>

#include <random>

#include "engine/core/probes.hpp"
#include "engine/devices.hpp"

namespace shoal::test {
namespace {

Vector<geometry::Box<2>> scattered_boxes(std::size_t n) {
    std::mt19937 random(n);
    const auto up_to = [&](double most) {
        return std::floor(std::uniform_real_distribution(0.0, most)(random));
    };
    const double side = 4 * std::sqrt(static_cast<double>(n));
    Vector<geometry::Box<2>> boxes(n);
    for (geometry::Box<2>& box : boxes) {
        box.low = {up_to(side), up_to(side)};
        box.high = {box.low[0] + up_to(5), box.low[1] + up_to(5)};
    }
    return boxes;
}

TEST(BoxTree, FindsWhatAScanFinds) {
    for (const std::size_t n : {0, 1, 2, 4, 5, 16, 17, 63, 1025}) {
        auto boxes = scattered_boxes(n);
        if (n > 4) boxes[3] = geometry::Box<2>::empty();
        const auto searches = on_device([&](auto& device) { return self_join(device, boxes); });
        for (std::size_t i = 0; i < n; ++i) {
            Search expected{};
            for (std::size_t j = 0; j < n; ++j) {
                expected.hits += boxes[i].meets(boxes[j]) ? 1 : 0;
                expected.index_sum += boxes[i].meets(boxes[j]) ? j : 0;
            }
            ASSERT_EQ(searches[i].hits, expected.hits) << n;
            ASSERT_EQ(searches[i].index_sum, expected.index_sum) << n;
        }
    }
}

TEST(BoxTree, AFarOutlierDoesNotSpoilIt) {
    auto boxes = scattered_boxes(20'000);
    boxes[0] = {{-1e300, 1e300}, {-1e300, 1e300}};
    std::uint64_t tested = 0;
    for (const Search& search : on_device([&](auto& device) { return self_join(device, boxes); })) {
        tested += search.nodes_tested;
    }
    EXPECT_LT(tested / boxes.size(), 80);
}

TEST(BoxTree, HilbertCurveStepsBetweenAdjacentCells) {
    constexpr std::uint32_t side = 8;
    std::vector<std::array<std::uint32_t, 3>> cells(side * side * side);
    for (std::uint32_t i = 0; i < cells.size(); ++i) {
        const std::array cell{i % side, i / side % side, i / side / side};
        cells.at(spatial::hilbert_key(cell, 3)) = cell;
    }
    for (std::size_t i = 1; i < cells.size(); ++i) {
        int steps = 0;
        for (int d = 0; d < 3; ++d) steps += std::abs(static_cast<int>(cells[i][d] - cells[i - 1][d]));
        ASSERT_EQ(steps, 1) << i;
    }
}

}  // namespace
}  // namespace shoal::test
