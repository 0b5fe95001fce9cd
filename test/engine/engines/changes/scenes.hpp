// Makes layers of houses, and runs the engine on them.
#pragma once

#include <algorithm>

#include "engine/engines/cocluster/run.hpp"
#include "engines/changes/changes.hpp"

namespace shoal::changes::test {

using namespace cocluster::test;
using cocluster::Tuning;
using geometry::Rectangle;

inline constexpr double link_share = 0.1;
using Rows = std::vector<Index>;
using Boxes = std::vector<Rectangle>;

struct Found {
    Rows members;
    Change change;
    double iou;
    Point offset;
    double moved_by;
    double outline_distance;

    bool operator==(const Found&) const = default;
};

struct Changes {
    std::vector<Found> groups;
    bool lacks_evidence;

    bool operator==(const Changes&) const = default;
    std::size_t count(Change change) const { return std::ranges::count(groups, change, &Found::change); }
};

template <class Device>
Changes changes_on(Device& device, const ChangesRequest& request) {
    const ChangesResult result = solve(device, request);
    EXPECT_TRUE(result.possibly_invalid.empty());
    Changes changes{{}, result.lacks_evidence};
    for (const ChangeGroup& group : result.groups) {
        changes.groups.push_back(
            {{result.members.begin() + group.a_begin, result.members.begin() + group.end},
             group.change,
             group.iou,
             group.offset,
             group.moved_by,
             group.outline_distance});
    }
    return changes;
}

inline Changes changes_of(const Shapes& a, const Shapes& b, double max_shift, double min_iou = 0.1) {
    return on_device([&](auto& device) {
        return changes_on(device, {{layer_of(a), layer_of(b), link_share}, {max_shift, min_iou, 0.8}});
    });
}

inline double uniform(std::mt19937& random, double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / 0x1p32;
}

inline Shapes shapes_of(const Boxes& boxes) {
    Shapes shapes;
    for (const Rectangle& r : boxes) shapes.push_back(box(r.low[0], r.low[1], r.high[0], r.high[1]));
    return shapes;
}

inline Rectangle moved(const Rectangle& r, Point by) {
    return {{r.low[0] + by.x, r.low[1] + by.y}, {r.high[0] + by.x, r.high[1] + by.y}};
}

inline Boxes random_boxes(std::mt19937& random, std::size_t count, double extent) {
    Boxes boxes;
    while (boxes.size() < count) {
        const double largest = random() % 4 == 0 ? 5 : 2;
        const Rectangle shape{{0, 0}, {uniform(random, 0.5, largest), uniform(random, 0.5, largest)}};
        boxes.push_back(moved(shape, {uniform(random, 0, extent), uniform(random, 0, extent)}));
    }
    return boxes;
}

// Rows of ten adjoining houses that are 5 to 7 wide, and 8 to 12 deep.
inline Boxes town(std::mt19937& random, int side) {
    Boxes houses;
    for (int block = 0; block < side * side; ++block) {
        double x = 90 * (block % side) + uniform(random, 0, 10);
        const int street = block / side;
        const double y = 30 * street + uniform(random, 0, 5);
        for (int i = 0; i < 10; ++i, x = houses.back().high[0])
            houses.push_back({{x, y}, {x + uniform(random, 5, 7), y + uniform(random, 8, 12)}});
    }
    return houses;
}

// Draws the houses again, with errors of up to 0.15 in each wall.
template <class OffsetAt>
Boxes surveyed(std::mt19937& random, Boxes houses, OffsetAt offset_at) {
    for (Rectangle& house : houses) {
        house = moved(house, offset_at(Point{house.low[0], house.low[1]}));
        for (int d = 0; d < 2; ++d) {
            house.low[d] += uniform(random, -0.15, 0.15);
            house.high[d] += uniform(random, -0.15, 0.15);
        }
    }
    return houses;
}

}  // namespace shoal::changes::test
