#include "pg/postgis/rings.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace shoal::pg {
namespace {

using geometry::Point;

struct RingReader {
    cocluster::RingVisitor visit;
    bool has_shell = false;

    void enter(GeometryType /*type*/) { has_shell = false; }
    void leave(GeometryType /*type*/) {}
    void vertices(GeometryType type, const Vertices& ring) {
        if (type != GeometryType::polygon) return;
        visit({ring.data(), ring.size(), ring.vertex_bytes(), std::exchange(has_shell, true)});
    }
};

geometry::Rectangle box_around(const RingPoints& ring) {
    auto box = geometry::Rectangle::empty();
    for (const Point p : ring) box.include(box_of(p));
    return box;
}

struct EwkbWriter {
    Vector<std::byte> bytes;

    template <class T>
    void add(const T& value) {
        const auto added = std::as_bytes(std::span(&value, 1));
        bytes.insert(bytes.end(), added.begin(), added.end());
    }
    void add_count(std::size_t count) { add(static_cast<std::uint32_t>(count)); }

    // WKB has the same codes as GeometryType for the types from point to collection.
    void begin(GeometryType type, std::optional<std::int32_t> srid = std::nullopt) {
        constexpr std::uint32_t has_srid = 0x20000000;
        add(std::uint8_t{std::endian::native == std::endian::little});
        add(static_cast<std::uint32_t>(type) | (srid ? has_srid : 0));
        if (srid) add(*srid);
    }

    // PostGIS stores rings that are open or too short, but it refuses them in WKB.
    void add_ring(const RingPoints& ring) {
        constexpr std::size_t least_vertices = 4;
        const std::size_t count =
            std::max(ring.size() + (ring.front() == ring.back() ? 0 : 1), least_vertices);
        add_count(count);
        for (std::size_t i = 0; i < count; ++i) add(ring[i < ring.size() ? i : 0]);
    }
};

}  // namespace

void for_each_ring(const StoredGeometry& geometry, cocluster::RingVisitor visit) {
    RingReader reader{visit};
    geometry.walk(reader);
}

RingPoints points_of(const cocluster::Ring& ring) {
    RingPoints points(ring.vertices);
    for (std::size_t i = 0; i < points.size(); ++i) points[i] = ring[i];
    return points;
}

Vector<PolygonPoints> polygons_of(const StoredGeometry& geometry) {
    Vector<PolygonPoints> polygons;
    for_each_ring(geometry, [&](const cocluster::Ring& ring) {
        if (!ring.is_hole) polygons.emplace_back();
        if (ring.vertices > 0) polygons.back().push_back(points_of(ring));
    });
    return polygons;
}

double signed_area(std::span<const Point> ring) {
    double twice = 0;
    for (std::size_t i = 2; i < ring.size(); ++i) twice += cross(ring[i - 1] - ring[0], ring[i] - ring[0]);
    return twice / 2;
}

bool put_shell_first(PolygonPoints& polygon) {
    const auto largest = std::ranges::max_element(
        polygon, {}, [](const RingPoints& ring) { return std::abs(signed_area(ring)); });
    if (largest == polygon.begin()) return false;
    const geometry::Rectangle outer = box_around(*largest);
    geometry::Rectangle both = box_around(polygon.front());
    both.include(outer);
    if (both.low != outer.low || both.high != outer.high) return false;
    std::swap(polygon.front(), *largest);
    return true;
}

Vector<std::byte> ewkb_of_polygons(std::span<const PolygonPoints> polygons, GeometryType type, int srid) {
    EwkbWriter writer;
    writer.begin(type, srid);
    writer.add_count(polygons.size());
    for (const PolygonPoints& polygon : polygons) {
        writer.begin(GeometryType::polygon);
        writer.add_count(polygon.size());
        for (const RingPoints& ring : polygon) writer.add_ring(ring);
    }
    return std::move(writer.bytes);
}

Vector<std::byte> ewkb_of_points(std::span<const Point> points, int srid) {
    EwkbWriter writer;
    writer.begin(GeometryType::multi_point, srid);
    writer.add_count(points.size());
    for (const Point p : points) {
        writer.begin(GeometryType::point);
        writer.add(p);
    }
    return std::move(writer.bytes);
}

}  // namespace shoal::pg
