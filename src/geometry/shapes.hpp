// The layout of points, lines and polygons that all engines take: flat arrays that either device can read.
//
// A row is a run of paths, and a path is a run of points. A row may mix paths of all roles, as a collection
// does. A row that is NULL or EMPTY has none.
#pragma once

#include <cstddef>
#include <cstring>
#include <span>

#include "core/cpu.hpp"
#include "geometry/box.hpp"

namespace shoal::geometry {

// A shell starts a polygon, and the holes after it belong to that polygon. A ring of a curved polygon can
// consist of several paths. All but the polygon's first path then count as holes.
enum class PathRole : std::uint8_t { point, line, shell, hole };

// A view of a path where its source stores it.
struct PathView {
    static PathView of(std::span<const Point> points, PathRole role) {
        return {std::as_bytes(points).data(), points.size(), sizeof(Point), role};
    }

    Point operator[](std::size_t i) const {
        Point p{};
        std::memcpy(&p, first + i * vertex_bytes, sizeof p);
        return p;
    }
    bool is_ring() const { return role >= PathRole::shell; }
    // Returns the box around the vertices. An arc can bulge past it.
    Rectangle box() const {
        Rectangle box = Rectangle::empty();
        for (std::size_t i = 0; i < size; ++i) box.include(box_of((*this)[i]));
        return box;
    }

    const std::byte* first;  // This may have any alignment.
    std::size_t size;
    std::size_t vertex_bytes;  // Each vertex begins with x and y, as two doubles.
    PathRole role;
    // Each arc is a start, a point on the arc and an end, which starts the next arc. An arc that ends where
    // it starts is a circle, and its second point is opposite the start.
    bool has_arcs = false;
};

struct Path {
    Index first_point;
    Index polygon;  // The rings of a polygon share a number that is unique in the row. Others have no_index.
    PathRole role;
    bool has_arcs;  // An arc that is straight has its second point moved onto its start.
    bool row_has_polygon;
};

// `paths` and `first_paths` have one more element than there are paths and rows, which marks the end of the
// last. Only a shell can have no points.
struct Shapes {
    std::span<const Point> points;
    std::span<const Path> paths;
    std::span<const Index> first_paths;

    SHOAL_HD std::size_t rows() const { return first_paths.size() - 1; }
    SHOAL_HD Index first_point(std::size_t row) const { return paths[first_paths[row]].first_point; }

    SHOAL_HD std::span<const Point> points_of_path(std::size_t path) const {
        return {points.data() + paths[path].first_point, points.data() + paths[path + 1].first_point};
    }
    SHOAL_HD std::span<const Point> points_of_row(std::size_t row) const {
        return {points.data() + first_point(row), points.data() + first_point(row + 1)};
    }
};

// Returns the grain for a loop that reads all points of each row.
inline std::size_t rows_per_range(std::size_t rows, std::size_t points) {
    constexpr std::size_t points_per_range = 1 << 14;
    return divide_up(points_per_range, points / (rows + 1) + 1);
}

using PathVisitor = FunctionRef<void(const PathView&)>;

// Visits the paths of a row. It is called twice for each row, from any thread.
using PathSource = FunctionRef<void(std::size_t row, PathVisitor)>;

// Owns the arrays of Shapes, on the host.
struct ShapeStore {
    Vector<Point> points{};
    Vector<Path> paths = Vector<Path>(1, Path{});
    Vector<Index> first_paths = Vector<Index>(1, 0);

    // Adds rows 0 to count - 1 of the source. Throws SQLSTATE 54000 beyond max_rows points in all.
    void append(Cpu& cpu, std::size_t count, PathSource source);
    // Keeps only the first rows. This also undoes an append() that has thrown.
    void truncate(std::size_t rows);

    Shapes view() const { return {points, paths, first_paths}; }
    std::size_t rows() const { return first_paths.size() - 1; }
    // Lets a row be the source of another store.
    void visit_row(std::size_t row, PathVisitor visit) const;
};

}  // namespace shoal::geometry
