// Sorts points along a Hilbert curve that adapts to their scale. Every tree gets its order from here.
//
// A *run* of points is sorted by cell, in a grid over the cube around the run. The first run is all points.
// The points that crowd into one cell become a run of the next round, with a cube of their own. So a far
// outlier costs one more round rather than spoiling the order, and duplicates end up together.
#pragma once

#include <bit>

#include "core/portable.hpp"
#include "geometry/box.hpp"
#include "spatial/lanes.hpp"
#include "spatial/order/hilbert_key.hpp"
#include "spatial/order/row_order.hpp"

namespace shoal::spatial {

using geometry::Box;

// The runs of one round are sorted together, as one array of *items*. Run r begins at start[r] in the whole
// order, and at offset[r] among the items.
struct Runs {
    const Index* start;
    const Index* offset;
    Index size;

    SHOAL_HD Index run_of(std::size_t item) const {
        return partition_point(Index{1}, size, [&](Index r) { return offset[r] <= item; }) - 1;
    }
    SHOAL_HD std::size_t place(Index run, std::size_t item) const {
        return start[run] + (item - offset[run]);
    }
};

// A box that threads can grow together. It holds the sort keys of its low corner and the inverted sort keys
// of its high corner, so that an atomic minimum moves either corner outwards.
template <int Axes>
struct SharedBox {
    std::array<std::uint64_t, Axes> low;
    std::array<std::uint64_t, Axes> high;

    static SharedBox empty() {
        SharedBox box{};
        box.low.fill(~std::uint64_t{0});
        box.high = box.low;
        return box;
    }

    SHOAL_HD void include(const Box<Axes>& box) {
        for (int d = 0; d < Axes; ++d) {
            atomic::min(low[d], sort_key(box.low[d]));
            atomic::min(high[d], ~sort_key(box.high[d]));
        }
    }

    // These two return half of a length, because the whole could overflow.
    SHOAL_HD double half_offset(double x, int d) const { return x / 2 - from_sort_key(low[d]) / 2; }
    SHOAL_HD double half_side() const {
        double side = 0;
        for (int d = 0; d < Axes; ++d) side = std::max(side, half_offset(from_sort_key(~high[d]), d));
        return side;
    }
};

template <int Axes, class Device, class Position>
ArrayOn<Device, SharedBox<Axes>> boxes_of_runs(Device& device, Runs runs, Index items, const Index* order,
                                               Position position) {
    // This many items share one atomic update of their run's box.
    constexpr std::size_t chunk = 32;
    auto boxes = filled(device, runs.size, SharedBox<Axes>::empty());
    SharedBox<Axes>* shared = boxes.data();
    device.for_each(divide_up(items, chunk), [=] SHOAL_HD(std::size_t c) {
        const std::size_t end = std::min<std::size_t>((c + 1) * chunk, items);
        std::size_t item = c * chunk;
        for (Index run = runs.run_of(item); item < end; ++run) {
            auto box = Box<Axes>::empty();
            for (; item < end && item < runs.offset[run + 1]; ++item) {
                const std::array<double, Axes> point = position(order[runs.place(run, item)]);
                box.include({point, point});
            }
            shared[run].include(box);
        }
    });
    return boxes;
}

// Sorts the indexed rows by position(row), which must be finite. Up to `crowd` rows may stay unsorted in one
// cell, so pass the number that the tree puts under one node.
template <int Axes, class Device, class Position>
void sort_along_curve(Device& device, RowOrder<Device>& row_order, Index crowd, Position position) {
    // A cell takes 32 to 36 bits of a key, which leaves the higher bits for the run.
    constexpr int bits = (31 + Axes) / Axes;
    constexpr int cell_bits = bits * Axes;
    Index* order = row_order.rows.data();
    const Index n = row_order.indexed;

    if (n <= crowd) return;
    // There is one run. Scanning {n, n} makes its offsets {0, n}.
    auto starts = filled(device, 1, Index{0});
    auto offsets = filled(device, 2, n);
    Index items = device.exclusive_scan(offsets) / 2;
    while (items > 0) {
        count_work(divide_up(items, lanes::count));
        const Runs runs{starts.data(), offsets.data(), static_cast<Index>(starts.size())};
        const auto boxes = boxes_of_runs<Axes>(device, runs, items, order, position);
        const SharedBox<Axes>* box = boxes.data();

        // Sort the items by run and cell. The keys have a loop of their own, so that it vectorises.
        ArrayOn<Device, std::uint64_t> keys(items);
        ArrayOn<Device, Index> rows(items);
        std::uint64_t* key = keys.data();
        Index* row = rows.data();
        lanes::for_each_group(device, divide_up(items, lanes::count), [=] SHOAL_HD(Index group) {
            const Index first = group * lanes::count;
            const lanes::Mask present = lanes::first(items - first);
            std::array<lanes::Each<std::uint32_t>, Axes> cells;
            lanes::each(present, [&](Index lane) {
                const Index item = first + lane;
                const Index run = runs.run_of(item);
                row[item] = order[runs.place(run, item)];
                key[item] = std::uint64_t{run} << cell_bits;
                const std::array<double, Axes> point = position(row[item]);
                const double side = box[run].half_side();
                for (int d = 0; d < Axes; ++d) {
                    const double share = side > 0 ? box[run].half_offset(point[d], d) / side : 0;
                    cells[d][lane] = static_cast<std::uint32_t>(share * ((1 << bits) - 1));
                }
            });
            lanes::Each<std::uint64_t> on_curve;
            lanes::every([&](Index lane) {
                std::array<std::uint32_t, Axes> cell{};
                for (int d = 0; d < Axes; ++d) cell[d] = cells[d][lane];
                on_curve[lane] = hilbert_key(cell, bits);
            });
            lanes::each(present, [&](Index lane) { key[first + lane] |= on_curve[lane]; });
        });
        assert(cell_bits + std::bit_width(runs.size - 1) <= 64);
        device.sort_pairs(keys, rows, cell_bits + static_cast<int>(std::bit_width(runs.size - 1)));
        key = keys.data();
        row = rows.data();
        device.for_each(items,
                        [=] SHOAL_HD(std::size_t i) { order[runs.place(runs.run_of(i), i)] = row[i]; });

        // Each crowded cell becomes a run, unless its own run was all copies of one point.
        auto crowded = indices_where(device, items - crowd, [=] SHOAL_HD(std::size_t i) {
            return key[i] == key[i + crowd] && (i == 0 || key[i - 1] != key[i]) &&
                   box[key[i] >> cell_bits].half_side() > 0;
        });
        if (crowded.empty()) return;
        auto sizes = filled(device, crowded.size() + 1, Index{0});
        Index* start = crowded.data();
        Index* size = sizes.data();
        device.for_each(crowded.size(), [=] SHOAL_HD(std::size_t r) {
            const Index first = start[r];
            size[r] = partition_point(first, items, [&](Index i) { return key[i] == key[first]; }) - first;
            start[r] = static_cast<Index>(runs.place(runs.run_of(first), first));
        });
        items = device.exclusive_scan(sizes);
        starts = std::move(crowded);
        offsets = std::move(sizes);
    }
}

}  // namespace shoal::spatial
