// Finds the few centroids that are nearest to a place, within one thread.
//
// The searches of a spatial::PointTree go a leaf at a time and keep their results in memory. Here each result
// is used at once and dropped, and one order of the rows serves the trees over all their subsets.
#pragma once

#include <array>

#include "cocluster/alignment/features.hpp"
#include "spatial/box_tree.hpp"

namespace shoal::cocluster {

using CentroidTree = spatial::BoxTreeView<2>;

// Returns the box of each feature's centroid, or an empty box where includes(i) is false.
template <class Device, class Includes>
ArrayOn<Device, Rectangle> centroid_boxes(Device& device, std::span<const Feature> features,
                                          Includes includes) {
    ArrayOn<Device, Rectangle> boxes(features.size());
    Rectangle* box = boxes.data();
    device.for_each(features.size(), [=] SHOAL_HD(std::size_t i) {
        box[i] = includes(i) ? box_of(features[i].centroid) : Rectangle::empty();
    });
    return boxes;
}

// Indexes some of the features, which must be in the order of a space-filling curve. Leaf i is feature i.
template <class Device, class Includes>
spatial::BoxTree<Device, 2> index_centroids(Device& device, std::span<const Feature> features,
                                            Includes includes) {
    const auto boxes = centroid_boxes(device, features, includes);
    return {device, {boxes.data(), boxes.size()}, indices(device, features.size())};
}

// The leaves that are nearest to a place, with the nearest first. Of equally near leaves it keeps those that
// it meets first, so a heap of duplicates is not searched through.
template <Index Capacity>
class Nearest {
public:
    // Only leaves that are nearer than `radius` count, and `excluded` does not.
    SHOAL_HD Nearest(CentroidTree tree, Point place, double radius, Index excluded = no_index)
        : bound_(radius * radius) {
        if (tree.leaves > 0) search(tree, place, excluded);
    }

    SHOAL_HD Index size() const { return size_; }
    SHOAL_HD Index operator[](Index rank) const { return leaves_[rank]; }

private:
    static constexpr int max_levels = 17;
    // A search opens some dozens of nodes, unless very many leaves are almost equally far, as from the centre
    // of a circle. Any of those will do.
    static constexpr Index max_opened = 1024;

    struct Node {
        double squared_distance;
        Index number;
        int level;
    };

    SHOAL_HD static double squared_distance(Point p, const Rectangle& box) {
        const Point gap{std::max(std::max(box.low[0] - p.x, p.x - box.high[0]), 0.0),
                        std::max(std::max(box.low[1] - p.y, p.y - box.high[1]), 0.0)};
        return dot(gap, gap);
    }

    // Walks depth-first, into the nearest child first. It starts from an imagined parent of the root.
    SHOAL_HD void search(CentroidTree tree, Point place, Index excluded) {
        std::array<Index, max_levels> level_start;
        int root = 0;
        for (level_start[0] = 0; tree.level_size(root) > 1; ++root)
            level_start[root + 1] = level_start[root] + tree.level_size(root);

        std::array<Node, max_levels*(CentroidTree::fan - 1) + 1> stack;
        Index height = 0;
        stack[height++] = {0, 0, root + 1};
        for (Index opened = 0; height > 0 && opened < max_opened;) {
            const Node parent = stack[--height];
            if (parent.squared_distance >= bound_) continue;
            ++opened;
            count_work();
            const int level = parent.level - 1;
            const Index first = parent.number * CentroidTree::fan;
            const Index end = std::min(first + CentroidTree::fan, tree.level_size(level));
            const Index siblings = height;
            for (Index child = first; child < end; ++child) {
                const double distance = squared_distance(place, tree.nodes[level_start[level] + child]);
                if (distance >= bound_) continue;
                if (level == 0) {
                    if (child != excluded) keep(child, distance);
                    continue;
                }
                Index at = height++;
                for (; at > siblings && stack[at - 1].squared_distance <= distance; --at)
                    stack[at] = stack[at - 1];
                stack[at] = {distance, child, level};
            }
        }
    }

    SHOAL_HD void keep(Index leaf, double distance) {
        if (size_ < Capacity) ++size_;
        Index at = size_ - 1;
        for (; at > 0 && squared_distances_[at - 1] > distance; --at) {
            squared_distances_[at] = squared_distances_[at - 1];
            leaves_[at] = leaves_[at - 1];
        }
        squared_distances_[at] = distance;
        leaves_[at] = leaf;
        if (size_ == Capacity) bound_ = squared_distances_[Capacity - 1];
    }

    double bound_;
    Index size_ = 0;
    std::array<double, Capacity> squared_distances_;
    std::array<Index, Capacity> leaves_;
};

}  // namespace shoal::cocluster
