#pragma once

#include "engines/dbscan/dbscan.hpp"
#include "pg/input/row_selection.hpp"
#include "pg/input/rows.hpp"

namespace shoal::pg {

// Clusters several partitions in one request, which fills a GPU better than each would. Every partition gets
// a time of its own, so that no row is near one of another partition. The density must have no times.
Vector<dbscan::Label> cluster_joined(const Call& call, const Rows& rows, const RowSelection& selection,
                                     dbscan::Density density,
                                     FunctionRef<Vector<dbscan::Label>(const dbscan::Density&)> cluster);

}  // namespace shoal::pg
