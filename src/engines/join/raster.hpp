// A grid over a polygon that says which cells lie wholly inside it or outside it. Most points and small
// shapes are then settled without a look at any edge.
#pragma once

#include "geometry/shapes.hpp"

namespace shoal::join {

using geometry::Point;
using geometry::Rectangle;

// Returns a distance that is far greater than the rounding errors of this engine and of PostGIS, for shapes
// in this box and a search this far around them. The constant term is for PostGIS's own, which is 1e-12.
SHOAL_HD inline double tolerance_of(const Rectangle& box, double distance) {
    const double size = std::max(std::max(-box.low[0], box.high[0]), std::max(-box.low[1], box.high[1]));
    return 0x1p-40 * (size + distance) + 1e-11;
}

// Divides a box into equal cells, which are numbered row by row. It has none if `columns` is 0.
struct CellGrid {
    Point origin;
    Point scale;
    Index columns;
    Index rows;

    // Returns about this many cells around the box, or none if rounding would blur them.
    static CellGrid over(const Rectangle& box, double cells);

    // Returns the place in units of cells.
    SHOAL_HD Point place(Point p) const { return {(p.x - origin.x) * scale.x, (p.y - origin.y) * scale.y}; }
    SHOAL_HD bool holds(Point place) const {
        return place.x >= 0 && place.y >= 0 && place.x < columns && place.y < rows;
    }
    SHOAL_HD Index cell_at(Point place) const {
        return static_cast<Index>(place.y) * columns + static_cast<Index>(place.x);
    }
    std::size_t size() const { return std::size_t{columns} * rows; }
};

enum class Cover : std::uint8_t { outside, inside, border };

struct Raster {
    CellGrid grid;
    std::size_t first_cell;

    // Returns `border` unless the box is known to lie wholly on one side of the outline, and clear of it.
    SHOAL_HD Cover cover_of(const Rectangle& box, const Cover* cells) const {
        constexpr double most_cells_across = 6;
        const Point low = grid.place({box.low[0], box.low[1]});
        const Point high = grid.place({box.high[0], box.high[1]});
        if (!grid.holds(low)) return Cover::border;
        const Cover* own = cells + first_cell;
        const Cover cover = own[grid.cell_at(low)];
        if (low == high) return cover;
        if (!grid.holds(high) || std::max(high.x - low.x, high.y - low.y) > most_cells_across)
            return Cover::border;
        for (auto y = static_cast<Index>(low.y); y <= static_cast<Index>(high.y); ++y) {
            for (auto x = static_cast<Index>(low.x); x <= static_cast<Index>(high.x); ++x) {
                if (own[y * grid.columns + x] != cover) return Cover::border;
            }
        }
        return cover;
    }
};

// Returns the grid for a row of valid polygons. Its cells, and the work to fill them, are linear in the
// number of vertices.
CellGrid grid_for_polygons(const geometry::Shapes& shapes, std::size_t row, const Rectangle& box);

void fill_raster(const Job& job, const geometry::Shapes& shapes, std::size_t row, const CellGrid& grid,
                 Cover* cells);

}  // namespace shoal::join
