// Decides the predicates for two rows in the plane, or says that it cannot.
//
// Whatever comes within the tolerance of an edge, or of the distance, is undecided. The exceptions are those
// contacts that every method finds without rounding: a vertex on a vertex, or on an edge along an axis.
#pragma once

#include "engines/join/side.hpp"

namespace shoal::join {

enum class Verdict : std::uint8_t { no, yes, undecided };

// The ways in which an edge can be related to other edges. Each is a bit.
namespace contact {
inline constexpr unsigned near = 1;  // It is clearly within a distance that is greater than 0.
inline constexpr unsigned crosses =
    2;  // It crosses another edge, and no end of either is close to the other.
inline constexpr unsigned touches = 4;  // It touches another edge in one of the exact ways.
inline constexpr unsigned unclear = 8;
inline constexpr unsigned certain = near | crosses | touches;
}  // namespace contact

SHOAL_HD inline Index vertex_count(const Figure& figure) {
    return figure.kind == RowKind::point ? 1 : figure.side->edges.of(figure.row).size();
}

// Returns true if test(segment, starts_path) holds for an edge. enter(box, edges) may skip groups of them.
template <class Enter, class Test>
SHOAL_HD bool any_segment(const Figure& figure, Enter enter, Test test) {
    if (figure.kind == RowKind::point)
        return enter(figure.box, 1) && test(Segment{figure.point(), figure.point()}, true);
    const spatial::EdgeIndex& edges = figure.side->edges;
    return edges.any_edge(
        edges.of(figure.row),
        [&](const Rectangle& box, spatial::VertexRange group) { return enter(box, group.size()); },
        [&](Index vertex) {
            const spatial::VertexTag tag = edges.tags[vertex];
            const Index end = vertex + (tag.edge == spatial::EdgeKind::segment ? 1 : 0);
            return test(Segment{edges.points[vertex], edges.points[end]}, tag.starts_path);
        });
}

SHOAL_HD inline Cover cover_of(const Rectangle& box, const Figure& figure) {
    if (figure.kind != RowKind::polygons) return Cover::border;
    return figure.side->rasters[figure.row].cover_of(box, figure.side->cells);
}

// The point must be clear of the figure's edges.
SHOAL_HD inline bool is_inside(Point p, const Figure& figure) {
    if (figure.kind != RowKind::polygons || !figure.box.covers(box_of(p))) return false;
    if (const Cover cover = cover_of(box_of(p), figure); cover != Cover::border)
        return cover == Cover::inside;
    return spatial::encloses(figure.side->edges, figure.side->edges.of(figure.row), p);
}

// Follows PostGIS's rule for a point, which holds for invalid polygons too: some shell winds around it, and
// none of that shell's holes does. The point must be clear of the figure's edges.
SHOAL_HD inline bool is_inside_rings(Point p, const Figure& figure) {
    const spatial::EdgeIndex& edges = figure.side->edges;
    const std::span<const geometry::Path> paths = figure.side->paths;
    const geometry::Path* ring = nullptr;
    int winding = 0;
    Index around = no_index;  // This is the polygon that holds the point, as far as the rings have shown.
    const auto end_ring = [&] {
        if (std::exchange(winding, 0) == 0) return;
        if (ring->role == geometry::PathRole::shell && around == no_index) around = ring->polygon;
        if (ring->role == geometry::PathRole::hole && around == ring->polygon) around = no_index;
    };
    for_each_crossing(edges, edges.of(figure.row), p, [&](Index vertex) {
        if (ring == nullptr || vertex >= ring[1].first_point) {
            end_ring();
            const auto starts_by_then = [&](std::size_t path) { return paths[path].first_point <= vertex; };
            ring = paths.data() + partition_point(std::size_t{0}, paths.size(), starts_by_then) - 1;
        }
        winding += edges.points[vertex].y > p.y ? -1 : 1;
    });
    end_ring();
    return around != no_index;
}

// The figures' edges must be clear of each other, so that each path lies wholly on one side.
SHOAL_HD inline bool has_path_inside(const Figure& figure, const Figure& other) {
    return other.kind == RowKind::polygons &&
           any_segment(
               figure, [&](const Rectangle& box, Index /*edges*/) { return box.meets(other.box); },
               [&](const Segment& edge, bool starts_path) {
                   return starts_path && is_inside(edge.start, other);
               });
}

// The tests for one pair of rows.
struct PairTest {
    double distance;
    double tolerance;
    bool is_planar = true;  // On a map of the globe, no contact is exact.

    SHOAL_HD bool is_exactly_on(Point p, const Segment& edge) const {
        const Point along = edge.end - edge.start;
        // PostGIS skips tiny edges.
        if (along != Point{} && dot(along, along) < tolerance * tolerance) return false;
        return p == edge.start || p == edge.end ||
               ((along.x == 0 || along.y == 0) && edge.box().covers(box_of(p)));
    }

    SHOAL_HD unsigned contact_of(const Segment& a, const Segment& b) const {
        const double squared = a.start == a.end ? squared_distance(a.start, b) : squared_distance(a, b);
        if (squared > (distance + tolerance) * (distance + tolerance)) return 0;
        if (distance > tolerance && squared < (distance - tolerance) * (distance - tolerance))
            return contact::near;
        if (is_planar && (is_exactly_on(a.start, b) || is_exactly_on(a.end, b) || is_exactly_on(b.start, a) ||
                          is_exactly_on(b.end, a))) {
            return contact::touches;
        }
        const bool crosses = squared == 0 && squared_distance_at_ends(a, a, b, b) > tolerance * tolerance;
        return crosses ? contact::crosses : contact::unclear;
    }

    // Collects the edge's contacts with the figure's edges, until one of those in `enough` is found.
    SHOAL_HD unsigned contacts_of(const Segment& edge, const Figure& figure, unsigned enough) const {
        const double reach = distance + tolerance;
        const Rectangle around = edge.box().widened(reach);
        unsigned found = 0;
        const auto enter = [&](const Rectangle& box, Index edges) {
            return box.meets(around) &&
                   (edges == 1 || geometry::segment_may_meet(edge.start, edge.end, box.widened(reach)));
        };
        any_segment(figure, enter, [&](const Segment& other, bool /*starts_path*/) {
            found |= contact_of(edge, other);
            return (found & enough) != 0;
        });
        return found;
    }

    // Decides ST_DWithin, which is ST_Intersects at a distance of 0.
    SHOAL_HD Verdict are_near(const Figure& a, const Figure& b) const {
        const bool is_a_smaller = vertex_count(a) < vertex_count(b);
        const Figure& small = is_a_smaller ? a : b;
        const Figure& large = is_a_smaller ? b : a;
        const Rectangle around = large.box.widened(distance + tolerance);
        unsigned found = 0;
        any_segment(
            small, [&](const Rectangle& box, Index /*edges*/) { return box.meets(around); },
            [&](const Segment& edge, bool /*starts_path*/) {
                found |= contacts_of(edge, large, contact::certain);
                return (found & contact::certain) != 0;
            });
        if (found != 0) return (found & contact::certain) != 0 ? Verdict::yes : Verdict::undecided;
        return has_path_inside(small, large) || has_path_inside(large, small) ? Verdict::yes : Verdict::no;
    }

    // Decides whether a point is in or near rings. PostGIS does not measure to all rings of an invalid
    // polygon.
    SHOAL_HD Verdict is_in_rings(Point p, const Figure& rings) const {
        const Cover cover = rings.side->rasters[rings.row].cover_of(box_of(p), rings.side->cells);
        if (cover == Cover::inside) return Verdict::yes;
        if (cover == Cover::border) {
            if (PairTest{0, tolerance}.contacts_of({p, p}, rings, ~0U) != 0) return Verdict::undecided;
            if (is_inside_rings(p, rings)) return Verdict::yes;
        }
        return distance > 0 && contacts_of({p, p}, rings, ~0U) != 0 ? Verdict::undecided : Verdict::no;
    }

    // Decides ST_Covers, or ST_Contains if `needs_interior`.
    SHOAL_HD Verdict encloses(const Figure& outer, const Figure& inner, bool needs_interior) const {
        // The kinds are in the order of their dimensions.
        if (inner.kind > std::max(outer.kind, RowKind::points) ||
            !outer.box.widened(tolerance).covers(inner.box))
            return Verdict::no;
        bool is_close = false;
        const auto is_outside = [&](Point p) {
            return !is_inside(p, outer) && contacts_of({p, p}, outer, ~0U) == 0;
        };
        if (inner.kind == RowKind::point) {
            const unsigned found = contacts_of({inner.point(), inner.point()}, outer, contact::touches);
            if (found == 0) return is_inside(inner.point(), outer) ? Verdict::yes : Verdict::no;
            if ((found & contact::touches) == 0) return Verdict::undecided;
            if (!needs_interior || outer.kind <= RowKind::points) return Verdict::yes;
            return outer.kind == RowKind::polygons ? Verdict::no : Verdict::undecided;
        }
        // An edge that crosses a polygon's outline leaves the polygon, unless two rings touch just there.
        const bool leaves = any_segment(
            inner, [](const Rectangle& /*box*/, Index /*edges*/) { return true; },
            [&](const Segment& edge, bool starts_path) {
                const unsigned found = contacts_of(edge, outer, contact::touches | contact::unclear);
                if (found == contact::crosses && outer.kind == RowKind::polygons) return true;
                is_close |= found != 0;
                return ((starts_path || found != 0) && is_outside(edge.start)) ||
                       (found != 0 && is_outside(edge.end));
            });
        if (leaves) return Verdict::no;
        if (is_close) return Verdict::undecided;
        return has_path_inside(outer, inner) ? Verdict::no : Verdict::yes;
    }
};

SHOAL_HD inline bool is_first_outer(Predicate predicate) {
    return predicate == Predicate::contains || predicate == Predicate::covers;
}

// This is not inlined, so that the code for points and for cells stays small.
SHOAL_HD inline __attribute__((noinline)) Verdict decide_by_edges(Predicate predicate, const Figure& a,
                                                                  const Figure& b, double distance) {
    const PairTest test{distance, std::max(tolerance_of(a.box, distance), tolerance_of(b.box, distance))};
    const bool is_symmetric = predicate <= Predicate::dwithin;
    const bool is_a_outer = is_symmetric ? a.kind == RowKind::rings : is_first_outer(predicate);
    const Figure& outer = is_a_outer ? a : b;
    const Figure& inner = is_a_outer ? b : a;
    if (outer.kind == RowKind::rings && inner.kind == RowKind::point)
        return test.is_in_rings(inner.point(), outer);
    if (std::max(a.kind, b.kind) == RowKind::rings) return Verdict::undecided;
    if (is_symmetric) return test.are_near(a, b);
    return test.encloses(outer, inner, predicate <= Predicate::within);
}

template <std::size_t Axes>
SHOAL_HD double squared_chord(const std::array<double, Axes>& a, const std::array<double, Axes>& b) {
    double sum = 0;
    for (std::size_t d = 0; d < Axes; ++d) sum += (a[d] - b[d]) * (a[d] - b[d]);
    return sum;
}

// Decides two points by the straight line between them. All predicates hold for two equal points.
struct ChordLimits {
    double surely_near;  // Both are squares.
    double surely_far;

    SHOAL_HD static ChordLimits of(double near, double far, double tolerance) {
        const double inner = std::max(near - tolerance, 0.0);
        return {inner * inner, (far + tolerance) * (far + tolerance)};
    }

    template <std::size_t Axes>
    SHOAL_HD Verdict decide(const std::array<double, Axes>& a, const std::array<double, Axes>& b) const {
        const double squared = squared_chord(a, b);
        if (squared > surely_far) return Verdict::no;
        if (squared < surely_near) return Verdict::yes;
        // Two places on the globe can differ and still be rounded to one position.
        return Axes == 2 && a[0] == b[0] && a[1] == b[1] ? Verdict::yes : Verdict::undecided;
    }
};

// Decides "a predicate b" for two rows that are not absent.
SHOAL_HD inline Verdict decide(Predicate predicate, const Figure& a, const Figure& b, double distance) {
    if (std::max(a.kind, b.kind) >= RowKind::untrusted) return Verdict::undecided;
    const bool is_symmetric = predicate <= Predicate::dwithin;
    if (std::max(a.kind, b.kind) == RowKind::rings) return decide_by_edges(predicate, a, b, distance);
    const bool is_a_outer = is_first_outer(predicate);
    Cover cover = cover_of(b.box, a);
    if (cover == Cover::inside) return is_symmetric || is_a_outer ? Verdict::yes : Verdict::no;
    if (cover == Cover::border) cover = cover_of(a.box, b);
    if (cover == Cover::inside) return is_symmetric || !is_a_outer ? Verdict::yes : Verdict::no;
    if (cover == Cover::outside && distance == 0) return Verdict::no;
    return decide_by_edges(predicate, a, b, distance);
}

}  // namespace shoal::join
