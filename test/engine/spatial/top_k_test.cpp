#include "spatial/top_k.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

namespace shoal::spatial {
namespace {

using Item = std::pair<unsigned, int>;

struct ByFirst {
    bool operator()(Item a, Item b) const { return a.first < b.first; }
};

TEST(TopK, IsTheStartOfAStableSort) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
        const Index k = 1 + random() % 8;
        TopK<Item, 8, ByFirst> least;
        least.restart(k);
        std::vector<Item> all;
        for (int i = 0; i < trial % 20; ++i) least.offer(all.emplace_back(random() % 6, i));
        std::vector<Item> sorted = all;
        std::ranges::stable_sort(sorted, ByFirst());
        insertion_sort(all.data(), all.size(), ByFirst());
        EXPECT_EQ(all, sorted);
        sorted.resize(std::min<std::size_t>(k, sorted.size()));
        EXPECT_EQ(std::vector(least.begin(), least.end()), sorted);
    }
}

}  // namespace
}  // namespace shoal::spatial
