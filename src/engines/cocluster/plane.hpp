// The types of plane geometry that the whole engine uses.
#pragma once

#include "geometry/box.hpp"
#include "geometry/orientation.hpp"

namespace shoal::cocluster {

using geometry::max_coordinate;
using geometry::min_coordinate;
using geometry::Perturbation;
using geometry::Point;
using geometry::Rectangle;

// The exact predicates need every coordinate to be 0 or at least min_coordinate in size.
SHOAL_HD inline double flushed(double coordinate) {
    return std::abs(coordinate) < min_coordinate ? 0 : coordinate;
}

}  // namespace shoal::cocluster
