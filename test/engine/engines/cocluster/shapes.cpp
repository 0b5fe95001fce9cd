#include "engine/engines/cocluster/shapes.hpp"

#include <algorithm>
#include <numbers>

namespace shoal::cocluster::test {
namespace {

using Real = long double;

struct Edge {
    Point west;
    Point east;

    Real height_at(Real x) const {
        return west.y + (Real{east.y} - west.y) * (x - west.x) / (Real{east.x} - west.x);
    }
};

std::vector<Edge> sloping_edges(const Shape& shape) {
    std::vector<Edge> edges;
    for (const Part& part : shape) {
        for (const Loop& loop : part) {
            for (std::size_t i = 1; i < loop.size(); ++i) {
                if (loop[i - 1].x < loop[i].x) edges.push_back({loop[i - 1], loop[i]});
                if (loop[i - 1].x > loop[i].x) edges.push_back({loop[i], loop[i - 1]});
            }
        }
    }
    return edges;
}

std::vector<Real> heights_at(const std::vector<Edge>& edges, Real x) {
    std::vector<Real> heights;
    for (const Edge& edge : edges) {
        if (edge.west.x <= x && x < edge.east.x) heights.push_back(edge.height_at(x));
    }
    std::ranges::sort(heights);
    return heights;
}

}  // namespace

Loop closed(Loop points) {
    points.push_back(points.front());
    return points;
}

Loop box_loop(double x0, double y0, double x1, double y1) {
    return closed({{x0, y0}, {x1, y0}, {x1, y1}, {x0, y1}});
}

Shape box(double x0, double y0, double x1, double y1) {
    return {{box_loop(x0, y0, x1, y1)}};
}

Loop star(std::mt19937& random, Point centre, double radius, int vertices) {
    std::uniform_real_distribution<double> unit;
    const double turn = unit(random);
    Loop loop;
    for (int i = 0; i < vertices; ++i) {
        const double angle = 2 * std::numbers::pi * (turn + static_cast<double>(i) / vertices);
        const double reach = radius * (0.6 + 0.4 * unit(random));
        loop.push_back({centre.x + reach * std::cos(angle), centre.y + reach * std::sin(angle)});
    }
    if (random() % 2 == 0) std::ranges::reverse(loop);
    return closed(loop);
}

Shapes scattered_stars(std::mt19937& random, int count, double extent, int vertices) {
    std::uniform_real_distribution<double> place(0, extent);
    std::uniform_real_distribution<double> size(0.3, 2);
    std::uniform_int_distribution<int> corners(5, vertices);
    Shapes shapes;
    for (int i = 0; i < count; ++i) {
        const Point centre{place(random), place(random)};
        const double radius = size(random);
        Shape& shape = shapes.emplace_back(Shape{{star(random, centre, radius, corners(random))}});
        if (i % 3 > 0) shape[0].push_back(star(random, centre, 0.45 * radius, corners(random)));
        if (i % 3 > 1) shape.push_back({star(random, centre, 0.2 * radius, corners(random))});
    }
    return shapes;
}

Shapes skylines(std::mt19937& random, int count) {
    const auto below = [&](unsigned limit) { return static_cast<double>(random() % limit); };
    Shapes shapes;
    for (int i = 0; i < count; ++i) {
        const Point corner{below(8), below(8)};
        const int width = 1 + static_cast<int>(below(12));
        Loop loop{corner};
        for (int x = 0; x < width; ++x) {
            loop.push_back({corner.x + x, corner.y + 1 + below(3)});
            loop.push_back({corner.x + x + 1, random() % 2 == 0 ? loop.back().y : corner.y + 1 + below(3)});
        }
        loop.push_back({corner.x + width, corner.y});
        if (i % 2 == 0) {
            for (Point& p : loop) std::swap(p.x, p.y);
        }
        shapes.push_back({{closed(loop)}});
    }
    return shapes;
}

Layer layer_of(const Shapes& shapes) {
    Job job;
    Cpu cpu(job, 1);
    geometry::ShapeStore store;
    store.append(cpu, shapes.size(), [&](std::size_t row, geometry::PathVisitor visit) {
        using enum geometry::PathRole;
        for (const Part& part : shapes[row]) {
            for (const Loop& loop : part)
                visit(geometry::PathView::of(loop, &loop == part.data() ? shell : hole));
        }
    });
    return make_layer(cpu, std::move(store));
}

double area_by_strips(const Shape& a, const Shape& b) {
    const std::vector<Edge> a_edges = sloping_edges(a);
    const std::vector<Edge> b_edges = sloping_edges(b);
    std::vector<Real> cuts;
    for (const Edge& p : a_edges) {
        for (const Edge& q : b_edges) {
            const Real west = std::max(p.west.x, q.west.x);
            const Real east = std::min(p.east.x, q.east.x);
            if (west >= east) continue;
            cuts.insert(cuts.end(), {west, east});
            const Real west_gap = p.height_at(west) - q.height_at(west);
            const Real east_gap = p.height_at(east) - q.height_at(east);
            if (west_gap * east_gap < 0)
                cuts.push_back(west + (east - west) * west_gap / (west_gap - east_gap));
        }
    }
    std::ranges::sort(cuts);
    cuts.erase(std::unique(cuts.begin(), cuts.end()), cuts.end());

    Real area = 0;
    for (std::size_t cut = 1; cut < cuts.size(); ++cut) {
        const Real x = (cuts[cut - 1] + cuts[cut]) / 2;
        const std::vector<Real> p = heights_at(a_edges, x);
        const std::vector<Real> q = heights_at(b_edges, x);
        for (std::size_t i = 0; i < p.size(); i += 2) {
            for (std::size_t j = 0; j < q.size(); j += 2) {
                const Real common = std::min(p[i + 1], q[j + 1]) - std::max(p[i], q[j]);
                if (common > 0) area += common * (cuts[cut] - cuts[cut - 1]);
            }
        }
    }
    return static_cast<double>(area);
}

}  // namespace shoal::cocluster::test
