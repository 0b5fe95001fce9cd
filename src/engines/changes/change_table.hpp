// The last steps of finding changes, which run on the host: they measure each group and name its change.
#pragma once

#include "engines/changes/alignment/features.hpp"
#include "engines/cocluster/cocluster.hpp"

namespace shoal::cocluster {

// The 1:1 pairs that might be the same polygon in another place. The arrays are indexed by the row of b.
struct PossibleMoves {
    Vector<Index> partners;  // This is the row of a, or no_index.
    Vector<Point> offsets;   // The row's centroid lies this far from its partner's.
    bool is_empty;
};

class ChangeTable {
public:
    // Groups the rows. `offsets` are those of b's rows, and `pairs` all that overlap after aligning. A pair
    // that is not the same is called reshaped for now.
    ChangeTable(Cpu& cpu, const ChangesRequest& request, const Vector<Feature>& a, const Vector<Feature>& b,
                const Vector<Point>& offsets, const Vector<Link>& pairs);

    const PossibleMoves& possible_moves() const { return moves_; }

    // Takes the area that each row of b shares with its partner once their centroids are laid together.
    void name_moves(const Vector<double>& shared_areas);

    ChangesResult finish() && { return std::move(result_); }

private:
    Cpu& cpu_;
    const ChangesRequest& request_;
    PossibleMoves moves_;
    ChangesResult result_;
};

}  // namespace shoal::cocluster
