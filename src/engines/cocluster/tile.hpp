// A tile is one slice of each layer. Its row numbers run through a's slice and then through b's.
#pragma once

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/slice.hpp"

namespace shoal::cocluster {

struct TileView {
    SliceView a;
    SliceView b;

    SHOAL_HD Index rows() const { return a.rows + b.rows; }
    SHOAL_HD const Rectangle& box(Index row) const {
        return row < a.rows ? a.boxes[row] : b.boxes[row - a.rows];
    }
    SHOAL_HD Outline outline(Index row) const {
        return row < a.rows ? a.outline(row) : b.outline(row - a.rows);
    }
    SHOAL_HD const Polygon& polygon(Index row) const {
        return row < a.rows ? a.polygons[row] : b.polygons[row - a.rows];
    }
    SHOAL_HD const Strip* strip(Index row) const {
        const Strip* strips = row < a.rows ? a.row_strips : b.row_strips;
        return strips == nullptr ? nullptr : strips + (row < a.rows ? row : row - a.rows);
    }
    SHOAL_HD double area(Index row) const { return polygon(row).area; }
    SHOAL_HD Index smaller(Index row, Index other) const { return area(other) < area(row) ? other : row; }
};

}  // namespace shoal::cocluster
