#pragma once

#include "engines/dbscan/dbscan.hpp"
#include "spatial/points/weights.hpp"

namespace shoal::dbscan {

// `values` are density.weights in the device's memory. A row is core if its neighbours' sum reaches the cap.
inline spatial::Weights weights_of(const Density& density, const double* values) {
    return spatial::Weights::capped_at(density.min_points, density.weights.empty() ? nullptr : values);
}

}  // namespace shoal::dbscan
