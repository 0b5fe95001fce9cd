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

}  // namespace shoal::cocluster
