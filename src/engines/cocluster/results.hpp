// The last step of a match, which runs on the host: it gathers what the device found in each tile, and puts
// it in order.
#pragma once

#include "engines/cocluster/cocluster.hpp"
#include "engines/cocluster/fixed_sum.hpp"
#include "engines/cocluster/slice.hpp"

namespace shoal::cocluster {

// A pair's shared area is added to the fixed-point sum of its smaller polygon. This returns the scale of that
// sum, which leaves room for 2^31 pairs.
SHOAL_HD inline double shared_sum_scale(double polygon_area) {
    return scale_to_bits(polygon_area, 31);
}

// Maps the row numbers of a tile to those of the whole match.
struct TileRows {
    RowRange a;
    RowRange b;  // These numbers continue from a's last row.

    Index size() const { return a.size() + b.size(); }
    Index operator[](std::size_t row) const {
        return static_cast<Index>(row < a.size() ? a.begin + row : b.begin + (row - a.size()));
    }
};

// What the links say about each row of a tile, or of the whole match.
struct LinkedRows {
    Vector<Index> parents;       // This is a union-find in which linked rows are joined.
    Vector<Index> has_unlinked;  // This is 1 if the row may overlap one that it is not linked to.
    Vector<FixedSum> shared_sums;
};

// Builds the clusters from the links of all tiles, and then adds the areas of their unlinked pairs.
class ClusterBuilder {
public:
    ClusterBuilder(Cpu& cpu, const MatchRequest& request);

    TileRows rows_of(RowRange a, RowRange b) const { return {a, {a_rows_ + b.begin, a_rows_ + b.end}}; }

    void add_links(TileRows rows, LinkedRows tile);
    void add_shared_sums(TileRows rows, std::span<const FixedSum> shared_sums);

    // Call this after the last links. It returns true if some cluster may hold an unlinked pair, that is, two
    // polygons that overlap too little for a link.
    bool form_clusters();

    // Returns the cluster of each row of the tile that may be in such a pair, and no_index for the others.
    Vector<Index> clusters_to_revisit(TileRows rows) const;

    ClustersResult finish();

private:
    // This is put off, because a tile that holds all rows can be taken over without a copy.
    void allocate_if_needed();
    bool may_have_unlinked(Index row) const;

    Cpu& cpu_;
    const MatchRequest& request_;
    Index a_rows_;
    Index rows_;
    LinkedRows linked_;
    Vector<Index> cluster_of_;
    ClustersResult result_;
};

// Makes the result from links that are in any order.
OverlapsResult order_overlaps(Cpu& cpu, const MatchRequest& request, const Vector<Link>& links);

}  // namespace shoal::cocluster
