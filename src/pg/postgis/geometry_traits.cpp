#include "pg/postgis/geometry_traits.hpp"

#include <algorithm>
#include <array>

#include "pg/postgis/seams.hpp"

namespace shoal::pg {
namespace {

using enum GeometryType;

bool crosses_antimeridian(const Vertices& ring) {
    for (std::size_t i = 1; i < ring.size(); ++i) {
        if (wraps_around({ring.x(i - 1), ring.y(i - 1)}, {ring.x(i), ring.y(i)})) return true;
    }
    return false;
}

struct TraitsVisitor {
    GeometryTraits& traits;

    void enter(GeometryType type) {
        traits.has_curves |= type >= circular_string && type <= multi_surface;
        traits.has_facets |= type >= polyhedral_surface;
    }
    void leave(GeometryType /*type*/) {}
    void vertices(GeometryType type, const Vertices& vertices) {
        enter(type);
        traits.has_vertices |= vertices.size() > 0;
        if (traits.is_geography && type == polygon)
            traits.crosses_antimeridian |= crosses_antimeridian(vertices);
    }
};

}  // namespace

bool GeometryTraits::is_point_or_line() const {
    constexpr std::array types{point,           line_string,    multi_point, multi_line_string,
                               circular_string, compound_curve, multi_curve};
    return std::ranges::find(types, type) != types.end();
}

GeometryTraits traits_of(Datum value, bool is_geography) {
    const StoredGeometry geometry(payload(value));
    GeometryTraits traits{};
    traits.srid = geometry.srid();
    traits.type = geometry.type();
    traits.is_geography = is_geography;
    TraitsVisitor visitor{traits};
    geometry.walk(visitor);
    return traits;
}

}  // namespace shoal::pg
