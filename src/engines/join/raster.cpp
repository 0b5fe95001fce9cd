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
void for_each_edge(const geometry::Shapes& shapes, std::size_t first, std::size_t end, const Visit& visit) {
    for (Index path = shapes.first_paths[first]; path < shapes.first_paths[end]; ++path) {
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

CellGrid grid_for_polygons(const geometry::Shapes& shapes, std::size_t first, std::size_t end,
                           const Rectangle& box) {
    constexpr double few_vertices = 12;
    constexpr double cells_per_vertex = 16;
    constexpr double most_cells = 1 << 24;
    constexpr double most_border_cells_per_vertex = 8;
    const auto vertices = static_cast<double>(shapes.first_point(end) - shapes.first_point(first));
    if (vertices <= few_vertices) return {};
    double outline = 0;
    for_each_edge(shapes, first, end, [&](Point from, Point to) {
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
    for_each_edge(shapes, row, row + 1, [&](Point from, Point to) {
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

void apply_rule(const Job& job, const CellGrid& grid, Cover* cells, FunctionRef<bool(Point)> is_inside) {
    int questions_left = 1000;
    const auto is_clear = [](Cover cover) { return cover != Cover::border; };
    for (Index y = 0; y < grid.rows; ++y, cells += grid.columns) {
        Cover* const row_end = cells + grid.columns;
        for (Cover* run = cells; (run = std::find_if(run, row_end, is_clear)) != row_end;) {
            job.check_stop();
            Cover* const end = std::find(run, row_end, Cover::border);
            const Cover* below = y > 0 ? std::find_if(run - grid.columns, end - grid.columns, is_clear) : end;
            Cover cover = Cover::border;
            if (y > 0 && below != end - grid.columns) {
                cover = *below;
            } else if (questions_left-- > 0) {
                const Point centre = grid.point_at({static_cast<double>(run - cells) + 0.5, y + 0.5});
                cover = is_inside(centre) ? Cover::inside : Cover::outside;
            }
            run = std::fill_n(run, end - run, cover);
        }
    }
}

Vector<Owners::Owner> paint_owners(const Job& job, const geometry::Shapes& shapes,
                                   std::span<const Rectangle> boxes,
                                   FunctionRef<bool(std::size_t)> is_valid_polygon, const CellGrid& grid) {
    constexpr std::size_t most_coats = 8;
    constexpr Point margin{2 * clearance, 2 * clearance};
    Vector<Owners::Owner> owners(grid.size(), Owners::none);
    Vector<Cover> covers;
    std::size_t painted = 0;
    for (std::size_t row = 0; row < boxes.size(); ++row) {
        const auto& [low, high] = boxes[row];
        if (low[0] > high[0]) continue;
        // The row gets a raster of its own, on the cells that its box reaches.
        const Point first = grid.place({low[0], low[1]}) - margin;
        const Point corner{std::floor(first.x), std::floor(first.y)};
        const Point last = grid.place({high[0], high[1]}) + margin - corner;
        const CellGrid window{grid.point_at(corner), grid.scale, static_cast<Index>(last.x) + 1,
                              static_cast<Index>(last.y) + 1};
        painted += window.size();
        if (painted > most_coats * grid.size()) return {};
        covers.assign(window.size(), Cover::border);
        if (is_valid_polygon(row)) fill_raster(job, shapes, row, window, covers.data());
        for (Index y = 0; y < window.rows; ++y) {
            job.check_stop();
            Owners::Owner* owner = &owners[grid.cell_at(corner) + std::size_t{y} * grid.columns];
            for (const Cover cover :
                 std::span(covers).subspan(std::size_t{y} * window.columns, window.columns)) {
                const bool is_alone = cover == Cover::inside && *owner == Owners::none;
                *owner = cover == Cover::outside ? *owner
                         : is_alone              ? static_cast<Owners::Owner>(row)
                                                 : Owners::unknown;
                ++owner;
            }
        }
    }
    return owners;
}

}  // namespace shoal::join
