#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "engine/engines/cocluster/run.hpp"

namespace shoal::cocluster::test {
namespace {

// Each node takes the lowest label among its neighbours until none changes.
std::vector<Index> lowest_reachable(std::size_t nodes, const std::vector<std::pair<Index, Index>>& edges) {
    std::vector<Index> labels(nodes);
    std::iota(labels.begin(), labels.end(), 0);
    for (bool changed = true; std::exchange(changed, false);) {
        for (const auto& [from, to] : edges) {
            changed |= labels[from] != labels[to];
            labels[from] = labels[to] = std::min(labels[from], labels[to]);
        }
    }
    return labels;
}

std::vector<Group> groups_by_strips(const Shapes& a, const Shapes& b, double min_overlap) {
    std::vector<double> own;
    for (const Shapes* side : {&a, &b}) {
        for (const Shape& shape : *side) own.push_back(area_by_strips(shape, shape));
    }
    Areas shared;
    std::vector<std::pair<Index, Index>> links;
    for (Index i = 0; i < a.size(); ++i) {
        for (auto j = static_cast<Index>(a.size()); j < own.size(); ++j) {
            const double area = shared[{i, j}] = area_by_strips(a[i], b[j - a.size()]);
            const double share = area / std::min(own[i], own[j]);
            if (share > 1e-9 && share >= min_overlap - 1e-9) links.emplace_back(i, j);
        }
    }
    const std::vector<Index> labels = lowest_reachable(own.size(), links);
    std::map<Index, Group> by_label;
    for (Index row = 0; row < own.size(); ++row) {
        Group& group = by_label[labels[row]];
        group.members.push_back(row);
        (row < a.size() ? group.a_area : group.b_area) += own[row];
    }
    for (const auto& [pair, area] : shared) {
        if (labels[pair.first] == labels[pair.second]) by_label[labels[pair.first]].shared_area += area;
    }
    std::vector<Group> groups;
    for (auto& [label, group] : by_label) {
        group.shared_area = std::min({group.shared_area, group.a_area, group.b_area});
        groups.push_back(group);
    }
    return groups;
}

TEST(Clusters, AreThoseOfBruteForce) {
    std::mt19937 random(1);
    Shapes a = scattered_stars(random, 70, 20, 12);
    const Shapes b = scattered_stars(random, 80, 20, 12);
    a[5].clear();
    for (const double min_overlap : {0.0, 0.1, 0.3, 1.0}) {
        const auto found = groups_of(a, b, min_overlap);
        const auto expected = groups_by_strips(a, b, min_overlap);
        ASSERT_EQ(found.size(), expected.size());
        for (std::size_t i = 0; i < found.size(); ++i) {
            EXPECT_EQ(found[i].members, expected[i].members);
            EXPECT_NEAR(found[i].a_area, expected[i].a_area, 1e-10);
            EXPECT_NEAR(found[i].b_area, expected[i].b_area, 1e-10);
            EXPECT_NEAR(found[i].shared_area, expected[i].shared_area, 1e-10);
        }
    }
}

TEST(Clusters, OfEmptyLayers) {
    EXPECT_TRUE(groups_of({}, {}, 0.3).empty());
    EXPECT_EQ(groups_of({box(0, 0, 1, 2)}, {}, 0.3), (std::vector<Group>{{{0}, 2, 0, 0}}));
    EXPECT_EQ(groups_of({Shape{}}, {box(0, 0, 1, 2)}, 0.3),
              (std::vector<Group>{{{0}, 0, 0, 0}, {{1}, 0, 2, 0}}));
}

TEST(Clusters, HoldALongChainTogether) {
    Shapes a;
    Shapes b;
    for (int i = 0; i < 5000; ++i) {
        const double x = 2 * (i * 77 % 5000);
        a.push_back(box(x, 0, x + 2, 1));
        b.push_back(box(2 * i + 1, 0, 2 * i + 3, 1));
    }
    const auto groups = groups_of(a, b, 0.3);
    ASSERT_EQ(groups.size(), 1U);
    EXPECT_EQ(groups[0].shared_area, 9999);
}

TEST(Pairs, OfPolygonsThatMeetVeryManyAreEachFoundOnce) {
    Shapes cells;
    for (int i = 0; i < 1600; ++i) cells.push_back(box(i % 40, i / 40 % 40, i % 40 + 1, i / 40 % 40 + 1));
    Shapes seas(cells.size() + 1);
    const std::array<Index, 4> columns{6, 7, 23, 40};
    Areas expected;
    for (const Index width : columns) {
        seas[width] = box(0, 0, width, 40);
        for (Index i = 0; i < cells.size(); ++i) {
            if (i % 40 < width) expected[{width, i}] = 1;
        }
    }
    const Layer a = layer_of(seas);
    const Layer b = layer_of(cells);
    for (const std::size_t batch_size : {700, 1 << 20}) {
        const MatchRequest request{a, b, 0, false, Tuning{1 << 30, batch_size, 2, 1}};
        EXPECT_EQ(on_device([&](auto& device) { return areas_on(device, request); }), expected);
    }
}

TEST(Clusters, AreTheSameToTheBitHoweverTheWorkIsCut) {
    std::mt19937 random(2);
    const Layer a = layer_of(scattered_stars(random, 60, 16, 200));
    const Layer b = layer_of(scattered_stars(random, 50, 16, 40));
    MatchRequest request{a, b, 0.2};
    const auto both = [&](auto& device) {
        return std::pair(groups_on(device, request), areas_on(device, request));
    };
    const auto expected = on_cpu(1, both);
    EXPECT_EQ(on_device(both), expected);
    // Each batch is a dozen launches, which are slow under a sanitizer.
    const std::size_t batch_size = shoal::test::gpu_is_under_test() ? 400 : 37;
    for (const Tuning& tuning : {Tuning{1 << 30, 1 << 20, 2, 1}, Tuning{1 << 30, batch_size, 0, 4},
                                 Tuning{1 << 17, batch_size, 8, 16}}) {
        request.tuning = tuning;
        EXPECT_EQ(on_device(both), expected);
    }
}

TEST(Clusters, OfLayersLargerThanTheGpusMemory) {
    SKIP_WITHOUT_GPU();
    std::mt19937 random(3);
    const Layer a = layer_of(scattered_stars(random, 1500, 100, 40));
    const Layer b = layer_of(scattered_stars(random, 150, 100, 40));
    constexpr std::size_t limit = 1 << 20;
    ASSERT_GT(a.points.size() * sizeof(Point), limit);
    const auto run = [&](auto& device) { return groups_on(device, {a, b, 0.3}); };
    EXPECT_EQ(on_device(run, limit), on_cpu(1, run));
}

TEST(Clusters, ReachAcrossSlicesThatBarelyOverlap) {
    Shapes a;
    Shapes b;
    for (int i = 0; i < 90; ++i) {
        a.push_back(box(2 * i, 0, 2 * i + 2, 1));
        b.push_back(box(2 * i + 1, 0, 2 * i + 3, 1));
    }
    const Layer a_layer = layer_of(a);
    const Layer b_layer = layer_of(b);
    for (const bool assume_valid : {false, true}) {
        const MatchRequest request{a_layer, b_layer, 0.3, assume_valid, Tuning{1 << 14, 1000, 2, 1}};
        const auto groups = on_device([&](auto& device) { return groups_on(device, request); });
        ASSERT_EQ(groups.size(), 1U);
        EXPECT_EQ(groups[0].shared_area, 179);
    }
}

TEST(Clusters, TakeNoMemoryForEachPair) {
    const Layer stack = layer_of(Shapes(300, box(0, 0, 1, 1)));
    const MatchRequest request{stack, stack, 0.3, false, Tuning{1 << 30, 3000, 2, 1}};
    Budget& budget = shoal::test::gpu_is_under_test() ? gpu_budget() : host_budget();
    budget.reset_peak();
    const std::size_t held = budget.used();
    const auto groups = on_device([&](auto& device) { return groups_on(device, request); });
    ASSERT_EQ(groups.size(), 1U);
    EXPECT_EQ(groups[0].shared_area, 300);
    EXPECT_LT(budget.peak() - held, sizeof(double) * 300 * 300);
}

// Draws both ends of each link from two id sets, or from one.
void check_components(std::size_t id_sets) {
    std::mt19937 random(4);
    ComponentsRequest request{1500, std::vector<Endpoints>(id_sets)};
    std::vector<std::pair<Index, Index>> edges;
    std::vector<bool> has_end(request.links);
    std::map<std::pair<std::size_t, std::uint64_t>, Index> first_link;
    for (std::size_t end = 0; end < 2; ++end) {
        const std::size_t set = end % id_sets;
        for (Index link = 0; link < request.links; ++link) {
            if (random() % 8 == 0) continue;
            const std::uint64_t id = random() % (2400 / id_sets) * 0x9E3779B97F4A7C15;
            request.id_sets[set].ids.push_back(id);
            request.id_sets[set].links.push_back(link);
            edges.emplace_back(link, first_link.emplace(std::pair(set, id), link).first->second);
            has_end[link] = true;
        }
    }
    std::map<Index, Index> numbers;
    Vector<Index> expected;
    for (const Index label : lowest_reachable(request.links, edges)) {
        expected.push_back(has_end[label] ? numbers.emplace(label, numbers.size()).first->second : no_index);
    }
    EXPECT_EQ(on_device([&](auto& device) { return solve(device, request).component_of_link; }), expected);
}

TEST(Components, OverTwoIdSetsAreThoseOfBruteForce) {
    check_components(2);
}

TEST(Components, OverOneIdSetAreThoseOfBruteForce) {
    check_components(1);
}

}  // namespace
}  // namespace shoal::cocluster::test
