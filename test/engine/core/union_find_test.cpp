#include <gtest/gtest.h>

#include <numeric>
#include <random>
#include <thread>

#include "engine/core/probes.hpp"
#include "engine/devices.hpp"

namespace shoal::test {
namespace {

Vector<Link> random_links(Index nodes, std::size_t count, unsigned seed) {
    std::mt19937 random(seed);
    Vector<Link> links(count);
    for (Link& link : links)
        link = {static_cast<Index>(random() % nodes), static_cast<Index>(random() % nodes)};
    return links;
}

Vector<Index> lowest_connected(Index nodes, const Vector<Link>& links) {
    Vector<Index> lowest(nodes);
    std::iota(lowest.begin(), lowest.end(), 0);
    for (bool changed = true; std::exchange(changed, false);) {
        for (const auto [a, b] : links) {
            changed |= lowest[a] != lowest[b];
            lowest[a] = lowest[b] = std::min(lowest[a], lowest[b]);
        }
    }
    return lowest;
}

TEST(UnionFind, RootIsTheLowestConnectedNode) {
    constexpr Index nodes = 20'000;
    for (const unsigned count : {0, 5'000, 10'000, 40'000}) {
        const auto links = random_links(nodes, count, count);
        EXPECT_EQ(on_device([&](auto& device) { return roots(device, nodes, links); }),
                  lowest_connected(nodes, links));
    }
}

TEST(UnionFind, SetsAreNumberedByTheirLowestMembers) {
    const Vector<Index> lowest{no_index, 1, 2, 1, no_index, 5, 2};
    EXPECT_EQ(on_device([&](auto& device) { return set_numbers(device, lowest); }),
              (Vector<Index>{no_index, 0, 1, 0, no_index, 2, 1, 3}));
    EXPECT_EQ(on_device([&](auto& device) { return set_numbers(device, {}); }), Vector<Index>{0});
}

TEST(UnionFind, FollowsALongChain) {
    constexpr Index nodes = 200'000;
    Vector<Link> links;
    for (Index node = nodes - 1; node > 0; --node) links.push_back({node, node - 1});
    EXPECT_EQ(on_device([&](auto& device) { return roots(device, nodes, links); }), Vector<Index>(nodes, 0));
}

// Plain threads give the same contention on any machine, however few cores it has.
TEST(UnionFind, SurvivesContention) {
    constexpr Index nodes = 3'000;
    constexpr std::size_t threads = 8;
    for (unsigned seed = 0; seed < 20; ++seed) {
        const auto links = random_links(nodes, nodes, seed);
        Vector<Index> parents(nodes);
        std::iota(parents.begin(), parents.end(), 0);
        const UnionFind sets{parents.data()};
        std::vector<std::jthread> workers;
        workers.reserve(threads);
        for (std::size_t first = 0; first < threads; ++first) {
            workers.emplace_back([&, first] {
                for (std::size_t i = first; i < links.size(); i += threads)
                    sets.unite(links[i][0], links[i][1]);
            });
        }
        workers.clear();
        const auto expected = lowest_connected(nodes, links);
        for (Index node = 0; node < nodes; ++node) ASSERT_EQ(sets.find(node), expected[node]);
    }
}

}  // namespace
}  // namespace shoal::test
