// DBSCAN and k-distances in many dimensions, where no index helps. The device's filter scores all pairs in
// low precision, a block at a time, and the float8 distance decides among the few that pass.
#pragma once

#include <numbers>
#include <numeric>

#include "dbscan/links.hpp"
#include "dbscan/nearest.hpp"
#include "dbscan/sketch.hpp"

namespace shoal::dbscan {

// Specialised in cpu_filter.hpp and gpu_filter.cuh.
template <class Device>
class Filter;

// Owns what a Sketch points to.
template <class Device>
struct Sketched {
    ArrayOn<Device, double> squares;
    ArrayOn<Device, Index> rows;  // the slots' rows, then the isolated ones
    ArrayOn<Device, Rounded> rounded;
    ArrayOn<Device, float> row_biases;
    ArrayOn<Device, float> column_biases;
    Sketch sketch;
};

// Slots take the rows in steps of the golden section. Any run of slots is then a fair sample, however the
// input is sorted, and soon gives each row a good bound on its k-distance.
inline std::uint64_t golden_step(Index n) {
    auto step = static_cast<std::uint64_t>(n / std::numbers::phi);
    while (n > 0 && std::gcd(step, n) != 1) ++step;
    return step;
}

// Row biases start out as those for the reduced distance `limit`.
template <class Device>
Sketched<Device> sketch_vectors(Device& device, Coordinates points, Metric metric, const double* centre,
                                double scale, double limit) {
    device.job().enter("rounding vectors");
    const std::size_t grain = divide_up(1 << 16, points.dimensions);
    ArrayOn<Device, double> squares(points.rows);
    double* square = squares.data();
    device.for_each(
        points.rows, [=] SHOAL_HD(std::size_t i) { square[i] = points.is_finite(i) ? points.square(i) : -1; },
        grain);
    const auto order = isolated_last(device, points.rows, [=] SHOAL_HD(std::size_t i) {
        return metric == Metric::cosine ? square[i] > 0 : square[i] >= 0;
    });
    const Index slots = order.indexed;
    const Index* in_order = order.rows.data();
    const std::uint64_t step = golden_step(slots);
    ArrayOn<Device, Index> rows(points.rows);
    Index* row = rows.data();
    device.for_each(points.rows,
                    [=] SHOAL_HD(std::size_t i) { row[i] = in_order[i < slots ? i * step % slots : i]; });

    const Sketch sketch{points, metric, row, slots, square, centre, scale};
    Sketched<Device> result{std::move(squares),
                            std::move(rows),
                            ArrayOn<Device, Rounded>(slots),
                            filled(device, Block::padded(slots), Biases::never),
                            filled(device, Block::padded(slots), Biases::never),
                            sketch};
    Rounded* rounded = result.rounded.data();
    float* row_bias = result.row_biases.data();
    float* column_bias = result.column_biases.data();
    device.for_each(
        slots,
        [=] SHOAL_HD(std::size_t s) {
            rounded[s] =
                measure(sketch, static_cast<Index>(s), [](double x) { return Filter<Device>::round(x); });
            row_bias[s] = Biases::of_row(sketch, rounded[s], limit);
            column_bias[s] = Biases::of_column(sketch, rounded[s]);
        },
        grain);
    return result;
}

// Calls visit(column) for the columns that passed the filter with a row, in groups [begin, end), until it
// returns false.
template <class Device, class Visit>
SHOAL_HD void for_each_candidate(const Block& block, Index row, Index begin, Index end, Visit visit) {
    for (Index group = begin; group < end; ++group) {
        for (std::uint64_t word = block.word(row, group); word != 0; word &= word - 1) {
            const Index column = group * Block::group + Filter<Device>::column_of(lowest_bit(word));
            if (!visit(block.first_column + column)) return;
        }
    }
}

template <class Device>
void link_candidates(Device& device, Sketch sketch, Block block, double limit, Links links) {
    constexpr Index groups_per_item = 16;
    const StopToken stop = device.stop_token();
    const auto link = [=] SHOAL_HD(std::size_t item) {
        const Index row = static_cast<Index>(item) % block.rows;
        const Index begin = static_cast<Index>(item) / block.rows * groups_per_item;
        const Index slot = block.first_row + row;
        const Index diagonal = block.is_upper_triangle ? row / Block::group : 0;
        Index member = slot;
        for_each_candidate<Device>(block, row, std::max(begin, diagonal),
                                   std::min(begin + groups_per_item, block.groups()), [&](Index other) {
                                       if (other <= slot || links.are_joined(member, other)) return true;
                                       if (sketch.distance(slot, other) <= limit) links.add(slot, other);
                                       return !stop.requested();
                                   });
    };
    device.for_each(divide_up(block.groups(), groups_per_item) * block.rows, link, 256);
}

template <class Device>
Vector<Label> cluster_vectors(Device& device, Coordinates points, Metric metric, const Frame& frame,
                              double limit, const Density& density) {
    const auto centre = device.upload(frame.centre);
    const auto sketched = sketch_vectors(device, points, metric, centre.data(), frame.scale, limit);
    const Index slots = sketched.sketch.slots;
    Filter<Device> filter(device, sketched.sketch);
    const Index side = std::min(filter.side(), Block::padded(slots));
    ArrayOn<Device, std::uint64_t> words(std::size_t{side} * side / Block::group);

    return cluster_pairs(device, {sketched.rows.data(), points.rows}, density, [&](const Links& links) {
        std::size_t round = 0;
        for (Index row = 0; row < slots; row += side) {
            const std::size_t strips = divide_up(slots, side);
            for (Index column = row; column < slots; column += side) {
                device.job().enter("comparing vectors", round++, strips * (strips + 1) / 2);
                const Block block{row,
                                  std::min(side, slots - row),
                                  column,
                                  std::min(side, slots - column),
                                  row == column,
                                  sketched.row_biases.data(),
                                  sketched.column_biases.data(),
                                  words.data()};
                filter.score(block);
                link_candidates(device, sketched.sketch, block, limit, links);
            }
        }
    });
}

// Returns reduced distances. As a row's k-th nearest comes closer, so does the bound in its bias.
template <class Device>
Vector<double> k_distances_of_vectors(Device& device, Coordinates points, Metric metric, const Frame& frame,
                                      Index k) {
    const auto centre = device.upload(frame.centre);
    auto sketched = sketch_vectors(device, points, metric, centre.data(), frame.scale, infinity);
    const Sketch sketch = sketched.sketch;
    auto distances = filled(device, points.rows, k == 1 ? 0 : too_few_rows);
    if (k == 1 || k > sketch.slots) return device.download(std::move(distances));

    Filter<Device> filter(device, sketch);
    const auto batch =
        static_cast<Index>(rows_per_batch(std::min(sketch.slots, filter.max_rows()), k, Block::tile));
    const std::size_t width = std::size_t{filter.side()} * filter.side() / batch;
    const Index max_columns =
        Block::padded(static_cast<Index>(std::min<std::size_t>({width, filter.side(), sketch.slots})));
    ArrayOn<Device, std::uint64_t> words(std::size_t{batch} * max_columns / Block::group);
    ArrayOn<Device, double> heaps(std::size_t{batch} * k);
    double* heap_values = heaps.data();
    double* distance = distances.data();
    const Rounded* rounded = sketched.rounded.data();
    float* row_bias = sketched.row_biases.data();
    const StopToken stop = device.stop_token();

    for (Index first = 0; first < sketch.slots; first += batch) {
        Block block{first,    std::min(batch, sketch.slots - first), 0,           0, false,
                    row_bias, sketched.column_biases.data(),         words.data()};
        for (; block.first_column < sketch.slots; block.first_column += block.columns) {
            device.job().enter("finding nearest rows",
                               std::size_t{first / batch} * sketch.slots + block.first_column,
                               divide_up(sketch.slots, batch) * sketch.slots);
            // Doubling the columns seen lets about k more through.
            block.columns = std::min(std::clamp(block.first_column, Index{Block::tile}, max_columns),
                                     sketch.slots - block.first_column);
            filter.score(block);
            const auto search = [=] SHOAL_HD(std::size_t row) {
                const Index slot = first + static_cast<Index>(row);
                const Nearest nearest{heap_values + row, batch, k};
                if (block.first_column == 0) nearest.clear();
                for_each_candidate<Device>(
                    block, static_cast<Index>(row), 0, block.groups(), [&](Index other) {
                        nearest.offer(other == slot ? 0 : sketch.distance(slot, other));
                        return nearest.farthest() > 0 && !stop.requested();
                    });
                row_bias[slot] = Biases::of_row(sketch, rounded[slot], nearest.farthest());
                distance[sketch.rows[slot]] = nearest.farthest();
            };
            device.for_each(block.rows, search, 32);
        }
    }
    return device.download(std::move(distances));
}

}  // namespace shoal::dbscan
