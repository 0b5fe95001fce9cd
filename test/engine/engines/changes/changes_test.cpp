#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "core/work_count.hpp"
#include "engine/engines/cocluster/run.hpp"
#include "engines/changes/changes.hpp"

namespace shoal::changes::test {
namespace {

using namespace cocluster::test;
using cocluster::Tuning;
using geometry::Rectangle;

constexpr double link_share = 0.1;
using Rows = std::vector<Index>;
using Boxes = std::vector<Rectangle>;

struct Found {
    Rows members;
    Change change;
    double iou;
    Point offset;
    double moved_by;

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
             group.moved_by});
    }
    return changes;
}

Changes changes_of(const Shapes& a, const Shapes& b, double max_shift, double min_iou = 0.1) {
    return on_device([&](auto& device) {
        return changes_on(device, {{layer_of(a), layer_of(b), link_share}, {max_shift, min_iou, 0.8}});
    });
}

double uniform(std::mt19937& random, double low, double high) {
    return low + (high - low) * static_cast<double>(random()) / 0x1p32;
}

Shapes shapes_of(const Boxes& boxes) {
    Shapes shapes;
    for (const Rectangle& r : boxes) shapes.push_back(box(r.low[0], r.low[1], r.high[0], r.high[1]));
    return shapes;
}

Rectangle moved(const Rectangle& r, Point by) {
    return {{r.low[0] + by.x, r.low[1] + by.y}, {r.high[0] + by.x, r.high[1] + by.y}};
}

// Scores groups of boxes straight from the definition.
struct BoxLayers {
    Boxes a;
    Boxes b;
    double min_iou;

    Index rows() const { return static_cast<Index>(a.size() + b.size()); }
    bool is_b(Index row) const { return row >= a.size(); }
    const Rectangle& at(Index row) const { return is_b(row) ? b[row - a.size()] : a[row]; }

    double shared(Index i, Index j) const {
        const auto side = [&](int d) {
            return std::max(std::min(at(i).high[d], at(j).high[d]) - std::max(at(i).low[d], at(j).low[d]),
                            0.0);
        };
        return side(0) * side(1);
    }
    bool are_linked(Index i, Index j) const {
        return is_b(i) != is_b(j) && shared(i, j) >= link_share * std::min(shared(i, i), shared(j, j));
    }

    template <class AreJoined>
    static std::vector<Rows> components(Rows left, AreJoined are_joined) {
        std::vector<Rows> sets;
        while (!left.empty()) {
            Rows set{left.back()};
            left.pop_back();
            for (std::size_t i = 0; i < set.size(); ++i) {
                const auto joined =
                    std::ranges::partition(left, [&](Index j) { return !are_joined(set[i], j); });
                set.insert(set.end(), joined.begin(), joined.end());
                left.erase(joined.begin(), joined.end());
            }
            sets.push_back(set);
        }
        return sets;
    }
    std::vector<Rows> linked_sets(const Rows& rows) const {
        return components(rows, [&](Index i, Index j) { return are_linked(i, j); });
    }

    double iou_of(const Rows& group) const {
        std::array<double, 2> own{};
        double common = 0;
        for (const Index i : group) {
            own[is_b(i) ? 1 : 0] += shared(i, i);
            for (const Index j : group) common += !is_b(i) && is_b(j) ? shared(i, j) : 0;
        }
        common = std::min({common, own[0], own[1]});
        return common / (own[0] + own[1] - common);
    }
    double score(const Rows& group) const {
        return linked_sets(group).size() == 1 ? std::max(iou_of(group) - min_iou, 0.0) : 0;
    }

    // Runs the engine, checks that its groups are allowed, and returns each row's share of its group's score.
    std::vector<double> engine_scores() const {
        std::vector<double> scores(rows(), -1);
        for (const Found& group : changes_of(shapes_of(a), shapes_of(b), 0, min_iou).groups) {
            EXPECT_NEAR(group.iou, iou_of(group.members), 1e-12);
            EXPECT_TRUE(group.members.size() == 1 || score(group.members) > 0);
            for (const Index row : group.members) {
                EXPECT_EQ(scores[row], -1);
                scores[row] = score(group.members) / static_cast<double>(group.members.size());
            }
        }
        EXPECT_EQ(std::ranges::count(scores, -1), 0);
        return scores;
    }
};

Boxes random_boxes(std::mt19937& random, std::size_t count, double extent) {
    Boxes boxes;
    while (boxes.size() < count) {
        const double largest = random() % 4 == 0 ? 5 : 2;
        const Rectangle shape{{0, 0}, {uniform(random, 0.5, largest), uniform(random, 0.5, largest)}};
        boxes.push_back(moved(shape, {uniform(random, 0, extent), uniform(random, 0, extent)}));
    }
    return boxes;
}

// Puts each row from `row` on into every group so far, and into a new one.
double best_partition(const std::vector<double>& scores, Index rows, Index row,
                      std::vector<unsigned>& groups) {
    double best = 0;
    if (row == rows) {
        for (const unsigned group : groups) best += scores[group];
        return best;
    }
    for (std::size_t i = 0; i < groups.size(); ++i) {
        groups[i] ^= 1U << row;
        best = std::max(best, best_partition(scores, rows, row + 1, groups));
        groups[i] ^= 1U << row;
    }
    groups.push_back(1U << row);
    best = std::max(best, best_partition(scores, rows, row + 1, groups));
    groups.pop_back();
    return best;
}

TEST(Changes, SmallSetsReachTheObjectiveOfAnExhaustiveSearch) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 160; ++trial) {
        const Index rows = trial < 4 ? 12 : 2 + trial % 9;
        const Index a_rows = 1 + random() % (rows - 1);
        const BoxLayers layers{random_boxes(random, a_rows, 2), random_boxes(random, rows - a_rows, 2),
                               0.1 * (trial % 5)};
        std::vector<double> scores;
        for (unsigned subset = 0; subset < 1U << rows; ++subset) {
            Rows group;
            for (unsigned left = subset; left != 0; left &= left - 1) group.push_back(lowest_bit(left));
            scores.push_back(layers.score(group));
        }
        std::vector<unsigned> groups;
        const std::vector<double> found = layers.engine_scores();
        EXPECT_NEAR(std::reduce(found.begin(), found.end()), best_partition(scores, rows, 0, groups), 1e-8)
            << "in trial " << trial;
    }
}

TEST(Changes, LargeSetsAreNoWorseThanWholeOrThanJoinedToTheirLargestOverlaps) {
    std::mt19937 random(2);
    std::size_t large_sets = 0;
    for (int trial = 0; trial < 40; ++trial) {
        const BoxLayers layers{random_boxes(random, 5 + random() % 60, 9),
                               random_boxes(random, 5 + random() % 60, 9), 0.15 * (trial % 4)};
        const std::vector<double> found = layers.engine_scores();
        Rows all(layers.rows());
        std::iota(all.begin(), all.end(), 0);
        Rows largest;
        for (const Index i : all) {
            largest.push_back(std::ranges::max(
                all, {}, [&](Index j) { return layers.are_linked(i, j) ? layers.shared(i, j) : 0; }));
        }
        for (const Rows& set : layers.linked_sets(all)) {
            if (set.size() <= 12) continue;
            ++large_sets;
            double score = 1e-7;
            for (const Index row : set) score += found[row];
            double joined = 0;
            const auto are_joined = [&](Index i, Index j) { return largest[i] == j || largest[j] == i; };
            for (const Rows& group : BoxLayers::components(set, are_joined)) joined += layers.score(group);
            EXPECT_GE(score, layers.score(set)) << "in trial " << trial;
            EXPECT_GE(score, joined) << "in trial " << trial;
        }
    }
    EXPECT_GT(large_sets, 30U);
}

TEST(Changes, CrossedStripsStayWhole) {
    Shapes a;
    Shapes b;
    for (int i = 0; i < 8; ++i) {
        a.push_back(box(i, 0, i + 1, 8));
        b.push_back(box(0, i, 8, i + 1));
    }
    const Changes changes = changes_of(a, b, 0);
    ASSERT_EQ(changes.groups.size(), 1U);
    EXPECT_EQ(changes.groups[0].change, Change::regrouped);
    EXPECT_EQ(changes.groups[0].iou, 1);
}

// Rows of ten adjoining houses that are 5 to 7 wide, and 8 to 12 deep.
Boxes town(std::mt19937& random, int side) {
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

TEST(Alignment, InventsNoOffsetBetweenUnrelatedLayers) {
    std::mt19937 random(5);
    const Changes changes =
        changes_of(shapes_of(random_boxes(random, 2000, 150)), shapes_of(random_boxes(random, 2000, 150)), 5);
    const auto has_offset = [](const Found& group) { return length(group.offset) > 0; };
    EXPECT_LE(std::ranges::count_if(changes.groups, has_offset), 20);
    EXPECT_TRUE(changes.lacks_evidence);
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

TEST(Changes, AreTheSameToTheBitHoweverTheWorkIsCut) {
    std::mt19937 random(6);
    const Boxes houses = town(random, 4);
    Boxes later = surveyed(random, houses, [](Point p) { return Point{4, p.x / 200}; });
    for (std::size_t i = 0; i < later.size(); i += 9) later[i] = moved(later[i], {0, 3});
    Shapes a = scattered_stars(random, 30, 16, 200);
    Shapes b = scattered_stars(random, 30, 16, 40);
    std::ranges::copy(shapes_of(houses), std::back_inserter(a));
    std::ranges::copy(shapes_of(later), std::back_inserter(b));
    b.emplace_back();
    const Layer a_layer = layer_of(a);
    const Layer b_layer = layer_of(b);
    ChangesRequest request{{a_layer, b_layer, link_share}, {6, 0.1, 0.8}};
    const auto run = [&](auto& device) { return changes_on(device, request); };
    const Changes expected = on_cpu(1, run);
    for (const Change change : {Change::same, Change::moved, Change::reshaped, Change::unusable})
        EXPECT_GT(expected.count(change), 0U);
    EXPECT_EQ(on_device(run), expected);
    request.tuning = Tuning{1 << 17, 200, 2, 1};
    EXPECT_EQ(on_device(run), expected);
}

TEST(Changes, OfLayersLargerThanTheGpusMemory) {
    SKIP_WITHOUT_GPU();
    std::mt19937 random(7);
    const Boxes houses = town(random, 20);
    const Layer a = layer_of(shapes_of(houses));
    const Layer b =
        layer_of(shapes_of(surveyed(random, houses, [](Point /*place*/) { return Point{3, 1}; })));
    const auto run = [&](auto& device) { return changes_on(device, {{a, b, link_share}, {5, 0.1, 0.8}}); };
    const Changes expected = on_cpu(1, run);
    for (const std::size_t megabytes : {2, 4, 6, 8, 12}) EXPECT_EQ(on_device(run, megabytes << 20), expected);
}

// Returns unit squares in rows of `width`.
Boxes squares(int count, int width, Point corner) {
    Boxes boxes;
    for (int i = 0; i < count; ++i) {
        const int row = i / width;
        boxes.push_back(moved({{0, 0}, {1, 1}}, corner + Point{1.0 * (i % width), 1.0 * row}));
    }
    return boxes;
}

// layers_of(side) returns both layers, with about side * side polygons. Nine times as many may cost up to 14
// times as much.
template <class LayersOf>
void expect_linear_cost(double max_shift, LayersOf layers_of) {
    const auto work_and_bytes = [&](int side) {
        const auto [a_boxes, b_boxes] = layers_of(side);
        const Layer a = layer_of(shapes_of(a_boxes));
        const Layer b = layer_of(shapes_of(b_boxes));
        const std::uint64_t before = counted_work;
        host_budget().reset_peak();
        on_cpu(1, [&](Cpu& cpu) { return changes_on(cpu, {{a, b, link_share}, {max_shift, 0.1, 0.8}}); });
        return std::pair(counted_work - before, host_budget().peak() - host_budget().used());
    };
    const auto [small_work, small_bytes] = work_and_bytes(20);
    const auto [large_work, large_bytes] = work_and_bytes(60);
    EXPECT_LT(large_work, 14 * small_work);
    EXPECT_LT(large_bytes, 14 * small_bytes);
}

std::pair<Boxes, Boxes> staggered_grids(int side) {
    return {squares(side * side, side, {0, 0}), squares(side * side, side, {0.5, 0.4})};
}

TEST(Changes, HaveLinearCostInOneConnectedGrid) {
    expect_linear_cost(0, staggered_grids);
}

TEST(Changes, HaveLinearCostInOneChainOfTies) {
    expect_linear_cost(0, [](int side) {
        const int count = side * side;
        return std::pair(squares(count, count, {0, 0}), squares(count, count, {0.5, 0}));
    });
}

TEST(Changes, HaveLinearCostIfOnePolygonCoversAllOthers) {
    expect_linear_cost(0, [](int side) {
        auto layers = staggered_grids(side);
        layers.first.push_back({{0, 0}, {side + 1.0, side + 1.0}});
        return layers;
    });
}

TEST(Alignment, HasLinearCostIfMaxShiftSpansTheLayer) {
    expect_linear_cost(1e6, staggered_grids);
}

TEST(Alignment, HasLinearCostAmongCopiesOfOnePolygon) {
    expect_linear_cost(5, [](int side) {
        const Rectangle square{{0, 0}, {1, 1}};
        return std::pair(Boxes(side * side, square), Boxes(side * side, moved(square, {20, 0})));
    });
}

}  // namespace
}  // namespace shoal::changes::test
