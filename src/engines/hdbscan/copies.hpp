// Finds the rows that are copies of each other, so that only one of each stack has to be indexed.
#pragma once

#include "core/algorithms.hpp"
#include "spatial/points/coordinates.hpp"

namespace shoal::hdbscan {

// Copies have the same numbers, or under an angular metric the same direction.
struct CopyTest {
    spatial::Coordinates points;
    // This is each row's largest magnitude under an angular metric, and otherwise null.
    const double* scales;

    SHOAL_HD double number(Index row, std::size_t d) const {
        return scales == nullptr ? points.at(row, d) : points.at(row, d) / scales[row];
    }

    SHOAL_HD std::uint64_t hash(Index row) const {
        std::uint64_t result = 0;
        // The terms of a sum need not wait for each other.
        for (std::size_t d = 0; d < points.dimensions; ++d) result += spatial::hash_with(d, number(row, d));
        return result;
    }

    SHOAL_HD bool are_copies(Index a, Index b) const {
        std::size_t d = 0;
        while (d < points.dimensions && number(a, d) == number(b, d)) ++d;
        return d == points.dimensions;
    }

    // Returns the bucket of a hash table that holds the row's original, which the row itself may become. Of
    // parallel vectors that is the shortest, so that rounding does not depend on the order of the rows.
    SHOAL_HD Index enter(Index row, std::span<Index> table) const {
        for (std::size_t bucket = (hash(row) >> 32) * table.size() >> 32;;
             bucket = bucket + 1 < table.size() ? bucket + 1 : 0) {
            Index held = atomic::load(table[bucket]);
            if (held == no_index) held = atomic::compare_exchange(table[bucket], Index{no_index}, row);
            if (held != no_index && !are_copies(held, row)) continue;
            while (held != no_index && scales != nullptr && scales[row] < scales[held])
                held = atomic::compare_exchange(table[bucket], held, row);
            return static_cast<Index>(bucket);
        }
    }
};

// Returns each row's *original*, which is one row for all of a stack, or no_index if the row is isolated.
template <class Device>
ArrayOn<Device, Index> find_originals(Device& device, spatial::Coordinates points, spatial::Metric metric) {
    device.job().enter("finding copies");
    const std::size_t grain = divide_up(1 << 12, points.dimensions);
    ArrayOn<Device, double> scales(is_angular(metric) ? points.rows : 0);
    double* scale = scales.empty() ? nullptr : scales.data();
    const auto measure = [=] SHOAL_HD(std::size_t row) {
        double largest = 0;
        for (std::size_t d = 0; d < points.dimensions; ++d)
            largest = std::max(largest, std::abs(points.at(row, d)));
        scale[row] = largest;
    };
    device.for_each(scales.size(), measure, grain);

    auto buckets = filled(device, 2 * points.rows, no_index);
    const std::span<Index> table(buckets.data(), buckets.size());
    const CopyTest test{points, scale};
    ArrayOn<Device, Index> originals(points.rows);
    Index* original = originals.data();
    const auto enter = [=] SHOAL_HD(std::size_t row) {
        original[row] =
            points.is_isolated(metric, row) ? no_index : test.enter(static_cast<Index>(row), table);
    };
    device.for_each(points.rows, enter, grain);
    device.for_each(points.rows, [=] SHOAL_HD(std::size_t row) {
        if (original[row] != no_index) original[row] = table[original[row]];
    });
    return originals;
}

// Returns the numbers of some rows. It is empty if `numbers` is null.
template <class Device, class T>
ArrayOn<Device, T> gather_rows(Device& device, const T* numbers, std::size_t dimensions,
                               std::span<const Index> rows) {
    ArrayOn<Device, T> result(numbers == nullptr ? 0 : rows.size() * dimensions);
    T* out = result.data();
    device.for_each(result.size(), [=] SHOAL_HD(std::size_t i) {
        out[i] = numbers[rows[i / dimensions] * dimensions + i % dimensions];
    });
    return result;
}

}  // namespace shoal::hdbscan
