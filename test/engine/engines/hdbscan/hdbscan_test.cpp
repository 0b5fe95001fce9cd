#include <map>
#include <numeric>

#include "engine/spatial/random_points.hpp"
#include "engine/work.hpp"
#include "engines/hdbscan/hierarchy.hpp"

namespace shoal::hdbscan {

using namespace test;

extern template SpanningTree<Cpu> build_spanning_tree(Cpu& device, const Points& points, Index min_points);

namespace {

// HDBSCAN from the top down. Prim's method finds the tree among all pairs, and each cluster is then cut at
// its heaviest edges again and again.
class Definition {
public:
    explicit Definition(const HdbscanRequest& request)
        : request_(request),
          exits_(request.points.rows()),
          labels_(request.points.rows(), no_index),
          strengths_(request.points.rows(), 0),
          scores_(request.points.rows(), NAN) {
        const Part all = spanning_tree();
        if (all.rows.size() < std::max<Index>(request.min_points, 2)) return;
        const Cluster root = grow(all, infinity);
        score(root);
        if (all.rows.size() < request.min_cluster_size) return;
        const bool may_be_single = request.single_cluster && request.selection == Selection::excess_of_mass;
        const Choice choice = select(root, may_be_single);
        for (const Cluster* cluster : root.death < request.eps ? std::vector{&root} : choice.clusters)
            label(*cluster);
    }

    HdbscanResult result() const {
        HdbscanResult result{{}, {strengths_.begin(), strengths_.end()}, {scores_.begin(), scores_.end()}};
        std::map<Index, Index> numbers;
        for (const Index label : labels_)
            result.clusters.push_back(
                label == no_index ? label : numbers.emplace(label, numbers.size()).first->second);
        return result;
    }

    // This is true if some cluster and its children were so nearly as stable that rounding decides.
    bool has_close_call = false;

private:
    struct Link {
        Index a;
        Index b;
        double weight;
    };
    struct Part {
        std::vector<Index> rows;
        std::vector<Link> links;
    };
    struct Cluster {
        std::vector<Index> rows;
        double birth;
        double death = 0;
        long double stability = 0;
        std::vector<Cluster> children{};
    };
    struct Choice {
        std::vector<const Cluster*> clusters;
        long double stability = 0;
        bool asks_parent = false;
    };

    // Of parallel vectors, the shortest stands for all.
    std::vector<Index> originals() const {
        const Points& points = request_.points;
        std::vector<std::vector<double>> keys(points.rows());
        std::map<std::vector<double>, std::pair<double, Index>> shortest;
        for (Index i = 0; i < points.rows(); ++i) {
            if (std::isnan(distance(points, i, i))) continue;
            double scale = is_angular(points.metric) ? 0 : 1;
            for (std::size_t d = 0; is_angular(points.metric) && d < points.dimensions; ++d)
                scale = std::max(scale, std::abs(number_at(points, i, d)));
            for (std::size_t d = 0; d < points.dimensions; ++d)
                keys[i].push_back(number_at(points, i, d) / scale);
            auto& best = shortest.try_emplace(keys[i], scale, i).first->second;
            best = std::min(best, {scale, i});
        }
        std::vector<Index> result;
        result.reserve(keys.size());
        for (const auto& key : keys) result.push_back(key.empty() ? no_index : shortest.at(key).second);
        return result;
    }

    Part spanning_tree() const {
        const Points& points = request_.points;
        const std::vector<Index> original = originals();
        const auto apart = [&](Index i, Index j) {
            return original[i] == original[j] ? 0 : distance(points, original[i], original[j]);
        };
        Part all;
        for (Index i = 0; i < points.rows(); ++i) {
            if (original[i] != no_index) all.rows.push_back(i);
        }
        if (all.rows.size() < request_.min_points) return {};
        std::vector<double> cores(points.rows());
        for (const Index i : all.rows) {
            std::vector<double> distances;
            std::optional<double> to_other;
            for (const Index j : all.rows) {
                distances.push_back(apart(i, j));
                if (original[j] != original[i])
                    to_other = std::min(to_other.value_or(infinity), distances.back());
            }
            std::ranges::nth_element(distances, distances.begin() + request_.min_points - 1);
            cores[i] = std::max(distances[request_.min_points - 1], to_other.value_or(0) / 2);
        }
        // A distance that has overflowed counts as the greatest that has not.
        const double greatest = points.true_distance(std::numeric_limits<double>::max());
        std::vector<Link> open;
        open.reserve(all.rows.size());
        for (const Index row : all.rows) open.push_back({row, no_index, infinity});
        while (!open.empty()) {
            std::iter_swap(std::ranges::min_element(open, {}, &Link::weight), open.end() - 1);
            const Link taken = open.back();
            open.pop_back();
            if (taken.b != no_index) all.links.push_back(taken);
            for (Link& link : open) {
                const double weight =
                    std::min(greatest, std::max({apart(link.a, taken.a), cores[link.a], cores[taken.a]}));
                if (weight < link.weight) link = {link.a, taken.a, weight};
            }
        }
        return all;
    }

    // Prim's method lists each link after the one that reached its end `b`.
    std::vector<Part> cut(const Part& part, double weight) const {
        std::vector<Index> top(exits_.size());
        std::iota(top.begin(), top.end(), 0);
        std::vector<Index> number(exits_.size());
        std::vector<Part> parts;
        for (const Link& link : part.links) top[link.a] = link.weight < weight ? top[link.b] : link.a;
        for (const Index row : part.rows) {
            if (top[row] != row) continue;
            number[row] = parts.size();
            parts.emplace_back();
        }
        for (const Index row : part.rows) parts[number[top[row]]].rows.push_back(row);
        for (const Link& link : part.links) {
            if (link.weight < weight) parts[number[top[link.a]]].links.push_back(link);
        }
        return parts;
    }

    Cluster grow(Part part, double birth) {
        Cluster cluster{part.rows, birth};
        for (;;) {
            const double weight = std::ranges::max(part.links, {}, &Link::weight).weight;
            for (const Index row : part.rows) exits_[row] = weight;
            std::vector<Part> parts = cut(part, weight);
            std::erase_if(parts, [&](const Part& p) { return p.rows.size() < request_.min_cluster_size; });
            const std::size_t leaving = part.rows.size() - (parts.size() == 1 ? parts[0].rows.size() : 0);
            cluster.stability += static_cast<long double>(leaving) * (1 / weight - 1 / birth);
            if (parts.size() == 1) {
                part = std::move(parts[0]);
                continue;
            }
            cluster.death = weight;
            for (const Part& child : parts) cluster.children.push_back(grow(child, weight));
            return cluster;
        }
    }

    Choice select(const Cluster& cluster, bool may_be_taken) {
        Choice below;
        for (const Cluster& child : cluster.children) {
            const Choice choice = select(child, true);
            below.clusters.insert(below.clusters.end(), choice.clusters.begin(), choice.clusters.end());
            below.stability += choice.stability;
            below.asks_parent |= choice.asks_parent;
        }
        const bool is_leaf = cluster.children.empty();
        const bool compares = may_be_taken && request_.selection == Selection::excess_of_mass && !is_leaf;
        const long double margin = std::abs(cluster.stability - below.stability);
        has_close_call |= compares && margin < 1e-12 * cluster.stability;
        if ((is_leaf && may_be_taken) || (compares && cluster.stability >= below.stability))
            return {{&cluster}, cluster.stability, cluster.birth < request_.eps};
        if (below.asks_parent) return {{&cluster}, below.stability, cluster.birth <= request_.eps};
        return below;
    }

    void label(const Cluster& cluster) {
        const double root_limit = request_.eps > 0 ? request_.eps : cluster.death;
        for (const Index row : cluster.rows) {
            if (cluster.birth == infinity && exits_[row] > root_limit) continue;
            labels_[row] = cluster.rows[0];
            strengths_[row] = exits_[row] == 0 ? 1 : std::min(1.0, cluster.death / exits_[row]);
        }
    }

    // Each row is scored against the densest row of the last cluster that it is in.
    void score(const Cluster& cluster) {
        double densest = infinity;
        for (const Index row : cluster.rows) densest = std::min(densest, exits_[row]);
        for (const Index row : cluster.rows) scores_[row] = exits_[row] == 0 ? 0 : 1 - densest / exits_[row];
        for (const Cluster& child : cluster.children) score(child);
    }

    HdbscanRequest request_;
    std::vector<double> exits_;
    std::vector<Index> labels_;
    std::vector<double> strengths_;
    std::vector<double> scores_;
};

HdbscanResult clusters_of(const HdbscanRequest& request) {
    return test::solved(request);
}

HdbscanRequest some_request(Random& random, const RandomPoints& c) {
    return {c.points,
            one_of<Index>(random, {2, 3, 5, 15, 60}),
            one_of<Index>(random, {1, 2, 3, 5, 20, 50}),
            random() % 3 == 0 ? Selection::leaf : Selection::excess_of_mass,
            random() % 3 == 0 ? c.radius : 0,
            random() % 3 == 0};
}

// Returns true if the request has clusters, and rounding does not decide them.
bool expect_definition(const HdbscanRequest& request) {
    const Definition definition(request);
    if (definition.has_close_call) return false;
    const HdbscanResult expected = definition.result();
    const HdbscanResult found = clusters_of(request);
    EXPECT_EQ(found.clusters, expected.clusters);
    EXPECT_EQ(found.strengths, expected.strengths);
    const auto is_same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    EXPECT_TRUE(std::ranges::equal(found.outlier_scores, expected.outlier_scores, is_same));
    return std::ranges::count(expected.clusters, Index{1}) > 0;
}

TEST(Hdbscan, FollowsTheDefinition) {
    int with_clusters = 0;
    for (int seed = 0; seed < 240; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, some_rows(random, 500),
                             one_of<std::size_t>(random, {1, 2, 2, 3, 5, 8, 20}), metric_for(seed));
        with_clusters += expect_definition(some_request(random, c)) ? 1 : 0;
    }
    EXPECT_GT(with_clusters * seed_step(), 100);
}

// The core distances of vectors are then found by counting.
TEST(Hdbscan, FollowsTheDefinitionWithManyMinPoints) {
    for (int seed = 0; seed < 24; seed += seed_step()) {
        SCOPED_TRACE(seed);
        Random random(seed);
        const RandomPoints c(random, 800, one_of<std::size_t>(random, {7, 40}), metric_for(seed));
        expect_definition({c.points, 20, one_of<Index>(random, {129, 200, 700})});
    }
}

// The totals are those of scikit-learn 1.9's HDBSCAN(min_samples=min_points, algorithm='brute'), over its
// _single_linkage_tree_. All spanning trees of the least total have the same weights. No stack of copies here
// reaches min_points.
TEST(Hdbscan, SpanningTreeWeighsWhatThatOfScikitLearnDoes) {
    struct Known {
        std::size_t dimensions;
        Index min_points;
        std::array<double, 3> totals;  // These are for euclidean, manhattan and cosine.
    };
    constexpr Index rows = 1000;
    for (const Known& known : {Known{2, 10, {5449.293191955425, 6831, 0.031891069193791366}},
                               Known{5, 4, {24379.821392744132, 43878, 11.595204016502127}},
                               Known{12, 1, {64402.475978890325, 173344, 46.93987056476776}},
                               Known{12, 7, {78595.04558702215, 212035, 71.23255787129654}}}) {
        std::mt19937 random(1);
        std::vector<double> values(rows * known.dimensions);
        for (double& x : values) x = static_cast<double>(1 + random() % 100);
        for (std::size_t metric = 0; metric < known.totals.size(); ++metric) {
            const Points points{known.dimensions, static_cast<Metric>(metric), values};
            const Vector<TreeEdge> edges = test::on_cpu(
                3, [&](Cpu& cpu) { return build_spanning_tree(cpu, points, known.min_points).edges; });
            std::vector<Index> parents(rows);
            std::iota(parents.begin(), parents.end(), 0);
            const UnionFind sets{parents.data()};
            double total = 0;
            for (const TreeEdge& edge : edges) {
                ASSERT_NE(sets.find(edge.a), sets.find(edge.b));
                sets.unite(edge.a, edge.b);
                total += points.true_distance(edge.weight);
            }
            EXPECT_EQ(edges.size(), rows - 1);
            EXPECT_NEAR(total, known.totals[metric], 1e-10 * known.totals[metric]);
        }
    }
}

// Zeros in further dimensions change no distance, but move the vectors from the tree to the filter and its
// cells.
TEST(Hdbscan, CellsAgreeWithTheTreeInAnyRowOrder) {
    for (int seed = 0; seed < 6; ++seed) {
        SCOPED_TRACE(seed);
        Random random(seed);
        constexpr std::size_t rows = 9000;
        const RandomPoints c(random, rows, 4, metric_for(seed));
        HdbscanRequest request = some_request(random, c);
        const HdbscanResult expected = clusters_of(request);

        std::vector<Index> order(rows);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random);
        std::vector<double> padded(8 * rows);
        for (std::size_t i = 0; i < 4 * rows; ++i)
            padded[i / 4 * 8 + i % 4] = number_at(c.points, order[i / 4], i % 4);
        request.points = {8, c.points.metric, padded};
        const HdbscanResult found = clusters_of(request);
        std::map<Index, Index> forth{{no_index, no_index}};
        std::map<Index, Index> back = forth;
        for (std::size_t i = 0; i < rows; ++i) {
            const Index cluster = expected.clusters[order[i]];
            ASSERT_EQ(forth.emplace(cluster, found.clusters[i]).first->second, found.clusters[i]);
            ASSERT_EQ(back.emplace(found.clusters[i], cluster).first->second, cluster);
            ASSERT_EQ(found.strengths[i], expected.strengths[order[i]]);
            ASSERT_EQ(std::fmax(found.outlier_scores[i], -1),
                      std::fmax(expected.outlier_scores[order[i]], -1));
        }
    }
}

// The first eight rows are born at a distance of 4. Four of them leave at 2, where the two pairs part, so
// their stability is 8 * (1/2 - 1/4). That of the pairs is 4 * (1/gap - 1/2), which is the same for a gap
// of 1.
TEST(Hdbscan, ParentWinsAtEqualStability) {
    const auto labels = [](double gap) {
        const std::vector<double> values{-4,          -2,          0,           gap, gap + 2,
                                         2 * gap + 2, 2 * gap + 4, 2 * gap + 6, -8,  -9};
        return clusters_of({Points{1, Metric::euclidean, values}, 2, 1}).clusters;
    };
    constexpr Index noise = no_index;
    EXPECT_EQ(labels(1), (Vector<Index>{0, 0, 0, 0, 0, 0, 0, 0, 1, 1}));
    EXPECT_EQ(labels(0.875), (Vector<Index>{noise, noise, 0, 0, 1, 1, noise, noise, 2, 2}));
}

TEST(HdbscanGrowth, SeparateGroupsOfSevenDimensions) {
    constexpr std::size_t groups = 20;
    // Products in low precision cannot tell the rows of the tighter groups apart.
    for (const float spread : {0.02F, 0.0005F}) {
        expect_linear_growth(10000, [&](std::size_t n) {
            const std::vector<float> values = topic_vectors(Random(1), n, 7, groups, spread, n);
            const HdbscanResult found = clusters_of({Points{7, Metric::euclidean, {}, values}, 50, 10});
            for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(found.clusters[i], i % groups);
        });
    }
}

TEST(HdbscanGrowth, CopiesOfAFewVectors) {
    for (const std::size_t stacks : {2, 40}) {
        expect_linear_growth(10000, [&](std::size_t n) {
            const std::vector<float> values = topic_vectors(Random(1), n, 12, stacks, 0, n);
            const HdbscanResult found =
                clusters_of({Points{12, Metric::euclidean, {}, values}, 5, 5, Selection::leaf});
            for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(found.clusters[i], i % stacks);
        });
    }
}

// Over such distances, the bounds that a chord gives are wider than a town.
std::vector<double> far_towns(std::size_t rows) {
    constexpr std::array<double, 8> centres{-74, 41, 140, 36, 106, -41, 2, 49};
    Random random(1);
    std::normal_distribution<double> normal(0, 0.01);
    std::vector<double> degrees(2 * rows);
    for (std::size_t i = 0; i < degrees.size(); ++i)
        degrees[i] = centres[i % centres.size()] + normal(random);
    return degrees;
}

TEST(HdbscanGrowth, TownsOnOtherContinents) {
    expect_linear_growth(2000, [](std::size_t n) {
        const std::vector<double> degrees = far_towns(n);
        const Points points{.doubles = degrees, .spheroid = geometry::Spheroid()};
        const HdbscanResult found = clusters_of({points, static_cast<Index>(n / 6), 5});
        for (std::size_t i = 0; i < n; ++i) ASSERT_EQ(found.clusters[i], i % 4);
    });
}

// Each row's strength and score then depend on the edges between the towns.
TEST(Hdbscan, TownsOnOtherContinentsFollowTheDefinition) {
    const std::vector<double> degrees = far_towns(1200);
    const Points points{.doubles = degrees, .spheroid = geometry::Spheroid()};
    for (const Index min_points : {1, 5, 310})
        expect_definition({points, 301, min_points, Selection::excess_of_mass, 0, true});
}

TEST(Hdbscan, CopiesAndLatticesTakeLinearWork) {
    constexpr std::size_t rows = 40000;
    std::vector<double> copies;
    std::vector<double> lattice;
    for (std::size_t i = 0; i < rows; ++i) {
        const double side = i % 2 == 0 ? 0 : 1000;
        copies.insert(copies.end(), {side, 0});
        lattice.insert(lattice.end(), {side + static_cast<double>(i / 2 % 100), std::floor(i / 200.0)});
    }
    for (const auto& values : {copies, lattice}) {
        const HdbscanResult found =
            expect_work(rows * 20, [&] { return clusters_of({Points{.doubles = values}, 5, 2}); });
        for (std::size_t i = 0; i < rows; ++i) ASSERT_EQ(found.clusters[i], i % 2);
    }
}

}  // namespace
}  // namespace shoal::hdbscan
