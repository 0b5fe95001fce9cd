// Consecutive rows of a layer in a device's memory, with the tree of each polygon.
#pragma once

#include <functional>
#include <optional>
#include <span>

#include "cocluster/outline.hpp"

namespace shoal::cocluster {

struct Rows {
    Index begin;
    Index end;

    Index size() const { return end - begin; }
};

// A run is the chunks under one node, two levels up a polygon's tree.
inline constexpr Index run_chunks = Tree::fan * Tree::fan;

// What a loop body captures. Rows and chunks are counted from the piece's first.
struct PieceView {
    const Point* points;
    const Chunk* chunks;
    const Polygon* polygons;
    Rectangle* nodes;
    Band* bands;
    Rectangle* boxes;       // empty for a polygon without area
    const Band* row_bands;  // null unless the polygons fill little of their boxes
    Offsets start;
    Index first_row;
    Index rows;

    SHOAL_HD Rectangle* nodes_of(Index row) const { return nodes + (polygons[row].start.node - start.node); }

    SHOAL_HD Band* bands_of(Index row) const {
        const Polygon& polygon = polygons[row];
        return polygon.chunks > Polygon::few_chunks ? bands + (polygon.start.band - start.band) : nullptr;
    }

    SHOAL_HD Outline outline(Index row) const {
        const Polygon& polygon = polygons[row];
        return {points + (polygon.start.point - start.point),
                chunks + (polygon.start.chunk - start.chunk),
                {{nodes_of(row), polygon.chunks}, bands_of(row)}};
    }

    // Calls visit(row, the chunk's place in its polygon), unless the slot is spare.
    template <class Visit>
    SHOAL_HD void with_chunk(std::size_t slot, Visit visit) const {
        if (chunks[slot].edges == 0) return;
        const Index row = chunks[slot].row - first_row;
        visit(row, static_cast<Index>(slot - (polygons[row].start.chunk - start.chunk)));
    }
};

template <class Device>
void build_trees(Device& device, PieceView piece, std::size_t slots, Index most_chunks) {
    device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
        piece.with_chunk(slot, [&](Index row, Index chunk) {
            const Path path = piece.outline(row).path(chunk);
            Rectangle box = box_of(path.points[0], path.points[1]);
            for (Index i = 2; i <= path.edges; ++i) box.include(box_of(path.points[i], path.points[i]));
            piece.nodes_of(row)[chunk] = box;
            if (Band* bands = piece.bands_of(row)) bands[chunk] = band_over(box, path.points, path.edges + 1);
        });
    });
    // A few levels a pass, so that no thread has much to do however large its polygon.
    constexpr int step = 3;
    for (int from = 0; most_chunks > Index{1} << (Tree::fan_bits * from); from += step) {
        const Index span = Index{1} << (Tree::fan_bits * (from + step));
        device.for_each(slots, [=] SHOAL_HD(std::size_t slot) {
            piece.with_chunk(slot, [&](Index row, Index chunk) {
                if ((chunk & (span - 1)) != 0) return;
                const Index leaves = piece.polygons[row].chunks;
                const Chunks range{chunk, std::min(chunk + span, leaves)};
                build_levels(piece.nodes_of(row), piece.bands_of(row), leaves, range, from, from + step);
            });
        });
    }
    device.for_each(piece.rows, [=] SHOAL_HD(std::size_t row) {
        const Tree tree = piece.outline(static_cast<Index>(row)).tree;
        piece.boxes[row] = piece.polygons[row].area > 0 ? tree.root() : Rectangle::empty();
    });
}

// A band for each polygon, if those that fill little of their boxes could make more pairs than there are
// rows.
template <class Device>
ArrayOn<Device, Band> bands_of_rows(Device& device, PieceView piece) {
    const auto is_slender = [=] SHOAL_HD(std::size_t row) -> std::size_t {
        return area_of(piece.boxes[row]) > 8 * piece.polygons[row].area ? 1 : 0;
    };
    const std::size_t slender = device.reduce(piece.rows, std::size_t{0}, is_slender, std::plus());
    ArrayOn<Device, Band> result(slender * slender > piece.rows ? piece.rows : 0);
    Band* bands = result.data();
    device.for_each(result.size(), [=] SHOAL_HD(std::size_t row) {
        const Outline outline = piece.outline(static_cast<Index>(row));
        const Tree& tree = outline.tree;
        const Index vertices = tree.leaves > 0 ? outline.chunks[tree.leaves - 1].last() : 0;
        bands[row] = tree.bands != nullptr ? *tree.band_of(tree.root())
                                           : band_over(piece.boxes[row], outline.points, vertices);
    });
    return result;
}

struct Larger {
    SHOAL_HD Index operator()(Index a, Index b) const { return a > b ? a : b; }
};

template <class Device>
Index most_chunks_in(Device& device, PieceView piece) {
    return device.reduce(
        piece.rows, Index{0}, [=] SHOAL_HD(std::size_t row) { return piece.polygons[row].chunks; }, Larger{});
}

struct RowIndex {
    Tree tree;
    const Index* rows;  // of its leaves
};

template <class Device>
class Piece {
public:
    Piece(Device& device, const Layer& layer, Rows rows)
        : start_(layer.polygons[rows.begin].start),
          end_(layer.polygons[rows.end].start),
          rows_(rows),
          points_(device.upload(std::span(layer.points).subspan(start_.point, end_.point - start_.point))),
          chunks_(device.upload(std::span(layer.chunks).subspan(start_.chunk, end_.chunk - start_.chunk))),
          polygons_(device.upload(std::span(layer.polygons).subspan(rows.begin, rows.size()))),
          nodes_(end_.node - start_.node),
          bands_(end_.band - start_.band),
          boxes_(rows.size()),
          most_chunks_(most_chunks_in(device, view())) {
        device.job().enter("indexing edges");
        build_trees(device, view(), chunks_.size(), most_chunks_);
        row_bands_ = bands_of_rows(device, view());
    }

    Rows rows() const { return rows_; }
    std::size_t slots() const { return chunks_.size(); }
    Index most_chunks() const { return most_chunks_; }

    PieceView view() {
        return {points_.data(),
                chunks_.data(),
                polygons_.data(),
                nodes_.data(),
                bands_.data(),
                boxes_.data(),
                row_bands_.empty() ? nullptr : row_bands_.data(),
                start_,
                rows_.begin,
                rows_.size()};
    }

    // Built when first asked for.
    RowIndex index(Device& device) {
        if (!index_) {
            index_.emplace(device, std::span<const Rectangle>(boxes_.data(), boxes_.size()));
            if (!row_bands_.empty())
                index_bands_ = bands_of_tree(device, index_->view(), index_->order(), row_bands_.data());
        }
        return {{index_->view(), row_bands_.empty() ? nullptr : index_bands_.data()}, index_->order().data()};
    }

private:
    Offsets start_;
    Offsets end_;
    Rows rows_;
    UploadedTo<Device, Point> points_;
    UploadedTo<Device, Chunk> chunks_;
    UploadedTo<Device, Polygon> polygons_;
    ArrayOn<Device, Rectangle> nodes_;
    ArrayOn<Device, Band> bands_;
    ArrayOn<Device, Rectangle> boxes_;
    ArrayOn<Device, Band> row_bands_;
    Index most_chunks_;
    std::optional<spatial::BoxTree<Device, 2>> index_;
    ArrayOn<Device, Band> index_bands_;
};

}  // namespace shoal::cocluster
