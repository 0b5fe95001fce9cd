// The host's part of a match: it gathers what each tile found, and puts the results in order.
#pragma once

#include "cocluster/cocluster.hpp"
#include "cocluster/fixed_sum.hpp"
#include "cocluster/piece.hpp"

namespace shoal::cocluster {

// A pair's area is tallied with its smaller polygon, in a unit that leaves room for 2^31 pairs.
SHOAL_HD inline double tally_scale(double polygon_area) {
    return scale_to_bits(polygon_area, 31);
}

// The rows of both layers that a tile holds.
struct TileRows {
    Rows a;
    Rows b;  // counted on from a's last row

    Index size() const { return a.size() + b.size(); }
    Index operator[](std::size_t row) const {
        return static_cast<Index>(row < a.size() ? a.begin + row : b.begin + (row - a.size()));
    }
};

// By the rows of a tile, or of both layers.
struct Findings {
    Vector<Index> parents;  // of a union-find over the links
    Vector<Index> has_unlinked;
    Vector<FixedSum> tallies;
};

class Ledger {
public:
    Ledger(Cpu& cpu, const MatchRequest& request);

    TileRows rows_of(Rows a, Rows b) const { return {a, {a_rows_ + b.begin, a_rows_ + b.end}}; }

    // Once for each tile.
    void add_links(TileRows rows, Findings tile);
    void add_tallies(TileRows rows, std::span<const FixedSum> tallies);

    // After the last links. Returns whether a cluster may hold a pair that overlaps but is not linked.
    bool form_clusters();

    // The cluster of each of the tile's rows that may be in such a pair, else no_index.
    Vector<Index> unlinked_groups(TileRows rows) const;

    ClustersResult finish();

private:
    // Unless a tile has been added. One that holds all rows is taken as it is.
    void start_from_nothing();
    double area(Index row) const;
    bool may_have_unlinked(Index row) const;

    Cpu& cpu_;
    const MatchRequest& request_;
    Index a_rows_;
    Index rows_;
    Findings found_;
    Vector<Index> cluster_of_;
    ClustersResult result_;
};

// From links in any order.
OverlapsResult order_overlaps(Cpu& cpu, const MatchRequest& request, const Vector<Link>& links);

}  // namespace shoal::cocluster
