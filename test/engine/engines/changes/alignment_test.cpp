#include <gtest/gtest.h>

#include "engine/engines/changes/scenes.hpp"

namespace shoal::changes::test {
namespace {

template <class OffsetAt>
void expect_aligned(int side, double max_shift, OffsetAt offset_at) {
    std::mt19937 random(3);
    const Boxes a = town(random, side);
    const Changes changes = changes_of(shapes_of(a), shapes_of(surveyed(random, a, offset_at)), max_shift);
    const auto is_right = [&](const Found& group) {
        const Index row = group.members.front();
        return group.change == Change::same && group.members.back() == a.size() + row &&
               length(group.offset - offset_at(Point{a[row].low[0], a[row].low[1]})) < 0.5;
    };
    EXPECT_GE(100 * std::ranges::count_if(changes.groups, is_right), 99 * std::ssize(a));
    EXPECT_FALSE(changes.lacks_evidence);
}

TEST(Alignment, RemovesAnOffsetOfMoreThanAHouse) {
    expect_aligned(10, 15, [](Point /*place*/) { return Point{9, -4}; });
}

TEST(Alignment, FollowsAnOffsetThatTurns) {
    expect_aligned(10, 15, [](Point p) {
        const double angle = p.x / 400 - p.y / 500;
        return 10 * Point{std::cos(angle), std::sin(angle)};
    });
}

TEST(Alignment, FindsAnOffsetThatPassesHundredsOfHouses) {
    expect_aligned(30, 300, [](Point /*place*/) { return Point{210, 90}; });
}

TEST(Alignment, IsNotMisledByAMinorityThatMovedOtherwise) {
    std::mt19937 random(8);
    const Boxes a = town(random, 6);
    Boxes b = surveyed(random, a, [](Point /*place*/) { return Point{-5, 3}; });
    for (std::size_t i = 0; i < b.size(); i += 5) b[i] = moved(b[i], {0, 2.5});
    const Changes changes = changes_of(shapes_of(a), shapes_of(b), 10);
    EXPECT_EQ(changes.count(Change::moved), a.size() / 5);
    EXPECT_EQ(changes.count(Change::same), a.size() - a.size() / 5);
    for (const Found& group : changes.groups) EXPECT_LT(length(group.offset - Point{-5, 3}), 0.3);
}

TEST(Alignment, WorksIfALayerWasLoadedTwice) {
    std::mt19937 random(9);
    const Boxes once = town(random, 4);
    Boxes twice = once;
    twice.insert(twice.end(), once.begin(), once.end());
    const Shapes shifted = shapes_of(surveyed(random, once, [](Point /*place*/) { return Point{8, 2}; }));
    EXPECT_EQ(changes_of(shapes_of(twice), shifted, 10).count(Change::same), once.size());
    EXPECT_EQ(changes_of(shifted, shapes_of(twice), 10).count(Change::same), once.size());
}

TEST(Alignment, NeverExceedsMaxShift) {
    std::mt19937 random(4);
    const Boxes a = town(random, 4);
    const Boxes b = surveyed(random, a, [](Point /*place*/) { return Point{0, 2.4}; });
    for (const Found& group : changes_of(shapes_of(a), shapes_of(b), 2).groups)
        EXPECT_LE(length(group.offset), 2 + 1e-12);
}

TEST(Alignment, SurvivesTheLeastMaxShift) {
    std::mt19937 random(16);
    const Shapes houses = shapes_of(random_boxes(random, 2, 50));
    EXPECT_EQ(changes_of(houses, houses, std::numeric_limits<double>::denorm_min()).count(Change::same), 2U);
}

TEST(Alignment, InventsNoOffsetBetweenUnrelatedLayers) {
    std::mt19937 random(5);
    const Changes changes =
        changes_of(shapes_of(random_boxes(random, 2000, 150)), shapes_of(random_boxes(random, 2000, 150)), 5);
    const auto has_offset = [](const Found& group) { return length(group.offset) > 0; };
    EXPECT_LE(std::ranges::count_if(changes.groups, has_offset), 20);
    EXPECT_TRUE(changes.lacks_evidence);
}

TEST(Alignment, DoesNotSpreadAChanceLikenessOverUnrelatedLayers) {
    std::mt19937 random(15);
    Boxes a = random_boxes(random, 500, 75);
    Boxes b = random_boxes(random, 500, 75);
    // Two rows of garages happen to be alike.
    for (int i = 0; i < 30; ++i) {
        a.push_back(moved({{0, 0}, {0.5, 6 + 0.1 * i}}, {0.6 * i, -15}));
        b.push_back(moved(a.back(), {0, 3}));
    }
    const auto has_offset = [](const Found& group) { return length(group.offset) > 0; };
    EXPECT_LE(std::ranges::count_if(changes_of(shapes_of(a), shapes_of(b), 5).groups, has_offset), 100);
}

TEST(Alignment, SurvivesEdgesThatRoundingRemoves) {
    Shapes a;
    Shapes b;
    for (int i = 0; i < 9; ++i) {
        const double y = 20 * i;
        a.push_back(box(64, y, 74, y + 5 + i));
        b.push_back(
            {{closed({{0, y}, {1e-20, y}, {10, y}, {10, y + 5 + i}, {1e-30, y + 5 + i}, {0, y + 5 + i}})}});
    }
    const Changes changes = changes_of(a, b, 70);
    ASSERT_EQ(changes.count(Change::same), 9U);
    for (const Found& group : changes.groups) EXPECT_NEAR(group.iou, 1, 1e-12);
}

// Returns the polygons turned about the origin, and then moved.
Shapes placed(const Boxes& boxes, double angle, Point offset) {
    Shapes shapes = shapes_of(boxes);
    for (auto& shape : shapes) {
        for (Point& p : shape[0][0])
            p = offset + p.x * Point{std::cos(angle), std::sin(angle)} +
                p.y * Point{-std::sin(angle), std::cos(angle)};
    }
    return shapes;
}

// Whichever layer is moved, and by whatever, the groups must be those of the layers in place.
void expect_aligned_though_unlike(const Boxes& first, const Boxes& second, double max_error) {
    for (const auto& [a, b] : {std::pair(first, second), std::pair(second, first)}) {
        for (const auto& [angle, offset] :
             {std::pair(0.0, Point{8, 6}), {0.6, {-3, 11}}, {2.0, {-2.5, -4}}, {1.0, {0, 0}}}) {
            const Changes expected = changes_of(placed(a, angle, {0, 0}), placed(b, angle, {0, 0}), 0);
            const Changes found = changes_of(placed(a, angle, {0, 0}), placed(b, angle, offset), 15);
            ASSERT_EQ(found.groups.size(), expected.groups.size()) << angle;
            for (std::size_t i = 0; i < found.groups.size(); ++i) {
                EXPECT_EQ(found.groups[i].members, expected.groups[i].members);
                EXPECT_LE(length(found.groups[i].offset - offset), length(offset) > 0 ? max_error : 0)
                    << angle;
            }
        }
    }
}

TEST(Alignment, FindsTheOffsetBetweenFootprintsAndRoofs) {
    std::mt19937 random(13);
    Boxes footprints;
    Boxes roofs;
    for (int i = 0; i < 81; ++i) {
        const int street = i / 9;
        const Point corner{25 * (i % 9) + uniform(random, 0, 4), 24 * street + uniform(random, 0, 4)};
        footprints.push_back(moved({{0, 0}, {uniform(random, 7, 15), uniform(random, 7, 12)}}, corner));
        roofs.push_back(footprints.back().widened(1));
    }
    expect_aligned_though_unlike(footprints, roofs, 0.4);
}

TEST(Alignment, FindsTheOffsetBetweenHousesAndWholeTerraces) {
    std::mt19937 random(14);
    Boxes houses;
    Boxes terraces;
    for (int i = 0; i < 36; ++i) {
        const int street = i / 6;
        Point corner{50 * (i % 6) + uniform(random, 0, 6), 30 * street + uniform(random, 0, 6)};
        const double depth = uniform(random, 8, 13);
        terraces.push_back(Rectangle::empty());
        for (std::size_t left = 3 + random() % 3; left > 0; --left, corner.x = houses.back().high[0]) {
            houses.push_back(moved({{0, 0}, {uniform(random, 5, 8), depth}}, corner));
            terraces.back().include(houses.back());
        }
    }
    expect_aligned_though_unlike(houses, terraces, 0.8);
}

TEST(Alignment, TakesTheShortestOffsetInAGridOfEqualHouses) {
    for (const double overhang : {0.0, 1.0}) {
        Boxes a;
        Boxes b;
        for (int i = 0; i < 400; ++i) {
            const int street = i / 20;
            a.push_back(moved({{0, 0}, {10, 10}}, {20.0 * (i % 20), 20.0 * street}));
            b.push_back(moved(a.back().widened(overhang), {3, 2}));
        }
        for (const double max_shift : {15, 25, 45, 200}) {
            const Changes changes = changes_of(shapes_of(a), shapes_of(b), max_shift);
            const auto is_right = [](const Found& group) { return length(group.offset - Point{3, 2}) < 0.5; };
            EXPECT_EQ(std::ranges::count_if(changes.groups, is_right), 400) << overhang << ", " << max_shift;
        }
    }
}

}  // namespace
}  // namespace shoal::changes::test
