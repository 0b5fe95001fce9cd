// The index of one side: an R-tree over its rows, each widened by its own distance and tolerance. A
// side of points has a hashed grid as well, or instead.
#pragma once

#include "engines/join/globe.hpp"
#include "engines/join/point_hash.hpp"

namespace shoal::join {

// The leaves that a point in one cell of a grid can be paired with, in ascending order.
struct alignas(32) Shortlist {
    static constexpr Index capacity = 7;

    Index size;  // If this is above the capacity, the point must search the tree.
    std::array<Index, capacity> leaves;
};

// With three axes, the point is geography.
template <int Axes>
SHOAL_HD std::array<double, Axes> hashed_position(Point point, [[maybe_unused]] const Globe& globe) {
    if constexpr (Axes == 3) {
        return globe.position(unit_vector(point));
    } else {
        return {point.x, point.y};
    }
}

struct JoinIndex {
    Condition condition;
    Globe globe;
    PreparedRows side;
    std::optional<PointHash<2>> plane_hash{};
    std::optional<PointHash<3>> globe_hash{};

    bool has_tree = false;
    Vector<Index> rows{};  // Leaf i is row rows[i].
    Vector<GlobeBox> globe_nodes{};

    // The rest is for the plane. A leaf has no extent just if it is a point without a distance.
    Vector<Rectangle> nodes{};
    Vector<Strip> strips{};  // This is empty unless many boxes overlap.
    Vector<Index> copies{};  // This numbers the runs of equal leaves. It is empty unless some run is long.
    CellGrid grid{};
    Vector<Shortlist> shortlists{};
    CellGrid owner_grid{};
    Vector<Owners::Owner> owners{};
    std::size_t points_until_owners = 0;  // They are painted when that pays. This is 0 if they never are.

    spatial::StripTree tree() const {
        return {{nodes.data(), static_cast<Index>(rows.size())}, data_or_null(strips)};
    }
};

}  // namespace shoal::join
