// Lets a search in many dimensions skip whole tiles of pairs, and still miss no neighbour.
//
// The slots are sorted into *cells*, each of the vectors that are nearest to one centre. A cell's *clearance*
// towards another is the least distance of its vectors from the plane halfway between the two centres. So no
// two vectors of those cells are nearer than the sum of the two clearances, which is the cells' *gap*.
//
// A single vector of noise would lower all clearances of its cell. So each centre has two cells: an inner
// one, and an outer one for the vectors that are far from it. All outer cells come after the inner ones.
//
// Distances here are Euclidean, between the vectors as a Sketch scales them. A Manhattan distance is never
// less.
#pragma once

#include <type_traits>

#include "spatial/vectors/cell_centres.hpp"
#include "spatial/vectors/pair_block.hpp"

namespace shoal::spatial {

struct CellsView {
    // This is the clearance of an empty cell.
    static constexpr float empty = 1e30F;

    Index centres = 0;       // This is 0 if the slots are not sorted into cells.
    float radius = 0;        // This is a vector's usual distance from its centre.
    float inner_radius = 0;  // A vector that is farther from its centre goes to the outer cell.
    const Index* cell_of = nullptr;
    const float* clearances = nullptr;  // The layout is [cell][centre].

    SHOAL_HD Index centre_of(Index cell) const { return cell < centres ? cell : cell - centres; }
    SHOAL_HD float clearance(Index cell, Index towards) const {
        return clearances[std::size_t{cell} * centres + centre_of(towards)];
    }
};

// Returns the least gap between the cells of a tile's rows and those of its columns, or 0 if there are so
// many cells that scoring the tile is cheaper. The rows start at the slot `row` and stop before `rows_end`,
// and so do the columns.
SHOAL_HD inline float least_gap(CellsView queries, Index row, Index rows_end, CellsView index, Index column,
                                Index columns_end) {
    constexpr Index most_gaps = 1024;
    const Index first_own = queries.cell_of[row];
    const Index first_theirs = index.cell_of[column];
    const Index last_own = queries.cell_of[std::min(row + PairBlock::tile, rows_end) - 1];
    const Index last_theirs = index.cell_of[std::min(column + PairBlock::tile, columns_end) - 1];
    if ((last_own - first_own + 1) * (last_theirs - first_theirs + 1) > most_gaps) return 0;
    float gap = HUGE_VALF;
    for (Index a = first_own; a <= last_own; ++a) {
        for (Index b = first_theirs; b <= last_theirs; ++b)
            gap = std::min(gap, queries.clearance(a, b) + index.clearance(b, a));
    }
    return gap;
}

// Estimates the share of all tiles that a search within `reach` must score.
template <class Device>
double share_of_tiles_within(Device& device, CellsView cells, Index slots, float reach) {
    if (cells.centres == 0) return 1;
    constexpr std::size_t side = 32;
    const Index within = device.reduce(
        side * side, Index{0},
        [=] SHOAL_HD(std::size_t i) -> Index {
            // The columns lie between the rows, or too much of the sample would be on the diagonal.
            const auto row = static_cast<Index>(i / side * slots / side);
            const auto column = static_cast<Index>((2 * (i % side) + 1) * slots / (2 * side));
            return least_gap(cells, row, slots, cells, column, slots) <= reach ? 1 : 0;
        },
        [] SHOAL_HD(Index a, Index b) { return a + b; });
    return static_cast<double>(within) / (side * side);
}

// This owns the arrays of a CellsView. Cells for outside queries have no centres of their own.
template <class Device>
struct Cells {
    PanelArrays<Device> centres{};
    ArrayOn<Device, Index> cell_of{};
    ArrayOn<Device, float> clearances{};
    CellsView view{};
};

// Lowers the clearances by the vectors of a batch of slots, whose cells are in ascending order.
template <class Device>
void measure_clearances(Device& device, PanelVectors vectors, std::span<const Index> cell_of,
                        PanelVectors centres, CellsView view, float* clearances) {
    const auto size = static_cast<Index>(cell_of.size());
    ArrayOn<Device, float> own_products(size);
    float* own_product = own_products.data();
    device.for_each(
        size,
        [=] SHOAL_HD(std::size_t i) {
            const float* vector = vectors.of(static_cast<Index>(i));
            const float* centre = centres.of(view.centre_of(cell_of[i]));
            float sum = 0;
            for (std::size_t d = 0; d < vectors.dimensions; ++d)
                sum += vector[d * lanes::count] * centre[d * lanes::count];
            own_product[i] = sum;
        },
        128);

    // This is four times the share of the product of two lengths that a dot product in floats can be off by.
    const float loss = static_cast<float>(vectors.dimensions + 16) * 0x1p-22F;
    const Index first_cell = device.read(cell_of.data());
    const Index cells = device.read(cell_of.data() + size - 1) - first_cell + 1;
    const Index panels = view.centres / lanes::count;
    lanes::for_each_group(device, std::size_t{cells} * panels, [=] SHOAL_HD(Index group) {
        const Index cell = first_cell + group / panels;
        const Index panel = group % panels;
        const Index begin = partition_point(Index{0}, size, [&](Index i) { return cell_of[i] < cell; });
        const Index end = partition_point(begin, size, [&](Index i) { return cell_of[i] == cell; });
        if (begin == end) return;
        // For centres c and c', this is the least x . (c - c') of the cell's vectors x.
        lanes::Each<float> least;
        lanes::every([&](std::size_t lane) { least[lane] = HUGE_VALF; });
        float longest = 0;
        PanelProducts products;
        for (Index first = begin / products_at_once * products_at_once; first < end;
             first += products_at_once) {
            centres.multiply(panel, vectors, first, products);
            SHOAL_UNROLL
            for (Index i = 0; i < products_at_once; ++i) {
                if (first + i < begin || first + i >= end) continue;
                const float own = own_product[first + i];
                longest = std::max(longest, vectors.lengths[first + i]);
                lanes::every(
                    [&](std::size_t lane) { least[lane] = std::min(least[lane], own - products[i][lane]); });
            }
        }
        // The plane's own offset is left out, because it cancels in the sum of two clearances.
        const Index centre = view.centre_of(cell);
        lanes::Each<float> apart = centres.distances(panel, centre);
        lanes::every([&](std::size_t lane) {
            constexpr float tiny = 1e-6F;
            const std::size_t other = panel * lanes::count + lane;
            const float error =
                loss * (longest + tiny) * (centres.lengths[centre] + centres.lengths[other] + tiny);
            const float clearance = apart[lane] < tiny ? 0 : (least[lane] - error) / apart[lane] - tiny;
            float& stored = clearances[std::size_t{cell} * view.centres + other];
            stored = std::min(stored, clearance);
        });
    });
}

// Sorts the slots into the cells of these centres. `rows` is the array that sketch.rows points to, and `view`
// gives the number of centres and the radii.
template <class Device>
Cells<Device> sort_into_cells(Device& device, Sketch sketch, Index* rows, PanelVectors centres,
                              CellsView view) {
    // The vectors are copied a batch at a time, which is just large enough to keep the device busy.
    constexpr std::size_t batch_elements = std::is_same_v<Device, Cpu> ? 1 << 21 : 1 << 25;
    const std::size_t slots = sketch.slots;
    const std::size_t batch = std::clamp<std::size_t>(batch_elements / sketch.points.dimensions, 1, slots);
    PanelArrays<Device> vectors(batch, sketch.points.dimensions);
    Cells<Device> cells{
        .cell_of = ArrayOn<Device, Index>(slots),
        .clearances = filled(device, std::size_t{2} * view.centres * view.centres, CellsView::empty)};

    auto squares = filled(device, slots, HUGE_VALF);
    for (std::size_t first = 0; first < slots; first += batch) {
        device.job().enter("sorting vectors into cells", first, slots);
        const auto size = static_cast<Index>(std::min(batch, slots - first));
        copy_to_panels(device, sketch, {rows + first, size}, vectors.view());
        find_nearest_centres(device, vectors.view(), size, centres, 0, view.centres, squares.data() + first,
                             cells.cell_of.data() + first);
    }
    ArrayOn<Device, Index> sorted(slots);
    Index* row = sorted.data();
    Index* cell_of = cells.cell_of.data();
    const float* square = squares.data();
    device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
        row[slot] = rows[slot];
        if (square[slot] > view.inner_radius * view.inner_radius) cell_of[slot] += view.centres;
    });
    device.sort_pairs(cells.cell_of, sorted, static_cast<int>(std::bit_width(2 * view.centres - 1)));
    row = sorted.data();
    device.for_each(slots, [=] SHOAL_HD(std::size_t slot) { rows[slot] = row[slot]; });

    for (std::size_t first = 0; first < slots; first += batch) {
        device.job().enter("measuring cells", first, slots);
        const std::size_t size = std::min(batch, slots - first);
        copy_to_panels(device, sketch, {rows + first, size}, vectors.view());
        measure_clearances(device, vectors.view(), {cells.cell_of.data() + first, size}, centres, view,
                           cells.clearances.data());
    }
    cells.view = {view.centres, view.radius, view.inner_radius, cells.cell_of.data(),
                  cells.clearances.data()};
    return cells;
}

// Makes cells of about a tile each, unless a sample shows that they would skip little. `reach` is the
// greatest distance that will be searched.
template <class Device>
Cells<Device> build_cells(Device& device, Sketch sketch, Index* rows, double reach) {
    // The clearances of this many centres take 128 MB.
    constexpr Index most_centres = 4096;
    const Index count = std::min(sketch.slots / PairBlock::tile, most_centres) / lanes::count * lanes::count;
    if (count == 0) return {};
    device.job().enter("choosing cells");
    Centres<Device> centres = choose_centres(device, sketch, count);
    // In one wide cloud, a cell is almost as wide as all the data. Its gaps are then small beside its radius.
    const bool are_compact = centres.cell_radius <= 0.85 * centres.data_radius;
    if (!are_compact && reach > 0.1 * centres.cell_radius) return {};
    refine_centres(device, centres);
    order_centres(device, centres);
    // In many dimensions, noise is about as far from every centre as from the middle of the data.
    const CellsView view{
        .centres = count, .radius = centres.cell_radius, .inner_radius = 0.7F * centres.data_radius};
    Cells<Device> cells = sort_into_cells(device, sketch, rows, centres.vectors.view(), view);
    cells.centres = std::move(centres.vectors);
    return cells;
}

// Decides which tiles a filter must score. It takes a *strip* of blocks with the same rows at a time, so a
// block without any such tile costs the device nothing.
template <class Device>
class TileMarks {
public:
    // No strip has more than `rows` rows. With cells, each block but a strip's last has `width` columns.
    TileMarks(CellsView queries, CellsView index, Index rows, Index columns, Index width)
        : queries_(queries),
          index_(index),
          columns_(columns),
          width_(width),
          marks_(index.centres == 0 ? 0 : std::size_t{tiles_in(rows)} * tiles_in(columns)),
          block_marks_(index.centres == 0 ? 0 : divide_up(columns, width)) {
        assert(queries.centres == index.centres && width % tile == 0);
    }

    // Takes the strip that starts with this block. It marks the tiles whose least gap is above `low`, and at
    // most reach(t) for tile t of the rows.
    template <class Reach>
    void mark_strip(Device& device, PairBlock first, float low, Reach reach) {
        if (index_.centres == 0) return;
        const CellsView queries = queries_;
        const CellsView index = index_;
        const Index columns = columns_;
        const Index width = width_;
        const Index row_tiles = tiles_in(first.rows);
        std::uint8_t* marks = marks_.data();
        Index* block_marks = block_marks_.data();
        device.for_each(block_marks_.size(), [=] SHOAL_HD(std::size_t i) { block_marks[i] = 0; });
        const std::size_t skipped = std::size_t{first.first_column / tile} * row_tiles;
        const auto mark = [=] SHOAL_HD(std::size_t i) {
            const auto row = static_cast<Index>(i % row_tiles * tile);
            const auto column = static_cast<Index>(first.first_column + i / row_tiles * tile);
            const float most = reach(row / tile);
            const float gap = most <= low ? low
                                          : least_gap(queries, first.first_row + row,
                                                      first.first_row + first.rows, index, column, columns);
            const bool is_wanted = gap > low && gap <= most;
            marks[skipped + i] = is_wanted ? 1 : 0;
            if (is_wanted && atomic::load(block_marks[column / width]) == 0)
                atomic::store(block_marks[column / width], Index{1});
        };
        device.for_each(std::size_t{tiles_in(columns - first.first_column)} * row_tiles, mark);
        wanted_blocks_ = device.download(block_marks_);
    }

    // Gives a block of the strip its marks. Returns false if it has no tile to score.
    bool select(PairBlock& block) const {
        if (index_.centres == 0) return true;
        block.marks = marks_.data() + std::size_t{block.first_column / tile} * tiles_in(block.rows);
        return wanted_blocks_[block.first_column / width_] != 0;
    }

private:
    static constexpr Index tile = PairBlock::tile;
    static Index tiles_in(Index slots) { return PairBlock::padded(slots) / tile; }

    CellsView queries_;
    CellsView index_;
    Index columns_;
    Index width_;
    ArrayOn<Device, std::uint8_t> marks_;
    ArrayOn<Device, Index> block_marks_;
    Vector<Index> wanted_blocks_;
};

}  // namespace shoal::spatial
