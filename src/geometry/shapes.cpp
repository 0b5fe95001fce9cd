#include "geometry/shapes.hpp"

#include <algorithm>

#include "geometry/edges.hpp"

namespace shoal::geometry {
namespace {

// If the radius is more than this many times the chord, its rounding error is larger than the arc's bulge.
constexpr double longest_radius = 1e8;

bool is_curved(Point start, Point middle, Point end) {
    if (start == end) return start != middle;
    return Arc(start, middle, end).radius < longest_radius * length(end - start);
}

// A shell without points stays, so that its holes do not pass to the polygon before it.
bool is_kept(const PathView& path) {
    return path.size > 0 || path.role == PathRole::shell;
}

// Copying the elements can take long, and the vector's own copy could not be cancelled.
template <class T>
void grow(Cpu& cpu, Vector<T>& values, std::size_t size) {
    if (size > values.capacity()) {
        Vector<T> larger(std::max(size, 2 * values.size()));
        cpu.for_each(values.size(), [&](std::size_t i) { larger[i] = values[i]; });
        values = std::move(larger);
    }
    values.resize(size);
}

void write_row(ShapeStore& store, std::size_t row, PathSource source, Index first_path, Index point) {
    Index next = first_path;
    Index polygon = no_index;
    source(row, [&](const PathView& path) {
        if (!is_kept(path)) return;
        if (path.role == PathRole::shell) polygon = next - first_path;
        store.paths[next++] = {point, path.is_ring() ? polygon : no_index, path.role, path.has_arcs, false};
        Point* out = store.points.data() + point;
        for (std::size_t i = 0; i < path.size; ++i) out[i] = path[i];
        // As in PostGIS, a straight arc is the segment between its ends.
        for (std::size_t i = 0; path.has_arcs && i + 2 < path.size; i += 2) {
            if (!is_curved(out[i], out[i + 1], out[i + 2])) out[i + 1] = out[i];
        }
        point += static_cast<Index>(path.size);
    });
    for (Index path = first_path; polygon != no_index && path < next; ++path)
        store.paths[path].row_has_polygon = true;
}

}  // namespace

void ShapeStore::append(Cpu& cpu, std::size_t count, PathSource source) {
    // A row's numbers of points and of paths are summed together, as the two halves of one word.
    constexpr int half = 32;
    Vector<std::uint64_t> starts(count);
    std::uint64_t all_points = points.size();
    std::uint64_t all_paths = paths.size() - 1;
    cpu.for_ranges(count, 256, [&](std::size_t begin, std::size_t end) {
        std::uint64_t own_points = 0;
        std::uint64_t own_paths = 0;
        for (std::size_t row = begin; row < end; ++row) {
            starts[row] = 0;
            source(row, [&](const PathView& path) {
                if (!is_kept(path)) return;
                starts[row] += std::uint64_t{1} << half | path.size;
                own_points += path.size;
                ++own_paths;
            });
        }
        atomic::add(all_points, own_points);
        atomic::add(all_paths, own_paths);
    });
    if (std::max(all_points, all_paths) > max_rows) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("the geometries have more vertices than the limit of ", max_rows),
                    "Simplify them, or split the job by region.");
    }
    cpu.exclusive_scan(starts);

    const std::size_t first_row = rows();
    const std::uint64_t before = (paths.size() - 1) << half | points.size();
    const std::size_t grain = rows_per_range(count, all_points - points.size());
    grow(cpu, points, all_points);
    grow(cpu, paths, all_paths + 1);
    grow(cpu, first_paths, first_row + count + 1);
    const auto write = [&](std::size_t row) {
        const std::uint64_t start = before + starts[row];
        first_paths[first_row + row] = static_cast<Index>(start >> half);
        write_row(*this, row, source, static_cast<Index>(start >> half), static_cast<Index>(start));
    };
    cpu.for_each(count, write, grain);
    paths.back() = {static_cast<Index>(all_points), no_index, PathRole::point, false, false};
    first_paths.back() = static_cast<Index>(all_paths);
}

void ShapeStore::truncate(std::size_t rows) {
    first_paths.resize(rows + 1);
    paths.resize(first_paths.back() + 1);
    points.resize(paths.back().first_point);
}

void ShapeStore::visit_row(std::size_t row, PathVisitor visit) const {
    for (Index path = first_paths[row]; path < first_paths[row + 1]; ++path) {
        PathView own = PathView::of(view().points_of_path(path), paths[path].role);
        own.has_arcs = paths[path].has_arcs;
        visit(own);
    }
}

}  // namespace shoal::geometry
