// Measures how far the outlines of two polygons are apart, as PostGIS's ST_HausdorffDistance does.
#pragma once

#include "engines/changes/changes.hpp"

namespace shoal::changes {

// A row of a layer, which must have area.
struct LayerRow {
    const Layer& layer;
    std::size_t row;
};

// Returns the greatest distance from a vertex of either polygon to the outline of the other, after `b` has
// been moved back by `offset`.
double outline_distance(const Job& job, LayerRow a, LayerRow b, Point offset);

}  // namespace shoal::changes
