// Points in a hashed grid, for a search by other points at one distance. It is several times as fast as the
// tree, both to build and to search, but it cannot skip a crowd of points that is just out of reach.
//
// A cell is twice the reach across, and half the reach along x. Cells that follow each other along x have
// buckets that follow each other, so a search scans two runs of points in the plane, and four in space.
#pragma once

#include <functional>
#include <optional>

#include "core/algorithms.hpp"
#include "core/portable.hpp"
#include "engines/join/predicates.hpp"

namespace shoal::join {

template <int Axes>
struct CellHash {
    using Position = std::array<double, Axes>;
    using Cell = std::array<std::int64_t, Axes>;

    geometry::Box<Axes> reached;  // No point is in reach of a place outside this.
    double scale;                 // This is 1 / reach.
    int bits;

    SHOAL_HD Cell cell_of(const Position& position, double shift) const {
        Cell cell{};
        for (int d = 0; d < Axes; ++d)
            cell[d] = static_cast<std::int64_t>((position[d] + shift - reached.low[d]) * scale *
                                                (d == 0 ? 2 : 0.5));
        return cell;
    }

    // The steps along y and z are irrational shares of the table. With 1,024 buckets or more, they keep the
    // runs of one search apart.
    SHOAL_HD Index bucket_of(const Cell& cell) const {
        std::uint64_t share = 0x9E3779B97F4A7C15 * static_cast<std::uint64_t>(cell[1]);
        if constexpr (Axes == 3) share += 0x6A09E667F3BCC909 * static_cast<std::uint64_t>(cell[2]);
        return static_cast<Index>(((share >> (64 - bits)) + cell[0]) & ((std::uint64_t{1} << bits) - 1));
    }
};

template <int Axes>
struct PointHashView {
    using Position = std::array<double, Axes>;

    CellHash<Axes> hash;
    const Index* starts;
    const Position* positions;
    const Index* rows;

    // Calls visit(i) for each point within `reach`, after skipping the first `from` points that it scans. If
    // that returns false, this returns the `from` that goes on there. Otherwise it returns no_index.
    template <class Visit>
    SHOAL_HD Index search(const Position& position, double reach, Index from, Visit visit) const {
        if (!hash.reached.covers({position, position})) return no_index;
        const auto low = hash.cell_of(position, -reach);
        const auto high = hash.cell_of(position, reach);
        const Index buckets = Index{1} << hash.bits;
        Index passed = 0;
        // A third of the points are in reach, which no branch could predict. So they are collected as bits.
        const auto scan = [&](Index first_bucket, Index end_bucket) {
            for (Index first = starts[first_bucket]; first < starts[end_bucket]; first += 32) {
                const Index count = std::min<Index>(starts[end_bucket] - first, 32);
                count_work(count);
                std::uint32_t near = 0;
                for (Index i = 0; i < count; ++i)
                    near |= std::uint32_t{squared_chord(position, positions[first + i]) <= reach * reach}
                            << i;
                for (; near != 0; near &= near - 1) {
                    const Index i = lowest_bit(near);
                    if (passed + i >= from && !visit(first + i)) return passed + i;
                }
                passed += count;
            }
            return no_index;
        };
        for (auto cell = low; cell[Axes - 1] <= high[Axes - 1];) {
            const Index first = hash.bucket_of(cell);
            const Index end = first + static_cast<Index>(high[0] - low[0]) + 1;
            Index next = scan(first, std::min(end, buckets));
            if (next == no_index && end > buckets) next = scan(0, end - buckets);
            if (next != no_index) return next;
            if (++cell[1] > high[1] && Axes == 3) {
                cell[1] = low[1];
                ++cell[Axes - 1];
            }
        }
        return no_index;
    }
};

template <int Axes>
struct PointHash {
    using Position = std::array<double, Axes>;

    CellHash<Axes> hash;
    Vector<Index> starts{};  // Bucket b holds the points from starts[b] up to starts[b + 1].
    Vector<Position> positions{};
    Vector<Index> rows{};

    // Returns nothing if a bucket would be crowded. reach_of(box) must be at least the reach of any search in
    // that box, and 2^-40 of its coordinates.
    template <class ReachOf>
    static std::optional<PointHash> of(Cpu& cpu, const Vector<Position>& positions, const Vector<Index>& rows,
                                       const ReachOf& reach_of) {
        using Box = geometry::Box<Axes>;
        constexpr std::size_t crowd = 256;
        const std::size_t n = rows.size();
        const auto unite = [](Box box, const Box& other) {
            box.include(other);
            return box;
        };
        const Box extent = cpu.reduce(
            n, Box::empty(), [&](std::size_t i) { return Box{positions[i], positions[i]}; }, unite);
        const double reach = reach_of(extent);
        PointHash result{{extent.widened(reach), 1 / reach, std::max<int>(std::bit_width(n), 10)}};

        Vector<Index> keys(n);
        cpu.for_each(
            n, [&](std::size_t i) { keys[i] = result.hash.bucket_of(result.hash.cell_of(positions[i], 0)); });
        Vector<Index> order = indices(cpu, n);
        cpu.sort_pairs(keys, order, result.hash.bits);
        const auto is_crowded = [&](std::size_t i) { return i + crowd < n && keys[i] == keys[i + crowd]; };
        if (cpu.reduce(n, false, is_crowded, std::logical_or())) return std::nullopt;

        result.starts.resize((std::size_t{1} << result.hash.bits) + 1);
        cpu.for_each(n + 1, [&](std::size_t i) {
            std::fill(result.starts.begin() + (i == 0 ? 0 : keys[i - 1] + 1),
                      i == n ? result.starts.end() : result.starts.begin() + keys[i] + 1,
                      static_cast<Index>(i));
        });
        result.positions = gather(cpu, positions.data(), order);
        result.rows = gather(cpu, rows.data(), order);
        return result;
    }
};

}  // namespace shoal::join
