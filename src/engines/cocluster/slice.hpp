// A slice is a range of a layer's rows in a device's memory, together with a tree over each polygon's chunks.
#pragma once

#include <cassert>
#include <optional>
#include <span>

#include "engines/cocluster/layer.hpp"
#include "spatial/boxes/outline.hpp"

namespace shoal::cocluster {

using geometry::flushed;
using geometry::Perturbation;
using geometry::Polyline;
using geometry::Strip;
using spatial::ChunkRange;
using spatial::Outline;
using spatial::StripTree;

struct RowRange {
    Index begin;
    Index end;

    Index size() const { return end - begin; }
};

// A long outline is split among threads by its subtrees of this many chunks.
inline constexpr Index subtree_chunks = StripTree::fan * StripTree::fan;

// A loop body captures this to use a Slice. Rows and chunk slots count from the slice's first.
struct SliceView {
    const Point* points;
    const EdgeChunk* chunks;
    const Polygon* polygons;
    Rectangle* nodes;
    Strip* strips;
    Rectangle* boxes;         // The box of a polygon without area is empty.
    const Strip* row_strips;  // This is null unless many polygons fill little of their boxes.
    Offsets start;
    Index first_row;
    Index rows;

    SHOAL_HD Rectangle* nodes_of(Index row) const { return nodes + (polygons[row].start.node - start.node); }

    SHOAL_HD Strip* strips_of(Index row) const {
        const Polygon& polygon = polygons[row];
        return polygon.chunks > Polygon::few_chunks ? strips + (polygon.start.strip - start.strip) : nullptr;
    }

    SHOAL_HD Outline outline(Index row) const {
        const Polygon& polygon = polygons[row];
        return {points + (polygon.start.point - start.point),
                chunks + (polygon.start.chunk - start.chunk),
                {{nodes_of(row), polygon.chunks}, strips_of(row)}};
    }

    // Calls visit(row, chunk), where `chunk` counts within its polygon, unless the slot is unused.
    template <class Visit>
    SHOAL_HD void with_chunk(std::size_t slot, Visit visit) const {
        if (chunks[slot].edges == 0) return;
        const Index row = chunks[slot].row - first_row;
        visit(row, static_cast<Index>(slot - (polygons[row].start.chunk - start.chunk)));
    }
};

// Builds the trees of all polygons together. A spatial::BoxTree for each would take several kernel launches
// for each polygon. No sort is needed either, because consecutive chunks of a ring are already neighbours.
template <class Device>
void build_trees(Device& device, SliceView slice, std::size_t slots, Index most_chunks) {
    device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
        slice.with_chunk(slot, [&](Index row, Index chunk) {
            const Polyline path = slice.outline(row).path(chunk);
            Rectangle box = box_of(path.points[0], path.points[1]);
            for (Index i = 2; i <= path.edges; ++i) box.include(box_of(path.points[i], path.points[i]));
            slice.nodes_of(row)[chunk] = box;
            if (Strip* strips = slice.strips_of(row))
                strips[chunk] = spatial::strip_over(box, path.points, path.edges + 1);
        });
    });
    // Each pass builds three levels, so that no thread has much to do however large its polygon is.
    constexpr int step = 3;
    for (int from = 0; most_chunks > Index{1} << (StripTree::fan_bits * from); from += step) {
        const Index span = Index{1} << (StripTree::fan_bits * (from + step));
        device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
            slice.with_chunk(slot, [&](Index row, Index chunk) {
                if ((chunk & (span - 1)) != 0) return;
                const Index leaves = slice.polygons[row].chunks;
                const ChunkRange range{chunk, std::min(chunk + span, leaves)};
                spatial::build_levels(slice.nodes_of(row), slice.strips_of(row), leaves, range, from,
                                      from + step);
            });
        });
    }
    device.for_each(slice.rows, [=] SHOAL_HD(std::size_t row) {
        const StripTree tree = slice.outline(static_cast<Index>(row)).tree;
        slice.boxes[row] = slice.polygons[row].area > 0 ? tree.root() : Rectangle::empty();
    });
}

// Returns a strip for each polygon, or none at all. Strips are worth their cost only if the polygons that
// fill little of their boxes could make more pairs than there are rows.
template <class Device>
ArrayOn<Device, Strip> strips_of_rows(Device& device, SliceView slice) {
    const std::size_t slender = sum_over(device, slice.rows, [=] SHOAL_HD(std::size_t row) {
        return area_of(slice.boxes[row]) > 8 * slice.polygons[row].area;
    });
    if (slender * slender <= slice.rows) return {};
    return tabulate<Strip>(device, slice.rows, [=] SHOAL_HD(std::size_t row) {
        const Outline outline = slice.outline(static_cast<Index>(row));
        const StripTree& tree = outline.tree;
        const Index vertices = tree.leaves > 0 ? outline.chunks[tree.leaves - 1].last() : 0;
        return tree.strips != nullptr ? *tree.strip_of(tree.root())
                                      : spatial::strip_over(slice.boxes[row], outline.points, vertices);
    });
}

// Writes each row's points, minus the row's offset, to `moved`. Rounding may make two consecutive points
// equal. Such an edge crosses nothing and has no area under it.
template <class Device>
void subtract_offsets(Device& device, SliceView slice, std::size_t slots, const Point* offsets,
                      Point* moved) {
    device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
        slice.with_chunk(slot, [&](Index row, Index /*chunk*/) {
            const EdgeChunk chunk = slice.chunks[slot];
            const std::size_t start = slice.polygons[row].start.point - slice.start.point;
            for (Index i = chunk.first == chunk.ring ? chunk.first : chunk.first + 1; i <= chunk.last();
                 ++i) {
                const Point p = slice.points[start + i] - offsets[row];
                moved[start + i] = {flushed(p.x), flushed(p.y)};
            }
        });
    });
}

template <class Device>
Index most_chunks_in(Device& device, SliceView slice) {
    return device.reduce(
        slice.rows, Index{0}, [=] SHOAL_HD(std::size_t row) { return slice.polygons[row].chunks; },
        [] SHOAL_HD(Index a, Index b) { return a > b ? a : b; });
}

// A loop body captures this to search a SliceIndex.
struct RowIndex {
    StripTree tree;
    const Index* rows;  // Leaf i of the tree is row rows[i].
};

// An R-tree over the polygons of a slice, whose leaves are in the given order.
template <class Device>
class SliceIndex {
public:
    SliceIndex(Device& device, const SliceView& slice, ArrayOn<Device, Index> order)
        : tree_(device, {slice.boxes, slice.rows}, std::move(order)) {
        if (slice.row_strips != nullptr)
            strips_ = strips_of_tree(device, tree_.view(), tree_.order(), slice.row_strips);
    }

    RowIndex view() const {
        return {{tree_.view(), strips_.empty() ? nullptr : strips_.data()}, tree_.order().data()};
    }

private:
    spatial::BoxTree<Device, 2> tree_;
    ArrayOn<Device, Strip> strips_;
};

template <class Device>
class Slice {
public:
    Slice(Device& device, const Layer& layer, RowRange rows)
        : start_(layer.polygons[rows.begin].start),
          end_(layer.polygons[rows.end].start),
          rows_(rows),
          max_hollow_rows_(layer.hollow_rows),
          points_(device.upload(std::span(layer.points).subspan(start_.point, end_.point - start_.point))),
          chunks_(device.upload(std::span(layer.chunks).subspan(start_.chunk, end_.chunk - start_.chunk))),
          polygons_(device.upload(std::span(layer.polygons).subspan(rows.begin, rows.size()))),
          nodes_(end_.node - start_.node),
          strips_(end_.strip - start_.strip),
          boxes_(rows.size()),
          most_chunks_(most_chunks_in(device, view())) {
        assert(rows.begin < rows.end && rows.end <= layer.rows());
        index_edges(device);
    }

    // Moves each row back from its place in the layer. `offsets` has one for each row of the whole layer.
    void move_back(Device& device, std::span<const Point> offsets) {
        device.job().enter("moving polygons");
        index_.reset();
        const auto own_offsets = device.upload(offsets.subspan(rows_.begin, rows_.size()));
        if (moved_points_.empty()) moved_points_ = ArrayOn<Device, Point>(points_.size());
        SliceView original = view();
        original.points = points_.data();
        subtract_offsets(device, original, slots(), own_offsets.data(), moved_points_.data());
        index_edges(device);
    }

    RowRange rows() const { return rows_; }
    std::size_t max_hollow_rows() const { return max_hollow_rows_; }
    std::size_t slots() const { return chunks_.size(); }
    Index most_chunks() const { return most_chunks_; }

    SliceView view() {
        return {moved_points_.empty() ? points_.data() : moved_points_.data(),
                chunks_.data(),
                polygons_.data(),
                nodes_.data(),
                strips_.data(),
                boxes_.data(),
                row_strips_.empty() ? nullptr : row_strips_.data(),
                start_,
                rows_.begin,
                rows_.size()};
    }

    // Returns the R-tree over the slice's polygons, which is built on first use.
    RowIndex index(Device& device) {
        if (!index_) {
            const std::span<const Rectangle> boxes(boxes_.data(), boxes_.size());
            index_.emplace(device, view(), spatial::order_of_centres(device, boxes));
        }
        return index_->view();
    }

private:
    void index_edges(Device& device) {
        device.job().enter("indexing edges");
        build_trees(device, view(), chunks_.size(), most_chunks_);
        row_strips_ = strips_of_rows(device, view());
    }

    Offsets start_;
    Offsets end_;
    RowRange rows_;
    std::size_t max_hollow_rows_;
    UploadedTo<Device, Point> points_;
    ArrayOn<Device, Point> moved_points_;
    UploadedTo<Device, EdgeChunk> chunks_;
    UploadedTo<Device, Polygon> polygons_;
    ArrayOn<Device, Rectangle> nodes_;
    ArrayOn<Device, Strip> strips_;
    ArrayOn<Device, Rectangle> boxes_;
    ArrayOn<Device, Strip> row_strips_;
    Index most_chunks_;
    std::optional<SliceIndex<Device>> index_;
};

// A tile is one slice of each layer. Its row numbers run through a's slice and then through b's.
struct TileView {
    SliceView a;
    SliceView b;

    SHOAL_HD Index rows() const { return a.rows + b.rows; }
    SHOAL_HD const Rectangle& box(Index row) const {
        return row < a.rows ? a.boxes[row] : b.boxes[row - a.rows];
    }
    SHOAL_HD Outline outline(Index row) const {
        return row < a.rows ? a.outline(row) : b.outline(row - a.rows);
    }
    SHOAL_HD const Polygon& polygon(Index row) const {
        return row < a.rows ? a.polygons[row] : b.polygons[row - a.rows];
    }
    SHOAL_HD const Strip* strip(Index row) const {
        const Strip* strips = row < a.rows ? a.row_strips : b.row_strips;
        return strips == nullptr ? nullptr : strips + (row < a.rows ? row : row - a.rows);
    }
    SHOAL_HD double area(Index row) const { return polygon(row).area; }
    SHOAL_HD Index smaller(Index row, Index other) const { return area(other) < area(row) ? other : row; }
};

}  // namespace shoal::cocluster
