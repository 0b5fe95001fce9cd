// Reads a geometry or geography as PostGIS stores it, versions 1 and 2, at a fraction of the cost of its
// cast to EWKB. The format is private, so the version is checked, and so is every length. Nothing here
// calls the server: it is safe on any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "geometry/shapes.hpp"

namespace shoal::pg {

enum class GeometryType : std::uint8_t {
    point = 1,
    line_string,
    polygon,
    multi_point,
    multi_line_string,
    multi_polygon,
    collection,
    circular_string,
    compound_curve,
    curve_polygon,
    multi_curve,
    multi_surface,
    polyhedral_surface,
    triangle,
    tin,
};

// As GeometryType() gives it, such as "MULTIPOINT".
std::string_view name_of(GeometryType type);

// The bits of the header's fourth byte.
namespace stored_flags {
inline constexpr unsigned has_z = 0x01;
inline constexpr unsigned has_m = 0x02;
inline constexpr unsigned has_box = 0x04;
inline constexpr unsigned is_geodetic = 0x08;
inline constexpr unsigned has_more_flags = 0x10;  // Version 1 gave this bit another meaning.
inline constexpr unsigned version_2 = 0x40;
inline constexpr unsigned later_version = 0x80;
}  // namespace stored_flags

// The types of a geometry and of all its parts.
struct TypeSet {
    unsigned bits = 0;

    bool has(GeometryType type) const { return (bits >> static_cast<int>(type) & 1) != 0; }
    bool has_curves() const { return has_any(GeometryType::circular_string, GeometryType::multi_surface); }
    // Facets are triangles and the faces of polyhedral surfaces.
    bool has_facets() const { return has_any(GeometryType::polyhedral_surface, GeometryType::tin); }
    bool has_any(GeometryType first, GeometryType last) const {
        return (bits & ((2U << static_cast<int>(last)) - (1U << static_cast<int>(first)))) != 0;
    }
};

struct StoredPath : geometry::PathView {
    // This is point, line_string, circular_string or triangle, or the type of the polygon around a ring.
    GeometryType type;
};

class StoredGeometry {
public:
    // `stored` is the value's payload(), which must outlive this. Damage is an Error of class 22.
    explicit StoredGeometry(std::span<const std::byte> stored);

    int srid() const { return srid_; }
    GeometryType type() const { return type_; }

    // Returns the only path of a point or a line_string. It has no points if the geometry is EMPTY.
    StoredPath path() const {
        Cursor cursor{body_};
        cursor.take(sizeof(std::uint32_t));
        return take_path(cursor, cursor.take_number(), type_);
    }

    // Calls visit(StoredPath) for each point, line and ring, in their stored order, even for empty ones.
    template <class Visit>
    TypeSet for_each_path(const Visit& visit) const {
        Cursor cursor{body_};
        TypeSet types;
        walk(cursor, visit, types, nullptr, 0);
        return types;
    }

    // Returns the box around the vertices.
    geometry::Rectangle box() const;

private:
    // As deep as PostGIS's own WKB reader goes. Threads have no check on their stack.
    static constexpr int max_depth = 200;

    [[noreturn]] static void reject_damage();
    [[noreturn]] static void reject_type(std::size_t code);
    [[noreturn]] static void reject_depth();

    struct Cursor {
        std::span<const std::byte> rest;

        std::span<const std::byte> take(std::size_t bytes) {
            if (bytes > rest.size()) reject_damage();
            const auto taken = rest.first(bytes);
            rest = rest.subspan(bytes);
            return taken;
        }
        std::size_t take_number() {
            std::uint32_t number = 0;
            std::memcpy(&number, take(sizeof number).data(), sizeof number);
            return number;
        }
        GeometryType take_type() {
            const std::size_t code = take_number();
            if (code == 0 || code > static_cast<std::size_t>(GeometryType::tin)) reject_type(code);
            return static_cast<GeometryType>(code);
        }
    };

    StoredPath take_path(Cursor& cursor, std::size_t size, GeometryType type) const {
        using enum geometry::PathRole;
        const auto role = type == GeometryType::point ? point : type == GeometryType::triangle ? shell : line;
        const std::byte* first = cursor.take(size * vertex_bytes_).data();
        return {{first, size, vertex_bytes_, role, type == GeometryType::circular_string}, type};
    }

    // Inside a curve_polygon, `ring_role` points to the role of its next path.
    template <class Visit>
    void walk(Cursor& cursor, const Visit& visit, TypeSet& types, geometry::PathRole* ring_role,
              int depth) const {
        using enum GeometryType;
        if (depth > max_depth) reject_depth();
        const GeometryType type = cursor.take_type();
        const std::size_t count = cursor.take_number();
        types.bits |= 1U << static_cast<int>(type);
        auto own_role = geometry::PathRole::shell;
        if (type == polygon || type == curve_polygon) ring_role = &own_role;
        const auto visit_path = [&](std::size_t size) {
            StoredPath path = take_path(cursor, size, type);
            if (ring_role != nullptr) {
                path.role = std::exchange(*ring_role, geometry::PathRole::hole);
                if (type != polygon) path.type = curve_polygon;
            }
            visit(path);
        };
        if (type == point || type == line_string || type == circular_string || type == triangle) {
            visit_path(count);
        } else if (type == polygon) {
            // The rings' lengths come first, padded to a multiple of eight bytes.
            Cursor lengths{cursor.take((count + count % 2) * sizeof(std::uint32_t))};
            for (std::size_t ring = 0; ring < count; ++ring) visit_path(lengths.take_number());
        } else {
            for (std::size_t part = 0; part < count; ++part) walk(cursor, visit, types, ring_role, depth + 1);
        }
    }

    std::span<const std::byte> body_;
    std::size_t vertex_bytes_;
    int srid_;
    GeometryType type_;
};

}  // namespace shoal::pg
