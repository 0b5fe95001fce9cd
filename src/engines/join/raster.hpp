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
    Point point_at(Point place) const { return origin + Point{place.x / scale.x, place.y / scale.y}; }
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

// Returns the grid for the rows from `first` up to `end`, whose box is given. Its cells, and the work to fill
// them, are linear in the number of vertices.
CellGrid grid_for_polygons(const geometry::Shapes& shapes, std::size_t first, std::size_t end,
                           const Rectangle& box);

// Follows the even-odd rule, which is right for valid polygons.
void fill_raster(const Job& job, const geometry::Shapes& shapes, std::size_t row, const CellGrid& grid,
                 Cover* cells);

// Corrects a filled raster for another rule. It asks about one point of each area between the borders, and
// gives up on the areas after the first thousand.
void apply_rule(const Job& job, const CellGrid& grid, Cover* cells, FunctionRef<bool(Point)> is_inside);

// One raster for a whole side. A cell names the only row that comes near it, if that row covers all of it.
struct Owners {
    using Owner = std::uint16_t;
    static constexpr Owner none = 0xFFFF;
    static constexpr Owner unknown = 0xFFFE;  // All rows must be below this.

    CellGrid grid;
    const Owner* cells;

    SHOAL_HD Owner at(Point p) const {
        const Point place = grid.place(p);
        return grid.holds(place) ? cells[grid.cell_at(place)] : unknown;
    }
};

// Returns the cells of Owners, or none if the rows overlap so much that most would be unknown. A row that is
// not a valid polygon is only known to lie in its box.
Vector<Owners::Owner> paint_owners(const Job& job, const geometry::Shapes& shapes,
                                   std::span<const Rectangle> boxes,
                                   FunctionRef<bool(std::size_t row)> is_valid_polygon, const CellGrid& grid);

}  // namespace shoal::join
