#include "engines/cocluster/cell_partition.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <numeric>
#include <optional>

namespace shoal::cocluster {
namespace {

// A cell owns the numbers from `number` up to `number + width`, and gives half of them to each of its parts.
struct Cell {
    Vector<Index> polygons;
    double number;
    double width;
};

// These are the polygons on the two sides of a separator. One that crosses it is in both.
using Halves = std::array<Vector<Index>, 2>;

// The two limits keep the partition shallow, and the number of copies small.
bool is_good_split(std::size_t whole, std::size_t first, std::size_t second) {
    assert(first + second >= whole);
    return std::max(first, second) <= whole * 3 / 4 &&
           first + second - whole <= std::max(whole / 8, max_polygons_in_leaf / 2);
}

// Looks for a line across this axis that few boxes cross. It separates nests that lie side by side.
std::optional<Halves> split_by_line(const Cell& cell, std::span<const NestedPolygon> polygons, int axis) {
    Vector<double> lows;
    Vector<double> highs;
    for (const Index i : cell.polygons) {
        lows.push_back(polygons[i].box.low[axis]);
        highs.push_back(polygons[i].box.high[axis]);
    }
    std::ranges::sort(lows);
    std::ranges::sort(highs);
    const std::size_t whole = lows.size();
    std::optional<double> best;
    std::size_t least_larger_half = whole;
    for (const double line : lows) {
        const std::size_t before = std::ranges::lower_bound(lows, line) - lows.begin();
        const std::size_t after = highs.end() - std::ranges::lower_bound(highs, line);
        if (!is_good_split(whole, before, after) || std::max(before, after) >= least_larger_half) continue;
        least_larger_half = std::max(before, after);
        best = line;
    }
    if (!best) return std::nullopt;
    Halves halves;
    for (const Index i : cell.polygons) {
        if (polygons[i].box.low[axis] < *best) halves[0].push_back(i);
        if (polygons[i].box.high[axis] >= *best) halves[1].push_back(i);
    }
    return halves;
}

// In a nest, about half of the polygons lie inside the shell of the one with the median box.
void add_shell_tests(Cell& cell, std::span<const NestedPolygon> polygons, Vector<ShellTest>& tests) {
    const auto median = cell.polygons.begin() + static_cast<std::ptrdiff_t>(cell.polygons.size() / 2);
    std::ranges::nth_element(cell.polygons, median, {}, [&](Index i) { return area_of(polygons[i].box); });
    for (const Index i : cell.polygons) tests.push_back({polygons[i].row, polygons[*median].row});
}

std::optional<Halves> split_by_shell(const Cell& cell, std::span<const ShellSides> sides) {
    Halves halves;
    for (std::size_t i = 0; i < cell.polygons.size(); ++i) {
        if (sides[i].inside != 0) halves[0].push_back(cell.polygons[i]);
        if (sides[i].outside != 0) halves[1].push_back(cell.polygons[i]);
    }
    if (!is_good_split(cell.polygons.size(), halves[0].size(), halves[1].size())) return std::nullopt;
    return halves;
}

}  // namespace

Vector<CellRange> partition_into_cells(Job& job, std::span<const NestedPolygon> polygons, ShellTesting test) {
    Vector<CellRange> ranges(polygons.size(), CellRange::empty());
    Vector<Cell> next_level;
    const auto split_or_finish = [&](const Cell& cell, std::optional<Halves> halves) {
        if (halves) {
            next_level.push_back({std::move((*halves)[0]), cell.number, cell.width / 2});
            next_level.push_back({std::move((*halves)[1]), cell.number + cell.width / 2, cell.width / 2});
        } else {
            for (const Index i : cell.polygons) ranges[i].include({{cell.number}, {cell.number}});
        }
    };

    next_level.push_back({Vector<Index>(polygons.size()), 0, 1});
    std::iota(next_level[0].polygons.begin(), next_level[0].polygons.end(), 0);
    bool has_nests = false;
    while (!next_level.empty()) {
        // Lines are tried first, since they need only the boxes. The shells of a level are tested together.
        Vector<Cell> waiting;
        Vector<ShellTest> tests;
        for (Cell& cell : std::exchange(next_level, {})) {
            job.check_stop();
            const bool is_leaf = cell.polygons.size() <= max_polygons_in_leaf;
            std::optional<Halves> halves;
            for (int axis = 0; axis < 2 && !is_leaf && !halves; ++axis)
                halves = split_by_line(cell, polygons, axis);
            if (is_leaf || halves) {
                split_or_finish(cell, std::move(halves));
            } else {
                add_shell_tests(cell, polygons, tests);
                waiting.push_back(std::move(cell));
            }
        }
        if (waiting.empty()) continue;

        const Vector<ShellSides> sides = test(tests);
        job.check_stop();
        std::span<const ShellSides> rest = sides;
        for (const Cell& cell : waiting) {
            std::optional<Halves> halves = split_by_shell(cell, rest);
            rest = rest.subspan(cell.polygons.size());
            has_nests |= halves.has_value();
            split_or_finish(cell, std::move(halves));
        }
    }
    if (!has_nests) ranges.clear();
    return ranges;
}

}  // namespace shoal::cocluster
