// The public header of change detection. The engine says what became of each polygon between two layers.
// Rows are numbered as in cocluster.hpp, and every result has the same bits on either device.
//
// changes.cpp runs these steps:
//   1. Estimate the offset of each polygon of b, and move it back (alignment/alignment.hpp).
//   2. Measure all pairs that overlap, with a cocluster::Overlay.
//   3. Divide the linked rows into groups (grouping/grouping.hpp), and name their changes.
//   4. Measure the 1:1 pairs that differ once more, with their centroids laid together.
//      With a tolerance, compare their outlines instead (outline_distance.cpp).
#pragma once

#include <functional>

#include "engines/cocluster/cocluster.hpp"

namespace shoal::changes {

using cocluster::Layer;
using cocluster::Link;
using geometry::Point;

struct ChangeSettings {
    double max_shift;  // The offset between the layers is at most this long. It is finite.
    double min_iou;    // A group's iou exceeds this.
    double same_iou;   // A 1:1 pair is the same from this iou on.
    // If this is set, a 1:1 pair is the same up to this outline_distance, whatever its iou.
    std::optional<double> tolerance = std::nullopt;
    bool wants_outline_distance = false;
};

struct ChangesRequest : cocluster::MatchRequest, ChangeSettings {
    // Of equally good groupings, the one with more 1:1 pairs for which this holds wins. It may be empty. Any
    // thread may call it, and `b` counts from b's first row.
    std::function<bool(Index a, Index b)> have_equal_keys{};
};

enum class Change : std::uint8_t { same, moved, reshaped, split, merged, regrouped, gone, added, unusable };

struct ChangeGroup : cocluster::MemberRange {
    Change change;
    Point offset;     // The group's rows of b lay this far from a, on average. See has_offset().
    double iou;       // This is measured after aligning.
    double moved_by;  // The centroids of a pair are this far apart after aligning. See is_pair().
    double a_area;
    double b_area;
    double outline_distance;  // A pair has this if it is wanted, or if there is a tolerance.

    bool has_offset() const { return b_begin < end && change != Change::unusable; }
    bool is_pair() const { return b_begin - a_begin == 1 && end - b_begin == 1; }
};

struct ChangesResult {
    Vector<Index> possibly_invalid{};  // See cocluster::ClustersResult.
    Vector<ChangeGroup> groups{};      // They are in the order of their first rows.
    Vector<Index> members{};           // They ascend within each group.
    bool lacks_evidence = false;       // Aligning was asked for, but nothing shows the offset of most of b.
};

Cost estimate(const ChangesRequest& request);
ChangesResult solve(Cpu& cpu, const ChangesRequest& request);
ChangesResult solve(Gpu& gpu, const ChangesRequest& request);

}  // namespace shoal::changes
