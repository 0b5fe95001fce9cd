// Decides which tiles of columns each tile of queries must be scored against, and in which order.
//
// The queries go a *strip* at a time. Without cells, a strip passes over all columns. With cells, each of its
// tiles takes the tiles of columns from the least gap up, and stops where the gap is beyond its reach. So the
// first few give tight bounds, and a search whose reach shrinks never comes to the far ones.
#pragma once

#include <optional>

#include "spatial/vectors/row_sieve.hpp"

namespace shoal::spatial {

// A *key* has a tile of the strip in its high bits, and the leading bits of a gap in the others.
struct TileKeys {
    static constexpr int gap_bits = 20;
    static constexpr int dropped_bits = 31 - gap_bits;
    static constexpr Index most_tiles = (Index{1} << (32 - gap_bits)) - 1;

    // Only tiles that share a centre have a negative gap. They come first.
    SHOAL_HD static std::uint32_t of(Index tile, float gap) {
        return tile << gap_bits |
               (gap < 0 ? 0 : std::max(std::bit_cast<std::uint32_t>(gap + 0.0F) >> dropped_bits, 1U));
    }
    SHOAL_HD static float least_gap(std::uint32_t key) {
        return std::bit_cast<float>(key << (32 - gap_bits) >> 1);
    }
};

// Returns the greatest reach in a tile of the first `rows` rows.
SHOAL_HD inline float greatest_reach(const float* reaches, Index rows, std::size_t tile) {
    float reach = -HUGE_VALF;
    for (std::size_t row = tile * PairBlock::tile; row < (tile + 1) * PairBlock::tile && row < rows; ++row)
        reach = std::max(reach, reaches[row]);
    return reach;
}

template <class Device>
class TileOrder {
public:
    // A block has up to `most_rows` rows, and up to `most_pairs` pairs of tiles.
    TileOrder(Device& device, CellPairs cells, Index most_rows, std::size_t most_pairs)
        : cells_(cells),
          tiles_(PairBlock::tiles_in(cells.index.sketch.slots)),
          most_rows_(PairBlock::padded(most_rows)),
          most_pairs_(std::min(most_pairs, std::size_t{most_rows_} / tile * tiles_)),
          next_rows_(most_rows_),
          words_(most_pairs_ * tile * PairBlock::tile_groups),
          reaches_(filled(device, most_rows_, -HUGE_VALF)),
          tile_reaches_(most_rows_ / tile),
          chosen_(most_pairs_),
          last_live_(filled(device, 1, Index{0})) {
        assert(most_rows_ / tile <= std::min<std::size_t>(TileKeys::most_tiles, most_pairs));
    }

    // The next strip has at most this many rows.
    Index next_rows() const { return next_rows_; }
    // The caller keeps the Sketch::reach of each row of the strip here. It may lower them at any time.
    float* reaches() { return reaches_.data(); }

    // Makes the block a strip. It loses rows if their lists of tiles would take too much memory.
    void begin_strip(Device& device, PairBlock& block) {
        block.words = words_.data();
        taken_ = block.is_upper_triangle && !has_cells() ? block.first_row / tile : 0;
        if (!has_cells()) return;
        block.rows = std::min(block.rows, list_tiles(device, block) * tile);
        next_rows_ = std::min(most_rows_, 2 * PairBlock::padded(block.rows));
        if constexpr (std::is_same_v<Device, Cpu>) {
            if (cells_.index.cells.spacings != nullptr) sieve_.emplace(device, cells_, block);
        }
    }

    // Gives the block the strip's next tiles, up to `width` for each tile of rows. Returns false at the end.
    bool next(Device& device, PairBlock& block, Index width) {
        const Index row_tiles = PairBlock::tiles_in(block.rows);
        block.width = std::min({width, static_cast<Index>(most_pairs_ / row_tiles), tiles_ - taken_});
        block.first_tile = std::exchange(taken_, taken_ + block.width);
        if (block.width == 0 || !has_cells()) return block.width > 0;
        if (!choose_tiles(device, block)) return false;
        if constexpr (std::is_same_v<Device, Cpu>) {
            if (sieve_) block.wanted_rows = sieve_->select(device, block, reaches_.data());
        }
        return true;
    }

    // The next two are public only because nvcc asks that of a function with a loop body.

    // Lists the tiles in reach of each of the first tiles of rows, and returns how many of those it took.
    Index list_tiles(Device& device, PairBlock block) {
        const CellPairs cells = cells_;
        const Index tiles = tiles_;
        const auto runs = static_cast<Index>(divide_up(tiles, lanes::count));
        Index row_tiles = PairBlock::tiles_in(block.rows);
        const auto gap_of = [=] SHOAL_HD(Index row_tile, Index column_tile) {
            return cells.least_gap(block.first_row + row_tile * tile, block.first_row + block.rows,
                                   column_tile * tile);
        };
        float* tile_reach = tile_reaches_.data();
        const float* reaches = reaches_.data();
        device.for_each(row_tiles, [=]
                        SHOAL_HD(std::size_t t) { tile_reach[t] = greatest_reach(reaches, block.rows, t); });

        // A mask says which of a run of 32 tiles are in reach.
        ArrayOn<Device, lanes::Mask> masks(std::size_t{row_tiles} * runs);
        auto offsets = filled(device, masks.size() + 1, std::uint64_t{0});
        lanes::Mask* mask = masks.data();
        std::uint64_t* offset = offsets.data();
        const auto mark = [=] SHOAL_HD(std::size_t i) {
            const auto t = static_cast<Index>(i % row_tiles);
            const auto run = static_cast<Index>(i / row_tiles);
            const Index lowest = block.is_upper_triangle ? block.first_row / tile + t : 0;
            lanes::Mask near = 0;
            for (Index other = std::max(run * lanes::count, lowest);
                 other < std::min((run + 1) * lanes::count, tiles); ++other)
                near |= (gap_of(t, other) <= tile_reach[t] ? 1U : 0U) << other % lanes::count;
            mask[std::size_t{t} * runs + run] = near;
            offset[std::size_t{t} * runs + run] = bit_count(near);
        };
        device.for_each(masks.size(), mark, 64);
        std::uint64_t listed = device.exclusive_scan(offsets);
        const std::size_t room = std::min<std::size_t>(device.available_bytes() / 128, std::size_t{1} << 24);
        while (listed > room && row_tiles > 1) {
            row_tiles /= 2;
            listed = device.read(offset + std::size_t{row_tiles} * runs);
        }

        keys_ = ArrayOn<Device, std::uint32_t>(listed);
        listed_tiles_ = ArrayOn<Device, Index>(listed);
        starts_ = ArrayOn<Device, Index>(row_tiles + 1);
        std::uint32_t* key = keys_.data();
        Index* listed_tile = listed_tiles_.data();
        Index* start = starts_.data();
        const auto list = [=] SHOAL_HD(std::size_t i) {
            const auto t = static_cast<Index>(i % row_tiles);
            const auto run = static_cast<Index>(i / row_tiles);
            std::uint64_t at = offset[std::size_t{t} * runs + run];
            if (run == 0) start[t + 1] = static_cast<Index>(offset[std::size_t{t + 1} * runs]);
            if (i == 0) start[0] = 0;
            for (lanes::Mask near = mask[std::size_t{t} * runs + run]; near != 0; near &= near - 1, ++at) {
                listed_tile[at] = run * lanes::count + lowest_bit(near);
                key[at] = TileKeys::of(t, gap_of(t, listed_tile[at]));
            }
        };
        device.for_each(std::size_t{row_tiles} * runs, list, 64);
        if (listed > 0)
            device.sort_pairs(keys_, listed_tiles_,
                              TileKeys::gap_bits + static_cast<int>(std::bit_width(row_tiles)));
        return row_tiles;
    }

    // Takes each list's next tiles, as far as they are still in reach. Returns false if there are none.
    bool choose_tiles(Device& device, PairBlock& block) {
        Index* chosen = chosen_.data();
        block.column_tiles = chosen;
        const float* reaches = reaches_.data();
        const std::uint32_t* key = keys_.data();
        const Index* listed_tile = listed_tiles_.data();
        const Index* start = starts_.data();
        const PairBlock shape = block;
        Index* last_live = last_live_.data();
        const Index number = ++blocks_;
        device.for_each(PairBlock::tiles_in(block.rows), [=] SHOAL_HD(std::size_t t) {
            const float reach = greatest_reach(reaches, shape.rows, t);
            for (Index step = 0; step < shape.width; ++step) {
                const Index at = start[t] + shape.first_tile + step;
                const bool is_live = at < start[t + 1] && TileKeys::least_gap(key[at]) <= reach;
                chosen[t * shape.width + step] = is_live ? listed_tile[at] : no_index;
                if (is_live && step == 0) atomic::store(*last_live, number);
            }
        });
        return device.read(last_live) == number;
    }

private:
    static constexpr Index tile = PairBlock::tile;

    bool has_cells() const { return cells_.index.cells.cell_of != nullptr; }

    CellPairs cells_;
    Index tiles_;
    Index most_rows_;
    std::size_t most_pairs_;
    Index next_rows_;
    Index taken_ = 0;  // This counts the steps that the strip has taken.
    Index blocks_ = 0;
    ArrayOn<Device, std::uint64_t> words_;
    ArrayOn<Device, float> reaches_;
    ArrayOn<Device, float> tile_reaches_;
    // The list of row tile t lies from starts_[t] up to starts_[t + 1].
    ArrayOn<Device, Index> starts_;
    ArrayOn<Device, std::uint32_t> keys_;
    ArrayOn<Device, Index> listed_tiles_;
    ArrayOn<Device, Index> chosen_;
    ArrayOn<Device, Index> last_live_;  // This is the number of the last block that had a tile.
    std::optional<RowSieve> sieve_;
};

}  // namespace shoal::spatial
