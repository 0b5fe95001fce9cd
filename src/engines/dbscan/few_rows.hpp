// DBSCAN on a handful of rows, where any index costs more than it saves. Many partitions are that small.
#pragma once

#include "engines/dbscan/dbscan.hpp"

namespace shoal::dbscan {

inline constexpr std::size_t few_rows = 32;

// is_near(i, j) is called for each j < i. It tests only the distance, and not the times.
Vector<Label> cluster_few(std::size_t rows, const Density& density, FunctionRef<bool(Index, Index)> is_near);

}  // namespace shoal::dbscan
