#pragma once

#include <array>

#include "pg/cocluster/geometry_values.hpp"
#include "pg/input/rows.hpp"

namespace shoal::pg {

// The two layers of a window function whose first arguments are (geom, is_b).
class WindowLayers {
public:
    // Checks the other arguments of row i of a block, on any thread.
    using CheckRow = FunctionRef<void(const Block& block, std::size_t i)>;

    WindowLayers(const Call& call, Rows& rows, CheckRow check_row);
    WindowLayers(const WindowLayers&) = delete;
    WindowLayers& operator=(const WindowLayers&) = delete;

    GeometryValues& a() { return layers_[0]; }
    GeometryValues& b() { return layers_[1]; }

    // Returns the place in the partition of a row of the match, in which b's rows follow a's.
    Index partition_row(std::size_t row) const {
        return row < rows_[0].size() ? rows_[0][row] : rows_[1][row - rows_[0].size()];
    }

    static Cost forecast(double rows, double bytes_per_value);

private:
    std::array<GeometryValues, 2> read(const Call& call, Rows& rows, CheckRow check_row);

    std::array<Vector<Index>, 2> rows_;
    std::array<GeometryValues, 2> layers_;
};

}  // namespace shoal::pg
