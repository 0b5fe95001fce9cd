// Reads a geometry or geography as PostGIS stores it, versions 1 and 2, at a fraction of the cost of its
// cast to EWKB. The format is private, so the version is checked, and so is every length. Nothing here
// calls the server: it is safe on any thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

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

// The vertices of one point (none if it is EMPTY), line string, circular string, triangle or polygon ring.
class Vertices {
public:
    Vertices(const std::byte* first, std::size_t size, std::size_t stride)
        : first_(first), size_(size), stride_(stride) {}

    const std::byte* data() const { return first_; }
    std::size_t size() const { return size_; }
    std::size_t vertex_bytes() const { return stride_; }
    double x(std::size_t i) const { return ordinate(i, 0); }
    double y(std::size_t i) const { return ordinate(i, 1); }

private:
    double ordinate(std::size_t i, std::size_t axis) const {
        double value = 0;
        std::memcpy(&value, first_ + i * stride_ + axis * sizeof value, sizeof value);
        return value;
    }

    const std::byte* first_;
    std::size_t size_;
    std::size_t stride_;
};

class StoredGeometry {
public:
    // `stored` is the value's payload(), which must outlive this. Damage is an Error of class 22.
    explicit StoredGeometry(std::span<const std::byte> stored);

    int srid() const { return srid_; }
    GeometryType type() const { return type_; }

    // The vertices of a geometry whose type() is point, line_string, circular_string or triangle.
    Vertices vertices() const {
        Cursor cursor{body_};
        cursor.take(sizeof(std::uint32_t));
        return take_vertices(cursor, cursor.take_number());
    }

    // Visits the geometry and its parts, depth-first:
    //   visitor.enter(type) and visitor.leave(type) around a polygon and around anything that has parts;
    //   visitor.vertices(type, vertices) for a point, line_string, circular_string or triangle, and with
    //   the type polygon for each of a polygon's rings, the shell first.
    template <class Visitor>
    void walk(Visitor& visitor) const {
        Cursor cursor{body_};
        walk_part(cursor, visitor, 0);
    }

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

    Vertices take_vertices(Cursor& cursor, std::size_t count) const {
        return {cursor.take(count * vertex_bytes_).data(), count, vertex_bytes_};
    }

    template <class Visitor>
    void walk_part(Cursor& cursor, Visitor& visitor, int depth) const {
        using enum GeometryType;
        if (depth > max_depth) reject_depth();
        const GeometryType type = cursor.take_type();
        const std::size_t count = cursor.take_number();
        if (type == point || type == line_string || type == circular_string || type == triangle) {
            visitor.vertices(type, take_vertices(cursor, count));
            return;
        }
        visitor.enter(type);
        if (type == polygon) {
            // The rings' lengths come first, padded to a multiple of eight bytes.
            Cursor lengths{cursor.take((count + count % 2) * sizeof(std::uint32_t))};
            for (std::size_t ring = 0; ring < count; ++ring) {
                visitor.vertices(type, take_vertices(cursor, lengths.take_number()));
            }
        } else {
            for (std::size_t part = 0; part < count; ++part) walk_part(cursor, visitor, depth + 1);
        }
        visitor.leave(type);
    }

    std::span<const std::byte> body_;
    std::size_t vertex_bytes_;
    int srid_;
    GeometryType type_;
};

}  // namespace shoal::pg
