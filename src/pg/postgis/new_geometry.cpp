#include "pg/postgis/new_geometry.hpp"

#include <array>
#include <cstring>

#include "geometry/box.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/guard.hpp"

namespace shoal::pg {
namespace {

using geometry::Point;

constexpr int has_box = 0x04;
constexpr int version_2 = 0x40;

float rounded_down(double value) {
    const auto nearest = static_cast<float>(value);
    return nearest <= value ? nearest : std::nextafter(nearest, -HUGE_VALF);
}

std::array<float, 4> stored_box(std::span<const Point> points) {
    auto box = geometry::Rectangle::empty();
    for (const Point point : points) box.include(geometry::box_of(point));
    return {rounded_down(box.low[0]), -rounded_down(-box.high[0]), rounded_down(box.low[1]),
            -rounded_down(-box.high[1])};
}

Datum new_geometry(GeometryType type, std::span<const Point> points, int srid) {
    // PostGIS stores a box unless it can be read off one or two points.
    const bool is_boxed = points.size() > 2;
    const auto byte = [](int value) { return static_cast<std::uint8_t>(value); };
    const std::array header{byte(srid >> 16), byte(srid >> 8), byte(srid),
                            byte(version_2 | (is_boxed ? has_box : 0))};
    const std::array type_and_count{static_cast<std::uint32_t>(type),
                                    static_cast<std::uint32_t>(points.size())};

    const std::size_t bytes = VARHDRSZ + sizeof header + (is_boxed ? sizeof(std::array<float, 4>) : 0) +
                              sizeof type_and_count + points.size_bytes();
    auto* stored = static_cast<char*>(server([&] { return palloc(bytes); }));
    SET_VARSIZE(stored, bytes);
    char* next = stored + VARHDRSZ;
    const auto append = [&](const auto& values) {
        const auto source = std::as_bytes(std::span(values));
        std::memcpy(next, source.data(), source.size());
        next += source.size();
    };
    append(header);
    if (is_boxed) append(stored_box(points));
    append(type_and_count);
    append(points);
    return PointerGetDatum(stored);
}

}  // namespace

Datum new_point(Point point, int srid) {
    return new_geometry(GeometryType::point, {&point, 1}, srid);
}

Datum new_line(std::span<const Point> points, int srid) {
    return new_geometry(GeometryType::line_string, points, srid);
}

}  // namespace shoal::pg
