// The step from the rows that were read to their labels, which the window and the table functions share.
#pragma once

#include "engines/dbscan/dbscan.hpp"
#include "pg/functions/points/geometry_input.hpp"
#include "pg/functions/points/precision.hpp"

namespace shoal::pg {

// The input is a GeometryInput or a VectorInput.
template <class Input>
Vector<dbscan::Label> cluster_input(Call& call, const Input& input, const dbscan::Density& density) {
    if constexpr (std::is_same_v<Input, GeometryInput>) input.notice_degrees(call, "eps", density.eps);
    require_measurable(call, {input.rows()}, density.eps, density.eps);
    return call.run(dbscan::ClusterRequest{input.rows(), density}).labels;
}

}  // namespace shoal::pg
