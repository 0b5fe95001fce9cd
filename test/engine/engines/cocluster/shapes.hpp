// Polygons for tests, and a slow way to measure them that shares nothing with the engine's.
#pragma once

#include <random>
#include <vector>

#include "engines/cocluster/cocluster.hpp"

namespace shoal::cocluster::test {

using Loop = std::vector<Point>;  // It is closed.
using Part = std::vector<Loop>;   // The shell comes first, and then its holes.
using Shape = std::vector<Part>;
using Shapes = std::vector<Shape>;

Loop closed(Loop points);
Loop box_loop(double x0, double y0, double x1, double y1);
Shape box(double x0, double y0, double x1, double y1);

// Concave, with vertices between 0.6 and 1 times the radius from the centre.
Loop star(std::mt19937& random, Point centre, double radius, int vertices);

// Stars of up to `vertices` vertices in a square, some with a hole and some with an island in that.
Shapes scattered_stars(std::mt19937& random, int count, double extent, int vertices);

// Columns of whole-numbered heights, so that two such polygons share many edges and corners.
Shapes skylines(std::mt19937& random, int count);

Layer layer_of(const Shapes& shapes);

// Cuts the plane at each vertex and crossing into strips, in which the common height is linear.
double area_by_strips(const Shape& a, const Shape& b);

}  // namespace shoal::cocluster::test
