// Runs the steps of finding changes on either device:
//   1. Estimate the offset of each polygon of b, and move it back (alignment/alignment.hpp).
//   2. Measure all pairs that overlap, as a match does.
//   3. Divide the linked rows into groups (grouping/grouping.hpp), and name their changes (change_table.hpp).
//   4. Measure the 1:1 pairs that differ once more, with their centroids laid together.
#pragma once

#include "engines/changes/alignment/alignment.hpp"
#include "engines/changes/change_table.hpp"
#include "engines/cocluster/match.hpp"

namespace shoal::cocluster {

// Sets shared_areas[row] for each row of b's slice whose partner is in a's slice.
template <class Device>
void measure_partners(Device& device, Slice<Device>& a, Slice<Device>& b, const Vector<Index>& all_partners,
                      const Tuning& tuning, Vector<double>& shared_areas) {
    const TileView tile{a.view(), b.view()};
    const auto partners = device.upload(std::span(all_partners).subspan(tile.b.first_row, tile.b.rows));
    const Index* partner = partners.data();
    const auto rows = indices_where(device, tile.b.rows, [=] SHOAL_HD(std::size_t row) {
        // A partner before the slice wraps around to a large number.
        const Index in_slice = partner[row] - tile.a.first_row;
        return in_slice < tile.a.rows && area_of(intersection(tile.a.boxes[in_slice], tile.b.boxes[row])) > 0;
    });
    ArrayOn<Device, Hit> hits(std::min(rows.size(), tuning.batch_size));
    PairMeasurer<Device> measurer(device, a, b, tuning);
    for (std::size_t begin = 0; begin < rows.size(); begin += hits.size()) {
        device.job().enter("measuring moved polygons", begin, rows.size());
        const std::size_t size = std::min(hits.size(), rows.size() - begin);
        const Index* row = rows.data() + begin;
        Hit* hit = hits.data();
        device.for_each(size, [=] SHOAL_HD(std::size_t i) {
            hit[i] = {partner[row[i]] - tile.a.first_row, tile.a.rows + row[i]};
        });
        Vector<Link> found;
        append_links(device, tile, measurer.measure({hit, size}), 0, found);
        device.host().for_each(found.size(),
                               [&](std::size_t i) { shared_areas[found[i].b] = found[i].shared_area; });
    }
}

template <class Device>
ChangesResult changes_on(Device& device, const ChangesRequest& request, Tuning tuning) {
    // A slice that has been moved holds its points twice.
    tuning.slice_bytes /= 2;
    Tiling<Device> tiling(device, request, tuning);
    if (!request.assume_valid) {
        if (Vector<Index> rows = tiling.possibly_invalid_rows(); !rows.empty())
            return {.possibly_invalid = std::move(rows)};
    }
    Cpu& cpu = device.host();
    device.job().enter("describing polygons");
    const Vector<Feature> a = describe_polygons(cpu, request.a);
    const Vector<Feature> b = describe_polygons(cpu, request.b);

    Alignment alignment{};
    if (request.max_shift > 0) {
        // Unlike the outlines, the centroids cannot be sent to a GPU in slices.
        const bool fits = alignment_bytes(a.size(), b.size()) <= device.available_bytes();
        alignment = fits ? align(device, a, b, request.max_shift) : align(cpu, a, b, request.max_shift);
        tiling.move_b_back(alignment.offsets);
    } else {
        alignment.offsets = filled(cpu, b.size(), Point{0, 0});
    }

    ChangeTable table(cpu, request, a, b, alignment.offsets, find_links(device, tiling, 0, tuning));
    if (const PossibleMoves& moves = table.possible_moves(); !moves.is_empty) {
        tiling.move_b_back(moves.offsets);
        Vector<double> shared_areas = filled(cpu, b.size(), 0.0);
        tiling.for_each_tile([&](Slice<Device>& a_slice, Slice<Device>& b_slice) {
            measure_partners(device, a_slice, b_slice, moves.partners, tuning, shared_areas);
        });
        table.name_moves(shared_areas);
    }
    ChangesResult result = std::move(table).finish();
    result.lacks_evidence = alignment.lacks_evidence;
    return result;
}

}  // namespace shoal::cocluster
