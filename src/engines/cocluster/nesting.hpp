// Tells apart polygons that lie in each other's holes, such as contour bands and isochrones.
//
// The boxes of n concentric bands all overlap, so boxes alone would give n * n pairs to measure. This file
// divides the plane by a binary space partition whose separators are the polygons' own shells, and numbers
// the cells in order. Each polygon of a nest gets the range of the cells that it reaches. Two polygons whose
// ranges are apart share no area, so the search for pairs uses the range as a third coordinate.
//
// The host builds the partition one level at a time (cell_partition.hpp). The device has the polygons' trees,
// so it tests the polygons against the shells. The ranges only save work, and no result depends on them.
#pragma once

#include "engines/cocluster/cell_partition.hpp"
#include "engines/cocluster/slice.hpp"
#include "engines/cocluster/validity.hpp"

namespace shoal::cocluster {

// Tests a polygon against the first shell of another. `lanes` threads share the polygon's chunks.
struct ShellTester {
    static constexpr Index lanes = 8;

    TileView tile;
    const ShellTest* tests;
    ShellSides* results;
    StopToken stop;

    SHOAL_HD void operator()(std::size_t task) const {
        const Outline polygon = tile.outline(tests[task / lanes].row);
        const Outline separator = tile.outline(tests[task / lanes].separator);
        const auto is_first_ring = [&](Index chunk) { return separator.chunks[chunk].ring == 0; };
        const ChunkRange shell{0, partition_point(Index{0}, separator.tree.leaves, is_first_ring)};
        const Point* shell_end = separator.points + separator.chunks[shell.end - 1].last();
        bool is_inside = false;
        bool is_outside = false;

        // A polygon can cover the shell's interior without having any ring there.
        if (task % lanes == 0) {
            is_inside = polygon.winding(separator.points[0], Perturbation::forward, polygon.all()) != 0;
        }
        for (Index chunk = task % lanes; chunk < polygon.tree.leaves; chunk += lanes) {
            const Point* points = polygon.path(chunk).points;
            // A ring that does not touch the shell is on the same side as its first vertex.
            if (polygon.chunks[chunk].first == polygon.chunks[chunk].ring) {
                (separator.winding(points[0], Perturbation::forward, shell) != 0 ? is_inside : is_outside) =
                    true;
            }
            separator.for_edges_near(polygon, chunk, 0, stop, [&](Index i, const Point* edge) {
                if (edge < shell_end && may_touch(points + i, edge)) is_inside = is_outside = true;
            });
            if (is_inside && is_outside) break;
        }
        if (is_inside) atomic::store(results[task / lanes].inside, Index{1});
        if (is_outside) atomic::store(results[task / lanes].outside, Index{1});
    }
};

// Returns true if a hollow polygon's box contains, or lies in, the boxes of `min_size` others in the index.
SHOAL_HD inline bool is_in_nest(const Rectangle& box, const RowIndex& index, const Polygon* indexed,
                                Index min_size) {
    Index nested = 0;
    Index seen = 0;
    const auto enter = [&](const Rectangle& node, StripTree::Range /*leaves*/) { return node.meets(box); };
    index.tree.search(enter, [&](Index leaf) {
        const Rectangle& other = index.tree.nodes[leaf];
        const bool one_holds_other =
            area_of(intersection(box, other)) == std::min(area_of(box), area_of(other));
        if (one_holds_other && indexed[index.rows[leaf]].is_hollow) ++nested;
        // The search gives up where most neighbours are of another kind.
        return nested < min_size && ++seen < 4 * nested + 4 * min_size;
    });
    return nested == min_size;
}

// Returns the range of cells for each row of the tile, or nothing if the tile has no large nests.
template <class Device>
ArrayOn<Device, CellRange> cell_ranges(Device& device, TileView tile, Slice<Device>& indexed,
                                       Index min_nest_size) {
    const RowIndex index = indexed.index(device);
    const Polygon* indexed_polygons = indexed.view().polygons;
    const auto nested = indices_where(device, tile.rows(), [=] SHOAL_HD(std::size_t i) {
        const auto row = static_cast<Index>(i);
        return tile.polygon(row).is_hollow &&
               is_in_nest(tile.box(row), index, indexed_polygons, min_nest_size);
    });
    if (nested.empty()) return {};
    const Index* row = nested.data();
    auto polygons = tabulate<NestedPolygon>(device, nested.size(), [=] SHOAL_HD(std::size_t i) {
        return NestedPolygon{tile.box(row[i]), row[i]};
    });

    const auto test_shells = [&](const Vector<ShellTest>& host_tests) {
        const auto tests = device.upload(host_tests);
        auto results = filled(device, tests.size(), ShellSides{});
        device.for_each(tests.size() * ShellTester::lanes,
                        ShellTester{tile, tests.data(), results.data(), device.stop_token()}, 32);
        return device.download(std::move(results));
    };
    const Vector<CellRange> host_ranges =
        partition_into_cells(device.job(), device.download(std::move(polygons)), test_shells);
    if (host_ranges.empty()) return {};

    const auto uploaded = device.upload(host_ranges);
    const CellRange* range = uploaded.data();
    auto result = filled(device, tile.rows(), CellRange{{-infinity}, {infinity}});
    CellRange* out = result.data();
    device.for_each(nested.size(), [=] SHOAL_HD(std::size_t i) { out[row[i]] = range[i]; });
    return result;
}

// Orders rows by their first cells. The rows that have no range keep their order along the Hilbert curve.
template <class Device>
ArrayOn<Device, Index> order_by_cells(Device& device, std::span<const Rectangle> boxes,
                                      const CellRange* ranges) {
    auto order = spatial::order_of_centres(device, boxes);
    const Index* row = order.data();
    auto keys = tabulate<std::uint64_t>(
        device, order.size(), [=] SHOAL_HD(std::size_t i) { return sort_key(ranges[row[i]].low[0]); });
    device.sort_pairs(keys, order);
    return order;
}

// An index over the rows of a slice whose nodes have ranges of cells as well as boxes.
template <class Device>
class NestedIndex {
public:
    NestedIndex(Device& device, const SliceView& slice, const CellRange* ranges)
        : boxes_(device, slice, order_by_cells<Device>(device, {slice.boxes, slice.rows}, ranges)),
          ranges_(device, {ranges, slice.rows}, same_order(device)) {}

    RowIndex rows() const { return boxes_.view(); }
    // These are in the same order as the nodes of rows().tree.
    const CellRange* node_ranges() const { return ranges_.view().nodes; }

private:
    ArrayOn<Device, Index> same_order(Device& device) const {
        const RowIndex index = boxes_.view();
        const auto all = indices(device, index.tree.leaves);
        return gather(device, index.rows, {all.data(), all.size()});
    }

    SliceIndex<Device> boxes_;
    spatial::BoxTree<Device, 1> ranges_;
};

}  // namespace shoal::cocluster
