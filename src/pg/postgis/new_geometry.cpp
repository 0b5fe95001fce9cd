#include "pg/postgis/new_geometry.hpp"

#include <array>
#include <cstring>

namespace shoal::pg {
namespace {

using geometry::PathRole;
using geometry::PathView;
using Paths = std::span<const PathView>;

float rounded_down(double value) {
    const auto nearest = static_cast<float>(value);
    return nearest <= value ? nearest : std::nextafter(nearest, -HUGE_VALF);
}

std::array<float, 4> stored_box(Paths paths) {
    auto box = geometry::Rectangle::empty();
    for (const PathView& path : paths) box.include(path.box());
    return {rounded_down(box.low[0]), -rounded_down(-box.high[0]), rounded_down(box.low[1]),
            -rounded_down(-box.high[1])};
}

// Without a place to write to, this only counts the bytes.
struct Writer {
    std::byte* place;
    std::size_t bytes = VARHDRSZ;

    template <class T>
    void add(const T& value) {
        if (place != nullptr) std::memcpy(place + bytes, &value, sizeof value);
        bytes += sizeof value;
    }
    void add_head(GeometryType type, std::size_t count) {
        add(std::array{static_cast<std::uint32_t>(type), static_cast<std::uint32_t>(count)});
    }

    // Takes a point, a line or the rings of a polygon.
    void add_part(Paths paths) {
        if (paths[0].is_ring()) {
            add_head(GeometryType::polygon, paths.size());
            for (const PathView& ring : paths) add(static_cast<std::uint32_t>(ring.size));
            if (paths.size() % 2 != 0) add(std::uint32_t{0});
        } else {
            add_head(paths[0].role == PathRole::point ? GeometryType::point : GeometryType::line_string,
                     paths[0].size);
        }
        for (const PathView& path : paths) {
            for (std::size_t i = 0; i < path.size; ++i) add(path[i]);
        }
    }

    void add_geometry(const NewGeometry& geometry) {
        const auto& [type, paths, srid] = geometry;
        // PostGIS stores a box unless it can be read off one or two points.
        const bool is_boxed = !paths.empty() && (type > GeometryType::line_string || paths[0].size > 2);
        const auto byte = [](unsigned value) { return static_cast<std::uint8_t>(value); };
        add(std::array{byte(srid >> 16), byte(srid >> 8), byte(srid),
                       byte(stored_flags::version_2 | (is_boxed ? stored_flags::has_box : 0))});
        if (is_boxed) add(stored_box(place != nullptr ? paths : Paths()));

        const auto starts_part = [](const PathView& path) { return path.role != PathRole::hole; };
        if (type > GeometryType::polygon || paths.empty())
            add_head(type, std::ranges::count_if(paths, starts_part));
        for (auto part = paths.begin(), end = part; part != paths.end(); part = end) {
            end = std::find_if(part + 1, paths.end(), starts_part);
            add_part({part, end});
        }
    }
};

}  // namespace

Datum NewGeometry::datum(Allocate allocate) const {
    Writer counter{nullptr};
    counter.add_geometry(*this);
    Writer writer{static_cast<std::byte*>(allocate(counter.bytes))};
    writer.add_geometry(*this);
    SET_VARSIZE(writer.place, writer.bytes);
    return PointerGetDatum(writer.place);
}

Datum new_point(geometry::Point point, int srid, Allocate allocate) {
    const PathView path = PathView::of({&point, 1}, PathRole::point);
    return NewGeometry{GeometryType::point, {&path, 1}, srid}.datum(allocate);
}

Datum new_line(std::span<const geometry::Point> points, int srid, Allocate allocate) {
    const PathView path = PathView::of(points, PathRole::line);
    return NewGeometry{GeometryType::line_string, {&path, 1}, srid}.datum(allocate);
}

}  // namespace shoal::pg
