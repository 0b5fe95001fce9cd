#include <gtest/gtest.h>

#include <algorithm>
#include <numbers>
#include <numeric>

#include "core/portable.hpp"
#include "engine/engines/changes/scenes.hpp"
#include "engines/changes/steps.hpp"
#include "geometry/distance.hpp"

namespace shoal::changes::test {
namespace {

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

TEST(Changes, PairEqualKeysInAStackOfAnySize) {
    std::mt19937 random(10);
    for (const Index flats : {2, 3, 6, 7, 40}) {
        // The stack stands among houses that were surveyed again, so its offset is fitted like theirs.
        const Boxes houses = town(random, 2);
        Boxes a(flats, houses[4]);
        Boxes b(flats + 1, moved(houses[4], {3.1, 1}));
        const Boxes later = surveyed(random, houses, [](Point /*place*/) { return Point{3, 1}; });
        a.insert(a.end(), houses.begin() + 5, houses.end());
        b.insert(b.end(), later.begin() + 5, later.end());
        const Layer a_layer = layer_of(shapes_of(a));
        const Layer b_layer = layer_of(shapes_of(b));
        // The flats of b come in reverse order, and the first is new.
        const auto have_equal_keys = [&](Index a_row, Index b_row) {
            return a_row < flats && b_row == flats - a_row;
        };
        const Changes changes = on_device([&](auto& device) {
            return changes_on(device, {{a_layer, b_layer, link_share}, {5, 0.1, 0.8}, have_equal_keys});
        });
        for (Index flat = 0; flat < flats; ++flat)
            EXPECT_EQ(changes.groups[flat].members, (Rows{flat, static_cast<Index>(a.size()) + flats - flat}))
                << flats;
    }
}

using Ring = std::vector<Point>;

// The radius of the ring varies by `roughness`, and it starts anywhere.
Ring rough_circle(std::mt19937& random, int vertices, double radius, double roughness) {
    Ring ring;
    const double start = uniform(random, 0, 7);
    for (int i = 0; i < vertices; ++i) {
        const double angle = start + 2 * std::numbers::pi * i / vertices;
        ring.push_back((radius + uniform(random, 0, roughness)) * Point{std::cos(angle), std::sin(angle)});
    }
    return closed(ring);
}

double outline_distance_of(const Ring& a, const Ring& b) {
    const Changes changes = on_device([&](auto& device) {
        return changes_on(device, {{layer_of({{{a}}}), layer_of({{{b}}}), link_share}, {0, 0.1, 0.8, 1.0}});
    });
    return changes.groups.at(0).outline_distance;
}

TEST(OutlineDistance, EqualsThatOfAllPairsOfAVertexAndAnEdge) {
    const auto farthest = [](const Ring& vertices, const Ring& edges) {
        double greatest = 0;
        for (const Point p : vertices) {
            double least = infinity;
            for (std::size_t i = 1; i < edges.size(); ++i)
                least =
                    std::min(least, geometry::squared_distance(p, geometry::Segment{edges[i - 1], edges[i]}));
            greatest = std::max(greatest, least);
        }
        return std::sqrt(greatest);
    };
    std::mt19937 random(11);
    for (int trial = 0; trial < 60; ++trial) {
        const Ring a = rough_circle(random, 4 + trial * trial / 8, 10, trial % 4);
        const Ring b = rough_circle(random, 4 + static_cast<int>(random() % 300), 9, trial % 5);
        EXPECT_NEAR(outline_distance_of(a, b), std::max(farthest(a, b), farthest(b, a)), 1e-12) << trial;
    }
}

TEST(OutlineDistance, HasLinearCostBetweenLongOutlines) {
    std::mt19937 random(12);
    const auto work = [&](int vertices) {
        Ring ellipse = rough_circle(random, vertices, 10, 0);
        for (Point& p : ellipse) p.x *= 1.3;
        const Layer a = layer_of({{{rough_circle(random, vertices, 10, 0)}}});
        const Layer b = layer_of({{{ellipse}}});
        const Job job;
        const std::uint64_t before = counted_work;
        EXPECT_NEAR(outline_distance(job, {a, 0}, {b, 0}, {0, 0}), 3, 1e-3);
        return counted_work - before;
    };
    EXPECT_LT(work(50000), 15 * work(5000));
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
    ChangesRequest request{{a_layer, b_layer, link_share}, {6, 0.1, 0.8, std::nullopt, true}};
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
    // The rows that find no offset by votes need more memory, and their share grows with the layer.
    EXPECT_LT(large_bytes, std::max(14 * small_bytes, max_shift > 0 ? alignment_bytes(3600, 3600) : 0));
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
