// Brings two layers to a device a piece at a time. Layers that fit are one piece each, and move once.
#pragma once

#include <array>
#include <ranges>

#include "cocluster/cocluster.hpp"
#include "cocluster/screen.hpp"

namespace shoal::cocluster {

// What rows take on a device at most, their index, tallies and scratch space included.
inline std::size_t device_bytes(const Layer& layer, Rows rows) {
    constexpr std::size_t row_bytes = 288;
    const Offsets& begin = layer.polygons[rows.begin].start;
    const Offsets& end = layer.polygons[rows.end].start;
    return (end.point - begin.point) * sizeof(Point) + (end.chunk - begin.chunk) * sizeof(Chunk) +
           (end.node - begin.node) * sizeof(Rectangle) + (end.band - begin.band) * sizeof(Band) +
           rows.size() * row_bytes;
}

// Likewise for each pair of a batch.
inline constexpr std::size_t pair_bytes = 112;

struct Including {
    SHOAL_HD Rectangle operator()(Rectangle box, const Rectangle& other) const {
        box.include(other);
        return box;
    }
};

template <class Device>
Rectangle extent_of(Device& device, PieceView piece) {
    return device.reduce(
        piece.rows, Rectangle::empty(), [=] SHOAL_HD(std::size_t row) { return piece.boxes[row]; },
        Including{});
}

template <class Device>
class Tiling {
public:
    Tiling(Device& device, const MatchRequest& request, const Tuning& tuning)
        : device_(device), a_(request.a, tuning.slice_bytes), b_(request.b, tuning.slice_bytes) {}

    Vector<Index> screen() {
        Vector<Index> suspects;
        for (Side* side : {&a_, &b_}) {
            const auto first_row = static_cast<Index>(side == &a_ ? 0 : a_.layer.rows());
            for (Cut& cut : side->cuts) {
                Piece<Device>& piece = side->load(device_, cut);
                device_.job().enter("checking validity");
                for (const Index row : suspects_in(device_, piece.view(), piece.slots())) {
                    suspects.push_back(first_row + cut.rows.begin + row);
                }
            }
        }
        return suspects;
    }

    void for_each_tile(FunctionRef<void(Piece<Device>&, Piece<Device>&)> visit) {
        for (Cut& a : a_.cuts) {
            for (Cut& b : b_.cuts) {
                if (a.extent.meets(b.extent)) visit(a_.load(device_, a), b_.load(device_, b));
            }
        }
    }

private:
    // Rows that are near in a table are often near on the ground, so most tiles of many need no visit.
    struct Cut {
        Rows rows;
        // Everything, until it has been loaded.
        Rectangle extent{{-max_coordinate, -max_coordinate}, {max_coordinate, max_coordinate}};
    };

    struct Side {
        Side(const Layer& layer, std::size_t slice_bytes) : layer(layer) {
            const auto rows = static_cast<Index>(layer.rows());
            for (Index begin = 0; begin < rows; begin = cuts.back().rows.end) {
                const auto takes_one_more = [&](Index end) {
                    return device_bytes(layer, {begin, end + 1}) <= slice_bytes;
                };
                const auto ends = std::views::iota(begin + 1, rows);
                const auto taken = std::ranges::partition_point(ends, takes_one_more) - ends.begin();
                cuts.push_back({{begin, begin + 1 + static_cast<Index>(taken)}});
            }
        }

        Piece<Device>& load(Device& device, Cut& cut) {
            if (!loaded || loaded->rows().begin != cut.rows.begin) {
                device.job().enter("loading polygons");
                loaded.emplace(device, layer, cut.rows);
                if (cuts.size() > 1) cut.extent = extent_of(device, loaded->view());
            }
            return *loaded;
        }

        const Layer& layer;
        Vector<Cut> cuts;
        std::optional<Piece<Device>> loaded;
    };

    Device& device_;
    Side a_;
    Side b_;
};

}  // namespace shoal::cocluster
