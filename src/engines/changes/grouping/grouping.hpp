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

#include "engines/changes/grouping/overlap_graph.hpp"

namespace shoal::changes {

// Every row is in one of the returned sets. An unmatched row is alone in its set.
RowSets form_groups(Cpu& cpu, const OverlapGraph& graph, double min_iou);

}  // namespace shoal::changes
