// Divides the linked rows into connected groups, so that the sum of iou - min_iou over the groups is large.
// That objective is Naumann, Bonerath and Haunert's. This runs on the host, whichever device found the
// overlaps.
//
// A small connected set is divided exactly (division.hpp). A larger one goes through these steps, of which
// none can lower its score:
//   1. Join each row to its largest overlap, and divide each of the resulting sets by itself.
//   2. Divide the connected sets of the rows that are still unmatched.
//   3. Improve adjacent groups (improvement.cpp).
//   4. Leave the set whole if that is better.
#pragma once

#include "engines/changes/changes.hpp"

namespace shoal::changes {

// Rows are always listed in ascending order, so those of a come first.
using RowList = std::span<const Index>;

// Returns the place of a row in a list, or no_index.
Index place_in(RowList rows, Index row);

struct Overlap {
    Index row;  // This is the other polygon.
    bool is_link;
    bool has_equal_key;
    double area;
};

struct GroupAreas {
    double a = 0;
    double b = 0;
    double shared = 0;

    double iou() const { return cocluster::iou(a, b, std::min({shared, a, b})); }
};

// The overlaps of two layers as a graph, whose nodes are the rows of a and then those of b.
class OverlapGraph {
public:
    // `pairs` are all that overlap, linked or not, in any order.
    OverlapGraph(Cpu& cpu, const ChangesRequest& request, const Vector<Link>& pairs);

    Index rows() const { return static_cast<Index>(areas_.size()); }
    bool is_b(Index row) const { return row >= a_rows_; }
    double area(Index row) const { return areas_[row]; }

    // They are sorted by row.
    std::span<const Overlap> overlaps(Index row) const {
        return std::span(overlaps_).subspan(starts_[row], starts_[row + 1] - starts_[row]);
    }
    // The overlap of two rows that have none has no area and is no link.
    Overlap between(Index row, Index other) const;

    GroupAreas measure(RowList group) const;

private:
    const Job& job_;
    Index a_rows_;
    Vector<double> areas_;
    Vector<Index> starts_;
    Vector<Overlap> overlaps_;
};

// Disjoint sets of rows, in the order of their lowest rows.
class RowSets {
public:
    // Puts rows[i] into the set whose lowest row is lowest[i].
    RowSets(Cpu& cpu, Vector<Index> rows, Vector<Index> lowest);

    std::size_t size() const { return starts_.size(); }
    Index start(std::size_t set) const { return starts_[set]; }
    RowList operator[](std::size_t set) const {
        const std::size_t end = set + 1 < size() ? starts_[set + 1] : members_.size();
        return RowList(members_).subspan(starts_[set], end - starts_[set]);
    }
    Vector<Index> take_members() && { return std::move(members_); }

private:
    Vector<Index> members_;
    Vector<Index> starts_;
};

// Every row is in one of the returned sets. An unmatched row is alone in its set.
RowSets form_groups(Cpu& cpu, const OverlapGraph& graph, double min_iou);

}  // namespace shoal::changes
