#include "pg/input/scanning/geography_cast.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

constexpr double seconds_per_row = 15e-9;

}  // namespace

bool GeographyCast::is_cast(Oid function) {
    const char* symbol = c_symbol_of(function);
    return symbol != nullptr && std::strcmp(symbol, "geography_from_geometry") == 0;
}

GeographyCast::GeographyCast(Oid function) {
    check_execute_privilege(function);
    server([&] { fmgr_info(function, &function_); });
}

Values GeographyCast::apply(const Call& call, Values geometries, std::size_t rows) {
    clear();
    geographies_.append(call, rows, [&](std::size_t row) { return geometries[row]; });
    const auto cast_rows = [&](std::size_t first, std::size_t count) {
        call.for_items(count, seconds_per_row, [&](std::size_t& next, std::size_t end) {
            for (; next < end; ++next) {
                const NullableDatum copy = geographies_[first + next];
                if (copy.isnull) continue;
                if (only_header_changes(copy.value)) {
                    std::memcpy(VARDATA(DatumGetPointer(copy.value)), known_->after.data(), sizeof(Header));
                } else {
                    cast_with_postgis(first + next, copy.value);
                }
            }
        });
    };
    // The backend takes the first rows alone, so that the threads start with a known header.
    const std::size_t first_rows = std::min<std::size_t>(rows, 1024);
    cast_rows(0, first_rows);
    cast_rows(first_rows, rows - first_rows);
    return geographies_.values();
}

bool GeographyCast::only_header_changes(Datum geometry) const {
    if (!known_ || is_toasted(reinterpret_cast<const varlena*>(DatumGetPointer(geometry)))) return false;
    const auto bytes = payload(geometry);
    std::array<double, 2> point{};
    if (bytes.size() < sizeof(Header) + sizeof point ||
        !std::ranges::equal(bytes.first(sizeof(Header)), known_->before))
        return false;
    std::memcpy(point.data(), &bytes[sizeof(Header)], sizeof point);
    return std::abs(point[0]) <= 180 && std::abs(point[1]) <= 90;
}

void GeographyCast::cast_with_postgis(std::size_t row, Datum geometry) {
    // PostGIS moves coordinates into range in place, so it gets a copy.
    const Datum geography =
        server([&] { return FunctionCall1(&function_, PointerGetDatum(PG_DETOAST_DATUM_COPY(geometry))); });
    geographies_.replace(row, not_null(geography));

    const auto before = payload(geometry);
    const auto after = payload(geography);
    const StoredGeometry stored(before);
    const bool is_bare_point = stored.type() == GeometryType::point && stored.path().size == 1 &&
                               stored.path().first == &before[sizeof(Header)];
    if (!is_bare_point || !std::ranges::equal(before.subspan(sizeof(Header)), after.subspan(sizeof(Header))))
        return;
    known_.emplace();
    std::ranges::copy(before.first(sizeof(Header)), known_->before.begin());
    std::ranges::copy(after.first(sizeof(Header)), known_->after.begin());
}

}  // namespace shoal::pg
