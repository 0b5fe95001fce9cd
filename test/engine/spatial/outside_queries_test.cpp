// Each index answers range queries from points that it does not hold, and gives the rows that it finds.
#include <gtest/gtest.h>
#include <random>
#include <set>

#include "engine/devices.hpp"
#include "spatial/cpu_filter.hpp"
#include "spatial/range_tests.hpp"
#include "spatial/vector_index.hpp"

namespace shoal::spatial {

namespace {

using Pairs = std::set<std::pair<Index, Index>>;

struct RandomPoints {
    std::vector<double> values;
    Points points;
    Coordinates all;

    RandomPoints(std::size_t rows, std::size_t dimensions) : values(rows * dimensions) {
        std::mt19937 random(rows);
        for (double& x : values) x = static_cast<double>(random() % 20);
        values[0] = infinity;
        points = {dimensions, Metric::euclidean, values};
        all = Coordinates::of(points, values.data(), nullptr);
    }
};

Pairs by_scanning(Coordinates queries, Coordinates indexed, double limit) {
    Pairs pairs;
    for (Index i = 0; i < queries.rows; ++i) {
        for (Index j = 0; j < indexed.rows; ++j) {
            double sum = 0;
            for (std::size_t d = 0; d < queries.dimensions; ++d)
                sum += std::pow(queries.at(i, d) - indexed.at(j, d), 2);
            if (sum <= limit) pairs.emplace(i, j);
        }
    }
    return pairs;
}

TEST(OutsideQueries, PointTreeFindsWhatAScanFinds) {
    using S = MetricSpace<3, Metric::euclidean>;
    constexpr double limit = 9;
    const RandomPoints queries(100, 3);
    const RandomPoints indexed(700, 3);
    Pairs pairs;
    test::on_cpu(1, [&](Cpu& cpu) {
        const auto query_tree = build_point_tree<S>(cpu, queries.all);
        const auto tree = build_point_tree<S>(cpu, indexed.all);
        const RangeTests<S> range{query_tree.view(), tree.view(), limit};
        for (Index leaf = 0; leaf < query_tree.shape.leaves; ++leaf) {
            const auto enter = [&](Index node, lanes::Mask asking) {
                return range.touching(leaf, asking, node);
            };
            const auto scan = [&](Index other, lanes::Mask asking) {
                lanes::Each<lanes::Mask> found;
                range.neighbours(leaf, asking, other, tree.shape.present(other), found);
                lanes::each(asking, [&](Index i) {
                    lanes::each(found[i], [&](Index j) {
                        pairs.emplace(range.queries.rows[TreeShape::place(leaf, i)],
                                      range.index.rows[TreeShape::place(other, j)]);
                    });
                });
            };
            tree.shape.search(0, query_tree.shape.present(leaf), cpu.stop_token(), enter, scan);
        }
    });
    EXPECT_GT(pairs.size(), 100);
    EXPECT_EQ(pairs, by_scanning(queries.all, indexed.all, limit));
}

TEST(OutsideQueries, VectorIndexFindsWhatAScanFinds) {
    constexpr double limit = 250;
    const RandomPoints queries(100, 10);
    const RandomPoints indexed(700, 10);
    Pairs pairs;
    test::on_cpu(1, [&](Cpu& cpu) {
        auto index =
            build_vector_index(cpu, indexed.all, Metric::euclidean, scaling_of(indexed.points), limit);
        auto outside = build_vector_index(cpu, queries.all, Metric::euclidean, index.scaling, limit);
        const Index rows = outside.sketch.slots;
        const Index columns = index.sketch.slots;
        Vector<std::uint64_t> words(PairBlock::padded(rows) * divide_up(columns, PairBlock::group));
        const PairBlock block{
            0, rows, 0, columns, false, outside.row_biases.data(), index.column_biases.data(), words.data()};
        index.filter.score(cpu, outside.filter, block);
        for (Index slot = 0; slot < rows; ++slot) {
            for_each_candidate<Cpu>(block, slot, 0, block.groups(), [&](Index other) {
                if (outside.sketch.distance(slot, index.sketch, other) <= limit)
                    pairs.emplace(outside.rows[slot], index.rows[other]);
                return true;
            });
        }
    });
    EXPECT_GT(pairs.size(), 100);
    EXPECT_EQ(pairs, by_scanning(queries.all, indexed.all, limit));
}

}  // namespace

}  // namespace shoal::spatial
