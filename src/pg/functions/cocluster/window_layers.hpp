#pragma once

#include <array>

#include "pg/input/geometry_values.hpp"
#include "pg/input/rows.hpp"

namespace shoal::pg {

// The engine lists groups by their first rows of a and then of b. A window numbers them in its own order.
struct WindowGroups {
    WindowGroups(Vector<Index> group_of, std::size_t groups);

    Index number_at(std::size_t row) const { return numbers[group_of[row]]; }

    Vector<Index> group_of;  // For each row of the partition, this is its group's place in the engine's list.
    Vector<Index> numbers;
};

// The two layers of a window function whose first arguments are (geom, is_b).
class WindowLayers {
public:
    WindowLayers(const Call& call, Rows& rows, const PartitionSettings& settings);
    WindowLayers(const WindowLayers&) = delete;
    WindowLayers& operator=(const WindowLayers&) = delete;

    GeometryValues& a() { return layers_[0]; }
    GeometryValues& b() { return layers_[1]; }

    // Each group is a cocluster::MemberRange of `members`.
    template <class Group>
    WindowGroups place_groups(const Vector<Group>& groups, const Vector<Index>& members) const {
        Vector<Index> group_of(members.size());
        for (Index i = 0; i < groups.size(); ++i) {
            for (Index at = groups[i].a_begin; at < groups[i].end; ++at)
                group_of[partition_row(members[at])] = i;
            check_for_interrupts();
        }
        return {std::move(group_of), groups.size()};
    }

    static Cost forecast(double rows, double bytes_per_value);

private:
    std::array<GeometryValues, 2> read(const Call& call, Rows& rows, const PartitionSettings& settings);

    // Returns the place in the partition of a row of the match, in which b's rows follow a's.
    Index partition_row(std::size_t row) const {
        return row < rows_[0].size() ? rows_[0][row] : rows_[1][row - rows_[0].size()];
    }

    std::array<Vector<Index>, 2> rows_;
    std::array<GeometryValues, 2> layers_;
};

}  // namespace shoal::pg
