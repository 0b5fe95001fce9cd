#include "pg/postgis/geometry_traits.hpp"

#include <algorithm>
#include <array>

#include "pg/postgis/seams.hpp"

namespace shoal::pg {
namespace {

using enum GeometryType;

bool crosses_antimeridian(const geometry::PathView& ring) {
    for (std::size_t i = 1; i < ring.size; ++i) {
        if (wraps_around(ring[i - 1], ring[i])) return true;
    }
    return false;
}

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
    const TypeSet types = geometry.for_each_path([&](const StoredPath& path) {
        traits.has_vertices |= path.size > 0;
        traits.crosses_antimeridian |= is_geography && path.type == polygon && crosses_antimeridian(path);
    });
    traits.has_curves = types.has_curves();
    traits.has_facets = types.has_facets();
    return traits;
}

}  // namespace shoal::pg
