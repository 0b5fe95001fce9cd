#include "engines/join/raster.hpp"

#include <algorithm>

namespace shoal::join {
namespace {

// A cell counts as border if an edge comes this close to it, in units of cells.
constexpr double clearance = 1.0 / 64;

// While a raster is filled, each cell has these two bits.
constexpr std::uint8_t flips_side = 1;
constexpr std::uint8_t is_border = 2;

template <class Visit>
void for_each_edge(const geometry::Shapes& shapes, std::size_t row, const Visit& visit) {
    for (Index path = shapes.first_paths[row]; path < shapes.first_paths[row + 1]; ++path) {
        const std::span<const Point> ring = shapes.points_of_path(path);
        for (std::size_t i = 1; i < ring.size(); ++i) visit(ring[i - 1], ring[i]);
    }
}

// Marks the cells along an edge, whose ends are in units of cells. Where the edge crosses the middle line of
// a row, the cells to the right of it change sides.
void draw_edge(Point from, Point to, Index columns, std::uint8_t* cells) {
    if (from.y > to.y) std::swap(from, to);
    const auto first = static_cast<Index>(from.y - clearance);
    const auto last = static_cast<Index>(to.y + clearance);
    const auto x_at = [&](double y) {
        if (y <= from.y) return from.x;
        return y >= to.y ? to.x : from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x);
    };
    for (Index row = first; row <= last; ++row) {
        std::uint8_t* line = cells + std::size_t{row} * columns;
        const double enters = row == first ? from.x : x_at(row - clearance);
        const double leaves = row == last ? to.x : x_at(row + 1 + clearance);
        const auto end = static_cast<Index>(std::max(enters, leaves) + clearance);
        for (auto x = static_cast<Index>(std::min(enters, leaves) - clearance); x <= end; ++x)
            line[x] |= is_border;
        if (const double middle = row + 0.5; from.y <= middle && middle < to.y)
            line[static_cast<Index>(x_at(middle))] ^= flips_side;
    }
}

}  // namespace

CellGrid CellGrid::over(const Rectangle& box, double cells) {
    const Point size{box.high[0] - box.low[0], box.high[1] - box.low[1]};
    if (!(size.x > 0 && size.y > 0 && cells >= 16)) return {};
    const double columns = std::floor(std::clamp(std::sqrt(cells * size.x / size.y), 4.0, cells / 4));
    const double rows = std::floor(cells / columns);
    // The box ends a quarter of a cell before the grid does, on each side.
    const Point cell{size.x / (columns - 0.5), size.y / (rows - 0.5)};
    if (std::min(cell.x, cell.y) * clearance < 16 * tolerance_of(box, 0)) return {};
    return {Point{box.low[0], box.low[1]} - 0.25 * cell,
            {1 / cell.x, 1 / cell.y},
            static_cast<Index>(columns),
            static_cast<Index>(rows)};
}

CellGrid grid_for_polygons(const geometry::Shapes& shapes, std::size_t row, const Rectangle& box) {
    constexpr double few_vertices = 12;
    constexpr double cells_per_vertex = 16;
    constexpr double most_cells = 1 << 24;
    constexpr double most_border_cells_per_vertex = 8;
    const auto vertices = static_cast<double>(shapes.points_of_row(row).size());
    if (vertices <= few_vertices) return {};
    double outline = 0;
    for_each_edge(shapes, row, [&](Point from, Point to) {
        outline += std::abs(to.x - from.x) + std::abs(to.y - from.y);
    });
    // The outline passes through about outline / side cells.
    const double least_side = outline / (most_border_cells_per_vertex * vertices);
    return CellGrid::over(
        box, std::min({cells_per_vertex * vertices, most_cells, area_of(box) / (least_side * least_side)}));
}

void fill_raster(const Job& job, const geometry::Shapes& shapes, std::size_t row, const CellGrid& grid,
                 Cover* cells) {
    auto* bits = reinterpret_cast<std::uint8_t*>(cells);
    std::fill_n(bits, grid.size(), 0);
    for_each_edge(shapes, row, [&](Point from, Point to) {
        job.check_stop();
        draw_edge(grid.place(from), grid.place(to), grid.columns, bits);
    });
    // Each row of cells is crossed an even number of times, so the next one starts outside.
    std::uint8_t side = 0;
    for (std::size_t i = 0; i < grid.size(); ++i) {
        side ^= bits[i] & flips_side;
        cells[i] = (bits[i] & is_border) != 0 ? Cover::border : static_cast<Cover>(side);
    }
}

}  // namespace shoal::join
