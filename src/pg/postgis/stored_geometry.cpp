#include "pg/postgis/stored_geometry.hpp"

#include <array>

#include "core/error.hpp"

namespace shoal::pg {

std::string_view name_of(GeometryType type) {
    static constexpr std::array<std::string_view, 15> names{
        "POINT",        "LINESTRING",         "POLYGON",           "MULTIPOINT",    "MULTILINESTRING",
        "MULTIPOLYGON", "GEOMETRYCOLLECTION", "CIRCULARSTRING",    "COMPOUNDCURVE", "CURVEPOLYGON",
        "MULTICURVE",   "MULTISURFACE",       "POLYHEDRALSURFACE", "TRIANGLE",      "TIN"};
    return names.at(static_cast<std::size_t>(type) - 1);
}

StoredGeometry::StoredGeometry(std::span<const std::byte> stored) {
    using namespace stored_flags;
    Cursor cursor{stored};
    const auto header = cursor.take(4);
    const auto byte = [&](std::size_t i) { return std::to_integer<unsigned>(header[i]); };
    const auto has = [&](unsigned flag) { return (byte(3) & flag) != 0; };
    if (has(later_version)) {
        throw Error(sqlstate::feature_not_supported,
                    "the geometry is stored in a format that pg_shoal does not know",
                    "Upgrade pg_shoal to a version that supports this PostGIS.");
    }
    srid_ = static_cast<int>((byte(0) & 0x1F) << 16 | byte(1) << 8 | byte(2));
    const std::size_t dimensions = 2 + (has(has_z) ? 1 : 0) + (has(has_m) ? 1 : 0);
    vertex_bytes_ = dimensions * sizeof(double);
    if (has(version_2) && has(has_more_flags)) cursor.take(sizeof(std::uint64_t));
    if (has(has_box)) cursor.take(2 * sizeof(float) * (has(is_geodetic) ? 3 : dimensions));
    body_ = cursor.rest;
    type_ = cursor.take_type();
}

geometry::Rectangle StoredGeometry::box() const {
    auto box = geometry::Rectangle::empty();
    for_each_path([&](const StoredPath& path) { box.include(path.box()); });
    return box;
}

void StoredGeometry::reject_damage() {
    throw Error(sqlstate::invalid_binary_representation, "the stored geometry is damaged");
}

// PostGIS numbers its types from 1 in a byte, so a small unknown code is a type of a later version.
void StoredGeometry::reject_type(std::size_t code) {
    constexpr std::size_t nurbs_curve = 16;
    if (code == 0 || code > UINT8_MAX) reject_damage();
    throw Error(sqlstate::feature_not_supported,
                code == nurbs_curve ? "pg_shoal does not support NURBS curves"
                                    : concat("pg_shoal does not support PostGIS's geometry type ", code),
                "Convert the geometry to straight edges first, for example with ST_CurveToLine.");
}

void StoredGeometry::reject_depth() {
    throw Error(sqlstate::program_limit_exceeded,
                concat("the geometry nests collections more than ", max_depth, " deep"),
                "Flatten it with ST_CollectionExtract or ST_Dump.");
}

}  // namespace shoal::pg
