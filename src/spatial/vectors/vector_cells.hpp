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

namespace shoal::spatial {

// The plane halfway between two centres. Its own offset is left out, because that cancels in a gap.
struct Divide {
    static constexpr float tiny = 1e-6F;

    float per_spacing;  // This is 0 if the centres are too close to have a plane between them.
    float loss;         // This bounds the error of a projection, for each unit of the vector's length.

    // `projection` is x . (c - c') for the vector's own centre c. `length` is at least that of x.
    SHOAL_HD float clearance(float projection, float length) const {
        return (projection - loss * (length + tiny)) * per_spacing - tiny;
    }
};

struct CellsView {
    // This is the clearance of an empty cell, and a gap that no search reaches over.
    static constexpr float endless = 1e30F;

    const Index* cell_of = nullptr;  // This is null if the slots are not sorted.
    // If the cells are the islands of islands.hpp, this counts them and nothing below is set. The cell with
    // this number then has the vectors that are on no island.
    Index islands = 0;
    Index centres = 0;
    float inner_radius = 0;  // A vector that is farther from its centre goes to the outer cell.
    PanelVectors vectors{};
    const float* spacings = nullptr;    // These are the distances between the centres.
    const float* clearances = nullptr;  // The layout is [cell][centre].

    SHOAL_HD Index centre_of(Index cell) const { return cell < centres ? cell : cell - centres; }
    SHOAL_HD float clearance(Index cell, Index towards) const {
        return clearances[std::size_t{cell} * centres + centre_of(towards)];
    }
    SHOAL_HD Divide divide(Index centre, Index other) const {
        const float spacing = spacings[std::size_t{centre} * centres + other];
        // This is four times the share of the product of two lengths that a dot product in floats can be off
        // by.
        const float loss = static_cast<float>(vectors.dimensions + 16) * 0x1p-22F;
        return {spacing < Divide::tiny ? 0 : 1 / spacing,
                loss * (vectors.lengths[centre] + vectors.lengths[other] + Divide::tiny)};
    }
};

struct SortedSlots {
    Sketch sketch;
    CellsView cells;

    // Returns the first and the last cell of the 128 slots from `slot` on, of which only those before `end`
    // count.
    SHOAL_HD std::array<Index, 2> cells_from(Index slot, Index end) const {
        return {cells.cell_of[slot],
                cells.cell_of[std::min(slot + PairBlock::tile, std::min(end, sketch.slots)) - 1]};
    }
};

// Bounds the distances between the cells of the queries and those of the index, which have the same centres.
struct CellPairs {
    SortedSlots queries;
    SortedSlots index;
    // If this is given, it is the result of find_sets_of_cells(), and no pair within one set is wanted.
    const Index* sets = nullptr;

    // The gap is negative for cells with the same centre, and for no others.
    SHOAL_HD float gap(Index own, Index theirs) const {
        if (sets != nullptr && sets[own] == sets[theirs] && sets[own] != no_index) return CellsView::endless;
        if (index.cells.centre_of(own) == index.cells.centre_of(theirs)) return -1;
        return std::max(queries.cells.clearance(own, theirs) + index.cells.clearance(theirs, own), 0.0F);
    }

    // Returns the least gap between the tiles that start at these slots, or 0 if they have so many cells that
    // scoring them is cheaper.
    SHOAL_HD float least_gap(Index row, Index rows_end, Index column) const {
        constexpr Index most_gaps = 1024;
        const std::array<Index, 2> own = queries.cells_from(row, rows_end);
        const std::array<Index, 2> theirs = index.cells_from(column, no_index);
        const bool overlap = own[0] <= theirs[1] && theirs[0] <= own[1];
        if (const Index islands = index.cells.islands; islands > 0)
            return overlap || own[1] == islands || theirs[1] == islands ? -1 : CellsView::endless;
        if ((own[1] - own[0] + 1) * (theirs[1] - theirs[0] + 1) > most_gaps) return overlap ? -1 : 0;
        float least = CellsView::endless;
        for (Index a = own[0]; a <= own[1]; ++a) {
            for (Index b = theirs[0]; b <= theirs[1]; ++b) least = std::min(least, gap(a, b));
        }
        return least;
    }
};

// Returns the one set that each cell's slots are in, or no_index if there are several or none.
template <class Device>
ArrayOn<Device, Index> find_sets_of_cells(Device& device, SortedSlots slots, const Index* set_of) {
    auto sets = filled(device, 2 * slots.cells.centres, no_index);
    if (sets.empty()) return sets;
    Index* set = sets.data();
    const Index* cell_of = slots.cells.cell_of;
    device.for_each(slots.sketch.slots, [=] SHOAL_HD(std::size_t i) {
        if (i == 0 || cell_of[i] != cell_of[i - 1]) set[cell_of[i]] = set_of[i];
    });
    device.for_each(slots.sketch.slots - 1, [=] SHOAL_HD(std::size_t i) {
        if (cell_of[i] == cell_of[i + 1] && set_of[i] != set_of[i + 1])
            atomic::store(set[cell_of[i]], Index{no_index});
    });
    return sets;
}

// Estimates the share of all tiles that a search within `reach` must score.
template <class Device>
double share_of_tiles_within(Device& device, SortedSlots sorted, float reach) {
    if (sorted.cells.cell_of == nullptr) return 1;
    constexpr std::size_t side = 32;
    const Index slots = sorted.sketch.slots;
    const CellPairs pairs{sorted, sorted};
    const auto within = sum_over(device, side * side, [=] SHOAL_HD(std::size_t i) {
        // The columns lie between the rows, or too much of the sample would be on the diagonal.
        const auto row = static_cast<Index>(i / side * slots / side);
        const auto column = static_cast<Index>((2 * (i % side) + 1) * slots / (2 * side));
        return pairs.least_gap(row, slots, column) <= reach;
    });
    return static_cast<double>(within) / (side * side);
}

// This owns the arrays of a CellsView. Cells for outside queries have no centres of their own.
template <class Device>
struct Cells {
    PanelArrays<Device> centres{};
    ArrayOn<Device, float> spacings{};
    ArrayOn<Device, Index> cell_of{};
    ArrayOn<Device, float> clearances{};
    CellsView view{};
};

template <class Device>
ArrayOn<Device, float> multiply_by_own_centres(Device& device, PanelVectors vectors,
                                               std::span<const Index> cell_of, CellsView view) {
    ArrayOn<Device, float> products(cell_of.size());
    float* product = products.data();
    const auto multiply = [=] SHOAL_HD(std::size_t i) {
        const float* vector = vectors.of(static_cast<Index>(i));
        const float* centre = view.vectors.of(view.centre_of(cell_of[i]));
        float sum = 0;
        for (std::size_t d = 0; d < vectors.dimensions; ++d)
            sum += vector[d * lanes::count] * centre[d * lanes::count];
        product[i] = sum;
    };
    device.for_each(cell_of.size(), multiply, 128);
    return products;
}

// Lowers the clearances by the vectors of a batch of slots, whose cells are in ascending order.
template <class Device>
void measure_clearances(Device& device, PanelVectors vectors, std::span<const Index> cell_of, CellsView view,
                        float* clearances) {
    const auto size = static_cast<Index>(cell_of.size());
    const auto own_products = multiply_by_own_centres(device, vectors, cell_of, view);
    const float* own_product = own_products.data();
    const Index first_cell = device.read(cell_of.data());
    const Index cells = device.read(cell_of.data() + size - 1) - first_cell + 1;
    const Index panels = view.centres / lanes::count;
    lanes::for_each_group(device, std::size_t{cells} * panels, [=] SHOAL_HD(Index group) {
        const Index cell = first_cell + group / panels;
        const Index panel = group % panels;
        const Index begin = partition_point(Index{0}, size, [&](Index i) { return cell_of[i] < cell; });
        const Index end = partition_point(begin, size, [&](Index i) { return cell_of[i] == cell; });
        if (begin == end) return;
        count_work((end - begin) / 2);
        // For centres c and c', this is the least x . (c - c') of the cell's vectors x.
        lanes::Each<float> least;
        lanes::every([&](std::size_t lane) { least[lane] = HUGE_VALF; });
        float longest = 0;
        PanelProducts products;
        for (Index first = begin / products_at_once * products_at_once; first < end;
             first += products_at_once) {
            view.vectors.multiply(panel, vectors, first, products);
            SHOAL_UNROLL
            for (Index i = 0; i < products_at_once; ++i) {
                if (first + i < begin || first + i >= end) continue;
                const float own = own_product[first + i];
                longest = std::max(longest, vectors.lengths[first + i]);
                lanes::every(
                    [&](std::size_t lane) { least[lane] = std::min(least[lane], own - products[i][lane]); });
            }
        }
        lanes::every([&](Index lane) {
            const Index other = panel * lanes::count + lane;
            float& stored = clearances[std::size_t{cell} * view.centres + other];
            stored =
                std::min(stored, view.divide(view.centre_of(cell), other).clearance(least[lane], longest));
        });
    });
}

// Sorts the slots into the cells of the view's centres. `rows` is the array that sketch.rows points to.
template <class Device>
Cells<Device> sort_into_cells(Device& device, Sketch sketch, Index* rows, CellsView view) {
    // The vectors are copied a batch at a time, which is just large enough to keep the device busy.
    constexpr std::size_t batch_elements = std::is_same_v<Device, Cpu> ? 1 << 21 : 1 << 25;
    const std::size_t slots = sketch.slots;
    const std::size_t batch = std::clamp<std::size_t>(batch_elements / sketch.points.dimensions, 1, slots);
    PanelArrays<Device> vectors(batch, sketch.points.dimensions);
    Cells<Device> cells{
        .cell_of = ArrayOn<Device, Index>(slots),
        .clearances = filled(device, std::size_t{2} * view.centres * view.centres, CellsView::endless)};

    auto squares = filled(device, slots, HUGE_VALF);
    for (std::size_t first = 0; first < slots; first += batch) {
        device.job().enter("sorting vectors into cells", first, slots);
        const auto size = static_cast<Index>(std::min(batch, slots - first));
        copy_to_panels(device, sketch, {rows + first, size}, vectors.view());
        find_nearest_centres(device, vectors.view(), size, view.vectors, 0, view.centres,
                             squares.data() + first, cells.cell_of.data() + first);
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
        measure_clearances(device, vectors.view(), {cells.cell_of.data() + first, size}, view,
                           cells.clearances.data());
    }
    cells.view = view;
    cells.view.cell_of = cells.cell_of.data();
    cells.view.clearances = cells.clearances.data();
    return cells;
}

template <class Device>
Cells<Device> build_cells(Device& device, Sketch sketch, Index* rows, Centres<Device> centres) {
    refine_centres(device, centres);
    order_centres(device, centres);
    auto spacings = measure_spacings(device, centres.vectors.view(), centres.count);
    // In many dimensions, noise is about as far from every centre as from the middle of the data.
    const CellsView view{.centres = centres.count,
                         .inner_radius = 0.7F * centres.data_radius,
                         .vectors = centres.vectors.view(),
                         .spacings = spacings.data()};
    Cells<Device> cells = sort_into_cells(device, sketch, rows, view);
    cells.centres = std::move(centres.vectors);
    cells.spacings = std::move(spacings);
    return cells;
}

}  // namespace shoal::spatial
