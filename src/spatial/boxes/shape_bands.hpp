// Bounds the distance to the shapes under a node of a BoxTree where their boxes cannot, because they all
// overlap. Those of concentric rings do, and those of parallel slanting lines.
//
// Such a *crowded* node takes one of its shapes as a model. A point's *height* is the most that it lies
// outside any of the model's sides. That is convex, and changes no faster than the point moves. So two shapes
// are at least as far apart as their ranges of heights. The node's *band* is the range of all its shapes.
#pragma once

#include "geometry/strip.hpp"
#include "spatial/boxes/shape_index.hpp"

namespace shoal::spatial {

// A point p lies outside the side by dot(normal, p - middle) - offset.
struct BandSide {
    Point normal;
    double offset;
};

struct Band {
    static constexpr Index most_sides = 128;
    // A larger shape would cost more to place in a band than to measure.
    static constexpr Index most_vertices = 1024;

    Point middle;
    std::span<BandSide> sides;
    // These are the sort keys of the least height and of the negated greatest, so that both are minima.
    std::uint64_t low;
    std::uint64_t high;

    // A model is the first path of a shape.
    SHOAL_HD static VertexRange model_in(const BoxedShape& shape) {
        const Index limit = std::min(shape.vertices.end, shape.vertices.begin + most_vertices);
        Index end = shape.vertices.begin + 1;
        while (end < limit && !shape.edges.tags[end].starts_path) ++end;
        return {shape.vertices.begin, end};
    }

    SHOAL_HD static Band along(const Point* path, Index size, std::span<BandSide> sides) {
        Point middle{0, 0};
        for (Index i = 0; i < size; ++i) middle = middle + 1.0 / size * path[i];
        for (std::size_t i = 0; i < sides.size(); ++i) {
            const Point start = path[i * (size - 1) / sides.size()];
            const Point step = path[(i + 1) * (size - 1) / sides.size()] - start;
            const Point normal =
                length(step) > 1e-100 ? 1 / length(step) * Point{step.y, -step.x} : Point{1, 0};
            const double offset = dot(normal, start - middle);
            sides[i] = offset < 0 ? BandSide{-1.0 * normal, -offset} : BandSide{normal, offset};
        }
        return {middle, sides, sort_key(infinity), sort_key(infinity)};
    }

    // Returns a range that holds the heights of the segment's points.
    SHOAL_HD geometry::Interval heights_of(Point a, Point b) const {
        geometry::Interval heights{-infinity, -infinity};
        for (const BandSide& side : sides) {
            const double at_a = dot(side.normal, a - middle) - side.offset;
            const double at_b = dot(side.normal, b - middle) - side.offset;
            heights = {std::max(heights.low, std::min(at_a, at_b)),
                       std::max(heights.high, std::max(at_a, at_b))};
        }
        return heights;
    }

    SHOAL_HD geometry::Interval heights_of(const BoxedShape& shape) const {
        const double size = std::max(std::max(-shape.box.low[0], shape.box.high[0]),
                                     std::max(-shape.box.low[1], shape.box.high[1]));
        if (shape.vertices.size() > most_vertices || !(size < 1e100)) return {-infinity, infinity};
        count_work(divide_up(shape.vertices.size() * sides.size(), 16));
        geometry::Interval all{infinity, -infinity};
        for (Index at = shape.vertices.begin; at < shape.vertices.end; ++at) {
            const EdgeKind kind = shape.edges.tags[at].edge;
            if (kind == EdgeKind::arc) return {-infinity, infinity};
            if (kind == EdgeKind::none) continue;
            const auto edge = heights_of(shape.edges.points[at],
                                         shape.edges.points[kind == EdgeKind::segment ? at + 1 : at]);
            all = {std::min(all.low, edge.low), std::max(all.high, edge.high)};
        }
        // All that is lower than a polygon's outline is one convex region. If the middle is in that region
        // and not in the polygon, then none of the region is.
        if (shape.edges.tags[shape.vertices.begin].row_has_polygon &&
            (heights_of(middle, middle).high >= all.low || encloses(shape.edges, shape.vertices, middle)))
            all.low = -infinity;
        // The margin is far more than the rounding of a height or of a distance.
        const double margin = 0x1p-44 * (size + std::abs(middle.x) + std::abs(middle.y) + sides[0].offset);
        return {all.low - margin, all.high + margin};
    }
};

struct BandsView {
    // For each node, this counts the crowded nodes before it. One more follows the last.
    const Index* numbers;
    Band* bands;

    // These do not share a pointer that may be null. For sm_90, ptxas 13.0 schedules the test of such a
    // pointer before its register has been cleared.
    SHOAL_HD bool has(std::size_t node) const { return numbers[node] != numbers[node + 1]; }
    SHOAL_HD Band& of(std::size_t node) const { return bands[numbers[node]]; }

    // Returns a lower bound on the squared distance from the shape to those under the node.
    SHOAL_HD double least_distance(const BoxedShape& shape, std::size_t node) const {
        if (!has(node)) return 0;
        const Band& band = of(node);
        const geometry::Interval own = band.heights_of(shape);
        const double gap = std::max(from_sort_key(band.low) - own.high, own.low + from_sort_key(band.high));
        return gap > 0 ? gap * gap : 0;
    }
};

template <class Device>
struct Bands {
    ArrayOn<Device, Index> numbers;
    ArrayOn<Device, Band> bands;
    ArrayOn<Device, BandSide> sides;

    BandsView view() { return {numbers.data(), bands.data()}; }
};

// Calls visit(node, its middle leaf) for the nodes above a leaf, from the lowest up, until that returns
// false.
template <class Visit>
SHOAL_HD void for_each_ancestor(const ShapeIndexView& index, Index leaf, Visit visit) {
    constexpr int fan_bits = BoxTreeView<2>::fan_bits;
    std::size_t level_start = 0;
    for (int level = 1; index.tree.level_size(level - 1) > 1; ++level) {
        level_start += index.tree.level_size(level - 1);
        const std::uint64_t node = std::uint64_t{leaf} >> fan_bits * level;
        const std::uint64_t end = std::min<std::uint64_t>((node + 1) << fan_bits * level, index.indexed);
        if (!visit(level_start + node, static_cast<Index>(((node << fan_bits * level) + end) / 2))) return;
    }
}

// Returns each node's number as in BandsView. A node is crowded if the boxes of its shapes cover it thrice.
template <class Device>
ArrayOn<Device, Index> number_crowded_nodes(Device& device, ShapeIndexView index) {
    // Areas are counted in these parts of the node's, so the small shapes of an ordinary layer soon add
    // nothing.
    constexpr Index parts = 16;
    auto numbers = filled(device, BoxTreeView<2>::node_count(index.tree.leaves) + 1, Index{0});
    Index* cover = numbers.data();
    device.for_each(index.indexed, [=] SHOAL_HD(std::size_t leaf) {
        if (leaf > 0 && index.copies[leaf] == index.copies[leaf - 1]) return;
        for_each_ancestor(index, static_cast<Index>(leaf), [&](std::size_t node, Index /*model*/) {
            const double share = parts * area_of(index.tree.nodes[leaf]) / area_of(index.tree.nodes[node]);
            if (share >= 1 && atomic::load(cover[node]) < 3 * parts)
                atomic::add(cover[node], static_cast<Index>(share));
            return share >= 1;
        });
    });
    device.for_each(numbers.size(),
                    [=] SHOAL_HD(std::size_t node) { cover[node] = cover[node] >= 3 * parts ? 1 : 0; });
    return numbers;
}

template <class Device>
Bands<Device> find_bands(Device& device, ShapeIndexView index) {
    Bands<Device> result{number_crowded_nodes(device, index), {}, {}};
    result.bands = ArrayOn<Device, Band>(device.exclusive_scan(result.numbers));
    if (result.bands.empty()) return result;
    const BandsView view = result.view();
    ArrayOn<Device, Index> models(result.bands.size());
    auto starts = filled(device, models.size() + 1, std::uint64_t{0});
    Index* model_of = models.data();
    std::uint64_t* start = starts.data();
    device.for_each(index.indexed, [=] SHOAL_HD(std::size_t leaf) {
        for_each_ancestor(index, static_cast<Index>(leaf), [&](std::size_t node, Index model) {
            if (model != leaf || !view.has(node)) return true;
            model_of[view.numbers[node]] = model;
            start[view.numbers[node]] =
                std::clamp(Band::model_in(index.shape(model)).size() - 1, Index{1}, Index{Band::most_sides});
            return true;
        });
    });
    result.sides = ArrayOn<Device, BandSide>(device.exclusive_scan(starts));
    BandSide* sides = result.sides.data();
    device.for_each(
        models.size(),
        [=] SHOAL_HD(std::size_t i) {
            const VertexRange model = Band::model_in(index.shape(model_of[i]));
            view.bands[i] = Band::along(index.edges.points + model.begin, model.size(),
                                        {sides + start[i], sides + start[i + 1]});
        },
        64);
    const auto widen = [=] SHOAL_HD(std::size_t leaf) {
        for_each_ancestor(index, static_cast<Index>(leaf), [&](std::size_t node, Index /*model*/) {
            if (!view.has(node)) return true;
            Band& band = view.of(node);
            const geometry::Interval heights = band.heights_of(index.shape(static_cast<Index>(leaf)));
            atomic::min(band.low, sort_key(heights.low));
            atomic::min(band.high, sort_key(-heights.high));
            return true;
        });
    };
    device.for_each(index.indexed, widen, 8);
    return result;
}

}  // namespace shoal::spatial
