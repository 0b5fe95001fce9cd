// Divides two layers into slices that fit on the device, and visits every pair of slices that may overlap. A
// layer that fits is a single slice, and is copied only once.
#pragma once

#include <array>
#include <ranges>

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/validity.hpp"

namespace shoal::cocluster {

// Returns an upper bound on the device memory that these rows need, with their index, sums and scratch space.
inline std::size_t device_bytes(const Layer& layer, RowRange rows) {
    constexpr std::size_t row_bytes = 288;
    const Offsets& begin = layer.polygons[rows.begin].start;
    const Offsets& end = layer.polygons[rows.end].start;
    return (end.point - begin.point) * sizeof(Point) + (end.chunk - begin.chunk) * sizeof(EdgeChunk) +
           (end.node - begin.node) * sizeof(Rectangle) + (end.strip - begin.strip) * sizeof(Strip) +
           rows.size() * row_bytes;
}

// This is the same bound for each pair of a batch.
inline constexpr std::size_t pair_bytes = 112;

template <class Device>
Rectangle extent_of(Device& device, SliceView slice) {
    const auto unite = [] SHOAL_HD(Rectangle box, const Rectangle& other) {
        box.include(other);
        return box;
    };
    return device.reduce(
        slice.rows, Rectangle::empty(), [=] SHOAL_HD(std::size_t row) { return slice.boxes[row]; }, unite);
}

template <class Device>
class Tiling {
public:
    Tiling(Device& device, const MatchRequest& request, const Tuning& tuning)
        : device_(device),
          assumes_valid_(request.assume_valid),
          a_(request.a, tuning.slice_bytes),
          b_(request.b, tuning.slice_bytes) {}

    Vector<Index> possibly_invalid_rows() {
        Vector<Index> rows;
        if (assumes_valid_) return rows;
        for (Side* side : {&a_, &b_}) {
            const auto first_row = static_cast<Index>(side == &a_ ? 0 : a_.layer.rows());
            for (SliceBounds& bounds : side->slices) {
                Slice<Device>& slice = side->load(device_, bounds);
                device_.job().enter("checking validity");
                for (const Index row : find_possibly_invalid(device_, slice.view(), slice.slots())) {
                    rows.push_back(first_row + bounds.rows.begin + row);
                }
            }
        }
        return rows;
    }

    // From now on, each row of b lies at its place in the layer minus its offset. Keep the offsets alive.
    void move_b_back(std::span<const Point> offsets) {
        b_.offsets = offsets;
        for (SliceBounds& bounds : b_.slices) bounds = {bounds.rows};
        if (b_.loaded) b_.loaded->move_back(device_, offsets);
    }

    void for_each_tile(FunctionRef<void(Slice<Device>&, Slice<Device>&)> visit) {
        for (SliceBounds& a : a_.slices) {
            for (SliceBounds& b : b_.slices) {
                if (a.extent.meets(b.extent)) visit(a_.load(device_, a), b_.load(device_, b));
            }
        }
    }

private:
    // Rows that are close in a table are often close on the ground, so the slices' extents rule out most
    // tiles.
    struct SliceBounds {
        RowRange rows;
        // This is the whole plane until the slice has been loaded.
        Rectangle extent{{-max_coordinate, -max_coordinate}, {max_coordinate, max_coordinate}};
    };

    // The slices of one layer. Only one of them is on the device at a time.
    struct Side {
        Side(const Layer& layer, std::size_t slice_bytes) : layer(layer) {
            const auto rows = static_cast<Index>(layer.rows());
            for (Index begin = 0; begin < rows; begin = slices.back().rows.end) {
                const auto takes_one_more = [&](Index end) {
                    return device_bytes(layer, {begin, end + 1}) <= slice_bytes;
                };
                const auto ends = std::views::iota(begin + 1, rows);
                const auto taken = std::ranges::partition_point(ends, takes_one_more) - ends.begin();
                slices.push_back({{begin, begin + 1 + static_cast<Index>(taken)}});
            }
        }

        Slice<Device>& load(Device& device, SliceBounds& bounds) {
            if (!loaded || loaded->rows().begin != bounds.rows.begin) {
                device.job().enter("loading polygons");
                loaded.emplace(device, layer, bounds.rows);
                if (!offsets.empty()) loaded->move_back(device, offsets);
                if (slices.size() > 1) bounds.extent = extent_of(device, loaded->view());
            }
            return *loaded;
        }

        const Layer& layer;
        std::span<const Point> offsets;
        Vector<SliceBounds> slices;
        std::optional<Slice<Device>> loaded;
    };

    Device& device_;
    bool assumes_valid_;
    Side a_;
    Side b_;
};

}  // namespace shoal::cocluster
