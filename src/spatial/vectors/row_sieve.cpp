#include "spatial/vectors/row_sieve.hpp"

#include "core/portable.hpp"

namespace shoal::spatial {

using lanes::Mask;

RowSieve::RowSieve(Cpu& cpu, const CellPairs& cells, const PairBlock& strip)
    : cells_(cells), arrays_(strip.rows, cells.queries.sketch.points.dimensions), rows_(arrays_.view()) {
    const auto& [sketch, view] = cells.queries;
    copy_to_panels(cpu, sketch, {sketch.rows + strip.first_row, strip.rows}, rows_);
    own_products_ = multiply_by_own_centres(cpu, rows_, {view.cell_of + strip.first_row, strip.rows}, view);
    own_products_.resize(PairBlock::padded(strip.rows), 0);
}

// Returns the rows of the band that may have a vector of the index's cell in reach.
Mask RowSieve::rows_in_reach(const PairBlock& block, Index band, Index cell, const float* reaches) const {
    const CellsView& index = cells_.index.cells;
    const Index row = band * lanes::count;
    const Index size = std::min(lanes::count, block.rows - row);
    const Index* cell_of = cells_.queries.cells.cell_of + block.first_row + row;
    const Index centre = index.centre_of(cell);
    lanes::Each<float> products;
    bool has_products = false;
    Mask wanted = 0;
    // The rows of one cell follow each other.
    for (Index begin = 0, end = 0; begin < size; begin = end) {
        const Index own = cell_of[begin];
        end = own == cell_of[size - 1]
                  ? size
                  : partition_point(begin, size, [&](Index i) { return cell_of[i] == own; });
        const float gap = cells_.gap(own, cell);
        Mask near = lanes::first(end) & ~lanes::first(begin) &
                    lanes::where([&](std::size_t lane) { return gap <= reaches[row + lane]; });
        const Index own_centre = index.centre_of(own);
        if (near != 0 && own_centre != centre) {
            if (!std::exchange(has_products, true)) products = rows_.products(band, index.vectors.of(centre));
            const Divide divide = index.divide(own_centre, centre);
            const float theirs = index.clearance(cell, own);
            near &= lanes::where([&](std::size_t lane) {
                return divide.clearance(own_products_[row + lane] - products[lane],
                                        rows_.lengths[row + lane]) +
                           theirs <=
                       reaches[row + lane];
            });
        }
        wanted |= near;
    }
    return wanted;
}

const Mask* RowSieve::select(Cpu& cpu, const PairBlock& block, const float* reaches) {
    // With more cells than this in a tile, the products would cost about as much as they save.
    constexpr Index most_cells = 8;
    constexpr Index tile_bands = PairBlock::tile / lanes::count;
    const Index bands = block.bands();
    wanted_.resize(std::size_t{bands} * block.width);
    const auto select_tile = [&](Index i) {
        const Index first_band = i / block.width * tile_bands;
        const Index step = i % block.width;
        const Index tile = block.column_tile(first_band * lanes::count, step);
        if (tile == no_index) return;
        const auto [first, last] = cells_.index.cells_from(tile * PairBlock::tile, no_index);
        for (Index band = first_band; band < std::min(first_band + tile_bands, bands); ++band) {
            count_work();
            const Mask present = lanes::first(block.rows - band * lanes::count);
            Mask wanted = last - first < most_cells ? 0 : present;
            for (Index cell = first; cell <= last && wanted != present; ++cell)
                wanted |= rows_in_reach(block, band, cell, reaches);
            wanted_[step * bands + band] = wanted;
        }
    };
    lanes::for_each_group(cpu, std::size_t{PairBlock::tiles_in(block.rows)} * block.width, select_tile);
    return wanted_.data();
}

}  // namespace shoal::spatial
