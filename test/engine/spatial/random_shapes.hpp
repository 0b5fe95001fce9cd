// Seeded shapes, and their distances by plane geometry.
#pragma once

#include <complex>
#include <numbers>

#include "engine/spatial/random_points.hpp"
#include "spatial/boxes/path_order.hpp"

namespace shoal::test {

using Place = std::complex<double>;
using geometry::Point;

// Collects shapes one path at a time.
class ShapeRows {
public:
    void begin_polygon() { role_ = geometry::PathRole::shell; }
    void end_polygon() { role_ = geometry::PathRole::line; }
    void add_line(std::span<const Point> path, bool has_arcs = false) {
        row_.push_back({{path.begin(), path.end()}, role_, has_arcs});
        if (role_ == geometry::PathRole::shell) role_ = geometry::PathRole::hole;
    }
    void add_arcs(std::span<const Point> path) { add_line(path, true); }
    void end_row() {
        Job job;
        Cpu cpu(job, 1);
        store_.append(cpu, 1, [&](std::size_t /*row*/, geometry::PathVisitor visit) {
            for (const auto& [points, role, has_arcs] : row_)
                visit(
                    {std::as_bytes(std::span(points)).data(), points.size(), sizeof(Point), role, has_arcs});
        });
        spatial::sort_paths(cpu, store_, store_.rows() - 1);
        row_.clear();
    }

    geometry::Shapes rows(std::size_t begin, std::size_t end) const {
        return {store_.points, store_.paths, std::span(store_.first_paths).subspan(begin, end - begin + 1)};
    }
    geometry::Shapes all() const { return store_.view(); }

private:
    geometry::ShapeStore store_;
    std::vector<std::tuple<std::vector<Point>, geometry::PathRole, bool>> row_;
    geometry::PathRole role_ = geometry::PathRole::line;
};

// The oracle sees a shape as the points within `radius` of a segment, or as a ring around `start`. The
// engine sees what add_to makes of it.
struct Figure {
    enum Kind { point, line, disc, ring } kind;
    Place start;
    Place end;
    double radius = 0;

    void add_to(ShapeRows& shapes, Random& random) const {
        const auto xy = [](Place p) { return Point{p.real(), p.imag()}; };
        std::vector<Point> path{xy(start)};
        const int pieces = random() % 8 == 0 ? 600 : 1 + static_cast<int>(random() % 4);
        if (kind == point || kind == line) {
            for (int i = 1; kind == line && i <= pieces; ++i)
                path.push_back(xy(start + (end - start) * (1.0 * i / pieces)));
            return shapes.add_line(path);
        }
        path.clear();
        const double turn = static_cast<double>(random() % 7);
        for (int i = 0; i < 2 * pieces; ++i)
            path.push_back(xy(start + std::polar(radius, turn + std::numbers::pi * i / pieces)));
        path.push_back(path[0]);
        if (random() % 2 == 0) std::ranges::reverse(path);
        if (kind == disc) shapes.begin_polygon();
        shapes.add_arcs(path);
        shapes.end_polygon();
    }

    double nearest_to(Place p) const {
        if (kind != line) return std::abs(p - start);
        const double t = std::clamp(((p - start) / (end - start)).real(), 0.0, 1.0);
        return std::abs(p - start - (end - start) * t);
    }
    double farthest_from(Place p) const { return std::max(std::abs(p - start), std::abs(p - end)) + radius; }
};

inline double distance(const Figure& a, const Figure& b) {
    if (a.kind > b.kind) return distance(b, a);
    if (b.kind != Figure::line) {
        const auto in_hole = [](const Figure& inner, const Figure& outer) {
            return outer.kind == Figure::ring ? outer.radius - inner.farthest_from(outer.start) : 0;
        };
        return std::max({a.nearest_to(b.start) - a.radius - b.radius, in_hole(a, b), in_hole(b, a)});
    }
    const auto straddles = [](const Figure& f, const Figure& line) {
        const Place along = line.end - line.start;
        return ((f.start - line.start) / along).imag() * ((f.end - line.start) / along).imag() < 0;
    };
    if (straddles(a, b) && straddles(b, a)) return 0;
    return std::min({a.nearest_to(b.start), a.nearest_to(b.end), b.nearest_to(a.start), b.nearest_to(a.end)});
}

inline Figure some_figure(Random& random, double extent) {
    std::uniform_real_distribution<double> share;
    const Place start{extent * share(random), extent * share(random)};
    Figure figure{static_cast<Figure::Kind>(random() % 4), start, start};
    const double size = (random() % 20 == 0 ? 20 : 2) * (0.01 + share(random));
    if (figure.kind == Figure::line) figure.end += std::polar(size, 7 * share(random));
    if (figure.kind >= Figure::disc) figure.radius = size;
    return figure;
}

}  // namespace shoal::test
