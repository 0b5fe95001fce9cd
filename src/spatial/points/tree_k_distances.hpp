// Finds each point's distance to its k-th nearest in a PointTree, in constant memory for any k.
#pragma once

#include "spatial/points/point_tree.hpp"
#include "spatial/rank_bracket.hpp"
#include "spatial/top_k.hpp"

namespace shoal::spatial {

template <class S>
struct TreeKDistances {
    using Mask = lanes::Mask;
    // Up to this k, a list of the nearest distances is faster than counting.
    static constexpr Index longest_list = 40;

    PointTreeView<S> tree;
    Index k;
    StopToken stop;

    // A row's own copies count as at most k - 1 rows.
    SHOAL_HD std::uint64_t wanted_by(Index leaf, Index lane) const {
        return std::max<std::uint64_t>(k, tree.weight_of(leaf, Mask{1} << lane) + 1);
    }

    // The walk runs outwards, so it meets most nodes when they are already too far.
    SHOAL_HD void by_listing(Index leaf, lanes::Each<double>& bounds) const {
        const auto& own = tree.leaves[leaf];
        lanes::Each<TopK<double, longest_list>> nearest;
        lanes::every([&](Index lane) {
            nearest[lane].restart(k);
            bounds[lane] = infinity;
        });
        const auto enter = [&](Index node, Mask asking) {
            return asking & S::where_nearest(own, tree.nodes[node].box, [&](std::size_t lane, double least) {
                       return least < bounds[lane];
                   });
        };
        const auto scan = [&](Index other, Mask asking) {
            const Index size = bit_count(tree.shape.present(other));
            lanes::each(asking, [&](Index lane) {
                for (Index j = 0; j < size; ++j) {
                    if (S::least_between(own, lane, tree.leaves[other], j) >= bounds[lane]) continue;
                    const double distance = S::between(own, lane, tree.leaves[other], j, bounds[lane]);
                    const Index most = other == leaf && j == lane ? k - 1 : k;
                    for (auto n = std::min<std::uint64_t>(tree.weight_of(other, Mask{1} << j), most); n > 0;
                         --n)
                        nearest[lane].offer(distance);
                    if (nearest[lane].is_full()) bounds[lane] = nearest[lane].back();
                }
            });
        };
        tree.shape.search(leaf, tree.shape.present(leaf), stop, enter, scan);
    }

    // Counts the points within each lane's guess, and moves one end of its bracket to the nearest point or
    // box on that side. Nodes within the guess are counted whole, so only the rim of the ball is measured.
    SHOAL_HD void count_within(Index leaf, Mask open, lanes::Each<RankBracket>& brackets, int round) const {
        const auto& own = tree.leaves[leaf];
        lanes::Each<double> guesses;
        lanes::Each<std::uint64_t> counts;
        // Each is the greatest distance within the guess or the least beyond it.
        lanes::Each<double> last_box;
        lanes::Each<double> next_box;
        lanes::Each<std::int64_t> last_point;
        lanes::Each<std::int64_t> next_point;
        lanes::every([&](Index lane) {
            guesses[lane] = brackets[lane].guess;
            next_box[lane] = infinity;
            next_point[lane] = std::bit_cast<std::int64_t>(double{infinity});
        });
        const auto enter = [&](Index node, Mask asking) {
            if (tree.nodes[node].first_leaf == no_index) return Mask{0};
            const auto box = tree.nodes[node].box;
            lanes::Each<double> least;
            lanes::Each<double> most;
            lanes::every([&](Index lane) {
                least[lane] = S::to_nearest(own, lane, box);
                most[lane] = S::to_farthest(own, lane, box);
            });
            const Mask beyond = lanes::where([&](std::size_t lane) { return least[lane] > guesses[lane]; });
            const Mask within = lanes::where([&](std::size_t lane) { return most[lane] <= guesses[lane]; });
            lanes::each(asking & beyond,
                        [&](Index lane) { next_box[lane] = std::min(next_box[lane], least[lane]); });
            lanes::each(asking & within, [&](Index lane) {
                last_box[lane] = std::max(last_box[lane], most[lane]);
                counts[lane] += tree.nodes[node].weight;
            });
            return asking & ~beyond & ~within;
        };
        const auto scan = [&](Index other, Mask asking) {
            lanes::each(asking, [&](Index lane) {
                // Distances sort as their bits do, and a minimum of integers vectorises.
                const auto guess = std::bit_cast<std::int64_t>(guesses[lane]);
                std::int64_t last = last_point[lane];
                std::int64_t next = next_point[lane];
                const Mask near = lanes::in_one_lane([&](std::size_t j) {
                    const auto bits =
                        std::bit_cast<std::int64_t>(S::between(own, lane, tree.leaves[other], j));
                    const std::int64_t if_beyond = (guess - bits) >> 63;
                    last = std::max(last, bits & ~if_beyond);
                    next = std::min(next, bits | (~if_beyond & INT64_MAX));
                    return if_beyond == 0;
                });
                last_point[lane] = last;
                next_point[lane] = next;
                counts[lane] += tree.weight_of(other, near & tree.shape.present(other));
            });
        };
        tree.shape.search(leaf, open, stop, enter, scan);
        lanes::each(open, [&](Index lane) {
            RankBracket& bracket = brackets[lane];
            const std::uint64_t count = counts[lane];
            const std::uint64_t wanted = wanted_by(leaf, lane);
            const auto last = std::bit_cast<double>(last_point[lane]);
            const auto next = std::bit_cast<double>(next_point[lane]);
            if (count >= wanted) {
                bracket.high = std::max(last, last_box[lane]);
                if (count == wanted && bracket.high == last) bracket.low = last;
            } else {
                bracket.low = std::min(next, next_box[lane]);
                if (count + 1 == wanted && bracket.low == next) bracket.high = next;
            }
            bracket.guess_again(static_cast<double>(count), static_cast<double>(wanted), round);
        });
    }

    SHOAL_HD void by_counting(Index leaf, lanes::Each<double>& distances) const {
        // A node that outweighs the leaf has enough rows for any stack in it.
        const std::uint64_t enough = std::max<std::uint64_t>(k, tree.node_of(leaf).weight + 1);
        Index node = tree.shape.first_leaf + leaf;
        while (node > 0 && tree.nodes[node].weight < enough) node = TreeShape::parent(node);
        const auto& around = tree.nodes[node];
        lanes::Each<RankBracket> brackets;
        lanes::every([&](Index lane) {
            RankBracket& bracket = brackets[lane];
            bracket.high = S::to_farthest(tree.leaves[leaf], lane, around.box);
            bracket.guess = S::diameter(tree.leaves[leaf], around.box) / 6;
            bracket.exponent = S::metric == Metric::manhattan ? S::dimensions : S::dimensions / 2.0;
            bracket.guess_again(static_cast<double>(around.weight), k, 0);
        });
        for (int round = 1; !lanes::must_stop(stop); ++round) {
            const Mask open = tree.shape.present(leaf) & lanes::where([&](std::size_t lane) {
                                  return brackets[lane].low < brackets[lane].high;
                              });
            if (open == 0) break;
            count_within(leaf, open, brackets, round);
        }
        lanes::every([&](Index lane) { distances[lane] = brackets[lane].high; });
    }
};

// Sets distance[row] to the reduced distance from each indexed row to its k-th nearest, if there are k. The
// row itself is the first. If the tree counts copies, there must be k rows and two points, and the k-th is
// never a copy of the row itself.
template <class Device, class S>
void measure_k_distances(Device& device, const PointTree<Device, S>& tree, Index k, double* distance) {
    assert(k >= 2);
    if (k > tree.shape.points && tree.weights.copies == nullptr) return;
    device.job().enter("finding nearest rows");
    const TreeKDistances<S> search{tree.view(), k, device.stop_token()};
    const auto measure = [=] SHOAL_HD(Index leaf) {
        lanes::Each<double> found;
        k <= TreeKDistances<S>::longest_list ? search.by_listing(leaf, found)
                                             : search.by_counting(leaf, found);
        lanes::each(search.tree.shape.present(leaf), [&](Index lane) {
            distance[search.tree.rows[TreeShape::place(leaf, lane)]] = found[lane];
        });
    };
    lanes::for_each_group(device, tree.shape.leaves, measure, std::clamp<Index>(256 / k, 1, 16));
}

}  // namespace shoal::spatial
