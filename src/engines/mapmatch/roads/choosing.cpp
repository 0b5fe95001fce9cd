// Chooses the roads of a network. A few traces then cost a look at the roads' boxes, and not a network of the
// whole country. The matcher never looks beyond a trip's reach, so more roads change nothing.
#include <mutex>

#include "engines/mapmatch/roads.hpp"
#include "spatial/boxes/box_tree.hpp"

namespace shoal::mapmatch {
namespace {

using TreeView = spatial::BoxTreeView<2>;

bool is_usable(const Roads& roads, std::size_t road) {
    const RoadRules rules = roads.roads[road].rules;
    return !roads.lines.view().points_of_row(road).empty() && std::ranges::all_of(all_modes, [&](Mode mode) {
        return rules.is_open(mode, false) || rules.is_open(mode, true);
    });
}

Rectangle box_of_road(const Roads& roads, Index road) {
    Rectangle box = Rectangle::empty();
    const geometry::Shapes lines = roads.lines.view();
    for (const Point point : lines.points_of_row(road)) box.include(geometry::box_of(point));
    // A road that crosses the antimeridian runs outside the box of its vertices.
    if (roads.surface && box.high[0] - box.low[0] > 180) box.include({{-180, box.low[1]}, {180, box.low[1]}});
    return box;
}

Vector<Rectangle> tree_of(Cpu& cpu, const Rectangle* boxes, std::span<const Index> order) {
    Vector<Rectangle> nodes(TreeView::node_count(order.size()));
    spatial::build_levels(cpu, boxes, order, nodes.data());
    return nodes;
}

bool meets_any(TreeView tree, Rectangle box, double east) {
    box.low[0] += east;
    box.high[0] += east;
    bool is_found = false;
    tree.search([&](const Rectangle& node, TreeView::Range /*leaves*/) { return node.meets(box); },
                [&](Index /*leaf*/) {
                    is_found = true;
                    return false;
                });
    return is_found;
}

}  // namespace

RoadIndex::RoadIndex(Cpu& cpu, const Roads& roads) : wraps_(roads.surface.has_value()) {
    cpu.job().enter("indexing roads");
    roads_ = indices_where(cpu, roads.roads.size(), [&](std::size_t i) { return is_usable(roads, i); });
    Vector<Rectangle> boxes(roads.roads.size());
    cpu.for_each(roads_.size(), [&](std::size_t i) { boxes[roads_[i]] = box_of_road(roads, roads_[i]); });
    tree_nodes_ = tree_of(cpu, boxes.data(), roads_);
}

Vector<Index> RoadIndex::roads_in(Cpu& cpu, std::span<const Rectangle> boxes) {
    cpu.job().enter("choosing roads");
    if (searches_ == unsorted_searches) {
        const auto order = spatial::order_of_centres<Cpu, 2>(cpu, {tree_nodes_.data(), roads_.size()});
        Vector<Index> sorted = gather(cpu, roads_.data(), order);
        tree_nodes_ = tree_of(cpu, tree_nodes_.data(), order);
        roads_ = std::move(sorted);
    }
    searches_ = std::min(searches_, unsorted_searches) + 1;

    const spatial::BoxTree<Cpu, 2> wanted(cpu, boxes);
    const TreeView tree{tree_nodes_.data(), static_cast<Index>(roads_.size())};
    constexpr std::size_t leaves_per_thread = 1 << 14;
    Vector<Index> found;
    std::mutex mutex;
    cpu.for_ranges(roads_.size(), leaves_per_thread, [&](std::size_t begin, std::size_t end) {
        Vector<Index> own;
        tree.search(
            [&](const Rectangle& node, TreeView::Range leaves) {
                const auto meets = [&](double east) { return meets_any(wanted.view(), node, east); };
                return leaves.begin < end && leaves.end > begin &&
                       (meets(0) || (wraps_ && (meets(360) || meets(-360))));
            },
            [&](Index leaf) {
                own.push_back(roads_[leaf]);
                return true;
            });
        const std::scoped_lock lock(mutex);
        found.insert(found.end(), own.begin(), own.end());
    });
    return found;
}

// Once the networks have cost twice as much as one of all their roads would, that is built. It serves all
// later traces in the same area.
std::shared_ptr<const Network> NetworkCache::network_with(Cpu& cpu, const Roads& roads,
                                                          Vector<Index> chosen) {
    last_network_.resize(roads.roads.size(), 0);
    if (network_ && std::ranges::all_of(chosen, [&](Index i) { return last_network_[i] == networks_built_; }))
        return network_;

    network_ = nullptr;
    ++networks_built_;
    for (const Index road : chosen) {
        if (last_network_[road] == 0) used_.push_back(road);
        last_network_[road] = networks_built_;
    }
    roads_built_ += chosen.size();
    if (roads_built_ >= 2 * used_.size()) {
        chosen = copy_of(cpu, used_);
        cpu.for_each(chosen.size(), [&](std::size_t i) { last_network_[chosen[i]] = networks_built_; });
        roads_built_ = 0;
    }
    network_ = build_network(cpu, roads, std::move(chosen));
    return network_;
}

}  // namespace shoal::mapmatch
