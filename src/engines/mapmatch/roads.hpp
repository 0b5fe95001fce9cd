// The roads that map matching takes, and how a network is made of those that some traces can reach.
#pragma once

#include <array>
#include <memory>
#include <span>

#include "core/memory.hpp"
#include "geometry/position.hpp"
#include "geometry/shapes.hpp"

namespace shoal::mapmatch {

using geometry::Point;
using geometry::Rectangle;
using geometry::Surface;

enum class Mode : std::uint8_t { car, bicycle, foot };
inline constexpr std::array all_modes{Mode::car, Mode::bicycle, Mode::foot};

// These say whether a road is open forward and backward.
using Directions = std::array<bool, 2>;

// Who may use a road. The default lets everyone go both ways. A road that is closed both ways to one mode is
// left out for all.
struct RoadRules {
    SHOAL_HD static unsigned bit_of(Mode mode, bool is_backward) {
        return 1U << (2 * static_cast<unsigned>(mode) + (is_backward ? 1 : 0));
    }

    SHOAL_HD bool is_open(Mode mode, bool is_backward) const {
        return (closed & bit_of(mode, is_backward)) == 0;
    }
    SHOAL_HD bool suits(Mode mode) const { return (unsuited & bit_of(mode, false)) == 0; }

    void set_directions(Mode mode, Directions open) {
        for (const bool is_backward : {false, true}) {
            closed &= ~bit_of(mode, is_backward);
            if (!open[is_backward ? 1 : 0]) closed |= bit_of(mode, is_backward);
        }
    }
    // The mode then uses the road only as a last resort.
    void set_unsuited(Mode mode) { unsuited |= bit_of(mode, false); }

    auto operator<=>(const RoadRules&) const = default;

    std::uint8_t closed = 0;
    std::uint8_t unsuited = 0;
    std::uint8_t km_per_hour = 0;  // This is the speed that a car may drive, or 0 if that is unknown.
};

struct Road {
    std::int64_t id;
    RoadRules rules;
    std::array<std::int64_t, 2> nodes;  // These are the source and the target, if the roads have nodes.
};

// A turn between two roads that meet at `via`. It is forbidden, or it is the only one that is allowed.
struct TurnRestriction {
    std::int64_t from_id;
    std::int64_t to_id;
    Point via;
    bool is_only_way;
};

struct Roads {
    Surface surface;
    bool have_nodes = false;  // Without nodes, roads meet wherever they share a vertex.
    // If so, a road's rules mean "from source to target" by forward, even if its line runs the other way.
    bool directions_follow_nodes = false;
    Vector<Road> roads{};          // Their order does not matter.
    geometry::ShapeStore lines{};  // Row i has the parts of road i, each with at least two points.
    Vector<TurnRestriction> restrictions{};
};

// Finds roads by their boxes. It never finds one that is closed or has no line.
class RoadIndex {
public:
    RoadIndex(Cpu& cpu, const Roads& roads);

    // Returns the roads that may pass through any of the boxes, in any order.
    Vector<Index> roads_in(Cpu& cpu, std::span<const Rectangle> boxes);
    // Returns about how many boxes the next search may have to look at.
    std::size_t next_work() const { return searches_ > unsorted_searches ? 0 : roads_.size(); }

private:
    // Sorting the roads costs as much as this many searches of a tree that has them in the table's order.
    static constexpr int unsorted_searches = 8;

    bool wraps_;
    Vector<Index> roads_;  // Leaf i of the tree is roads_[i].
    Vector<Rectangle> tree_nodes_;
    int searches_ = 0;
};

struct Network;

// Builds a network of the chosen roads.
std::shared_ptr<const Network> build_network(Cpu& cpu, const Roads& roads, Vector<Index> chosen);

// Keeps a network between requests on the same roads. More roads may be appended to those meanwhile.
class NetworkCache {
public:
    // Returns a network that has at least the chosen roads.
    std::shared_ptr<const Network> network_with(Cpu& cpu, const Roads& roads, Vector<Index> chosen);

private:
    std::shared_ptr<const Network> network_;
    Index networks_built_ = 0;
    Vector<Index> last_network_;   // For each road, this counts the last network that had it from 1, or is 0.
    Vector<Index> used_;           // These are the roads that any network had.
    std::size_t roads_built_ = 0;  // This counts from the last network of all used roads.
};

}  // namespace shoal::mapmatch
