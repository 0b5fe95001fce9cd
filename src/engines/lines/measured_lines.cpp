#include <algorithm>
#include <cmath>
#include <mutex>

#include "engines/lines/model.hpp"

namespace shoal::lines {
namespace {

using geometry::Point;

class Measurer {
public:
    // A chord of length L sags by L^2 / 8R, which this keeps below max_distance / 200.
    Measurer(const LineSource& source, double max_distance)
        : source_(source),
          degrees_per_edge_(std::clamp(std::sqrt(8 * earth_radius * max_distance / 200) / metres_per_degree,
                                       least_degrees, most_degrees)) {}

    std::uint64_t vertices_of(Index path) const {
        const Index first = source_.stored.paths[path].first_point;
        const Index end = source_.stored.paths[path + 1].first_point;
        std::uint64_t count = 1;
        for (Index point = first + 1; point < end; ++point) count += edges_before(point);
        return count;
    }

    // Writes a row's parts, whose vertices begin at starts[path], and extends the box by them.
    void write_row(const Job& job, Index row, const Vector<std::uint64_t>& starts, MeasuredLines& lines,
                   geometry::Box<3>& extent) const {
        const geometry::Shapes& stored = source_.stored;
        double total = 0;
        for (Index path = stored.first_paths[row]; path < stored.first_paths[row + 1]; ++path) {
            const std::span<const Point> points = stored.points_of_path(path);
            for (std::size_t i = 1; i < points.size(); ++i) total += length(points[i] - points[i - 1]);
        }
        double passed = 0;
        for (Index path = stored.first_paths[row]; path < stored.first_paths[row + 1]; ++path) {
            const auto first = static_cast<Index>(starts[path]);
            Index next = first;
            const auto add = [&](Position position, double stored_length) {
                const LineVertex* before = next > first ? &lines.vertices[next - 1] : nullptr;
                const double along =
                    before != nullptr ? before->along + length(position - before->position) : 0;
                lines.vertices[next++] = {position, along, total > 0 ? stored_length / total : 0, path};
                extent.include(box_of(position));
            };
            Index point = stored.paths[path].first_point;
            add(position_of(source_.surface, source_.projected[point]), passed);
            for (++point; point < stored.paths[path + 1].first_point; ++point) {
                job.check_stop();
                const double stored_length = length(stored.points[point] - stored.points[point - 1]);
                const Index edges = edges_before(point);
                for (Index i = 1; i < edges; ++i) {
                    const double share = static_cast<double>(i) / edges;
                    add(position_before(point, share), passed + share * stored_length);
                }
                passed += stored_length;
                add(position_of(source_.surface, source_.projected[point]), passed);
            }
            const LineVertex& last = lines.vertices[next - 1];
            lines.parts[path] = {first, next - 1, row,
                                 length(last.position - lines.vertices[first].position) == 0, last.along};
        }
    }

private:
    static constexpr double earth_radius = 6.4e6;
    static constexpr double metres_per_degree = 111e3;
    static constexpr double least_degrees = 0.001;
    static constexpr double most_degrees = 0.5;

    // Returns the number of edges into which the one that ends at this point is cut.
    Index edges_before(Index point) const {
        if (!source_.surface) return 1;
        const Point step = source_.projected[point] - source_.projected[point - 1];
        const double east = std::abs(step.x) > 180 ? std::remainder(step.x, 360) : step.x;
        return 1 + static_cast<Index>(length(Point{east, step.y}) / degrees_per_edge_);
    }

    Position position_before(Index point, double share) const {
        const geometry::Surface& surface = source_.surface;
        const Point from = source_.projected[point - 1];
        const Point to = source_.projected[point];
        return position_of(surface, source_.has_great_circles
                                        ? geometry::point_on_great_circle(from, to, share)
                                        : point_between(surface, from, to, share));
    }

    const LineSource& source_;
    double degrees_per_edge_;
};

}  // namespace

MeasuredLines measure_lines(Cpu& cpu, const LineSource& source, double max_distance) {
    cpu.job().enter("measuring lines");
    const Measurer measurer(source, max_distance);
    auto starts = tabulate<std::uint64_t>(
        cpu, source.stored.paths.size() - 1, [&](Index path) { return measurer.vertices_of(path); }, 256);
    const std::uint64_t vertices = cpu.exclusive_scan(starts);
    if (vertices > max_vertices) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat("the lines have more vertices than the limit of ", max_vertices),
                    "Simplify them, or split the job by region.");
    }

    MeasuredLines lines{Vector<LineVertex>(vertices), Vector<LinePart>(starts.size()), source.stored.rows()};
    std::mutex extent_mutex;
    cpu.for_ranges(lines.rows, 256, [&](std::size_t begin, std::size_t end) {
        auto extent = geometry::Box<3>::empty();
        for (std::size_t row = begin; row < end; ++row)
            measurer.write_row(cpu.job(), static_cast<Index>(row), starts, lines, extent);
        const std::scoped_lock lock(extent_mutex);
        lines.extent.include(extent);
    });
    return lines;
}

}  // namespace shoal::lines
