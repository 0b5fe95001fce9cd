// The Overlay of cocluster.hpp, for either device.
#pragma once

#include "engines/cocluster/match.hpp"

namespace shoal::cocluster {

// Sets shared_areas[row] for each row of b's slice whose partner is in a's slice.
template <class Device>
void measure_partners(Device& device, Slice<Device>& a, Slice<Device>& b, std::span<const Index> all_partners,
                      const Tuning& tuning, Vector<double>& shared_areas) {
    const TileView tile{a.view(), b.view()};
    const auto partners = device.upload(all_partners.subspan(tile.b.first_row, tile.b.rows));
    const Index* partner = partners.data();
    const auto rows = indices_where(device, tile.b.rows, [=] SHOAL_HD(std::size_t row) {
        // A partner before the slice wraps around to a large number.
        const Index in_slice = partner[row] - tile.a.first_row;
        return in_slice < tile.a.rows && area_of(intersection(tile.a.boxes[in_slice], tile.b.boxes[row])) > 0;
    });
    PairMeasurer<Device> measurer(device, a, b, tuning);
    for (std::size_t begin = 0; begin < rows.size(); begin += tuning.batch_size) {
        device.job().enter("measuring moved polygons", begin, rows.size());
        const std::size_t size = std::min(tuning.batch_size, rows.size() - begin);
        const Index* row = rows.data() + begin;
        const auto hits = tabulate<Hit>(device, size, [=] SHOAL_HD(std::size_t i) {
            return Hit{partner[row[i]] - tile.a.first_row, tile.a.rows + row[i]};
        });
        Vector<Link> found;
        append_links(device, tile, measurer.measure({hits.data(), size}), 0, found);
        device.host().for_each(found.size(),
                               [&](std::size_t i) { shared_areas[found[i].b] = found[i].shared_area; });
    }
}

template <class Device>
class OverlayOn final : public Overlay {
public:
    // A slice that has been moved holds its points twice.
    OverlayOn(Device& device, const MatchRequest& request, Tuning tuning)
        : device_(device), tuning_(tuning), tiling_(device, request, with_half_slices(tuning)) {}

    Vector<Index> possibly_invalid_rows() override { return tiling_.possibly_invalid_rows(); }
    void move_b_back(std::span<const Point> offsets) override { tiling_.move_b_back(offsets); }
    Vector<Link> overlaps() override { return find_links(device_, tiling_, 0, tuning_); }

    Vector<double> shared_areas(std::span<const Index> partners) override {
        Vector<double> areas = filled(device_.host(), partners.size(), 0.0);
        tiling_.for_each_tile([&](Slice<Device>& a, Slice<Device>& b) {
            measure_partners(device_, a, b, partners, tuning_, areas);
        });
        return areas;
    }

private:
    static Tuning with_half_slices(Tuning tuning) {
        tuning.slice_bytes /= 2;
        return tuning;
    }

    Device& device_;
    Tuning tuning_;
    Tiling<Device> tiling_;
};

}  // namespace shoal::cocluster
