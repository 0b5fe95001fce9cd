#include "pg/postgis/projection.hpp"

#include "pg/postgis/new_geometry.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {

void check_projectable(FunctionRef<std::string()> what, int from, int to, std::string_view whose) {
    if (from != 0 && to != 0) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("cannot project ", what(), " from SRID ", from, " to ", whose, "SRID ", to),
                "SRID 0 is no known coordinate system. Declare the true one with ST_SetSRID or "
                "UpdateGeometrySRID.");
}

// Many points go to PostGIS as one line, because a call costs more than a point.
void Projector::project(std::span<geometry::Point> points, int from, int to) {
    constexpr std::size_t batch = 1 << 14;
    for_each_on_backend(0, divide_up(points.size(), batch), [&](std::size_t b) {
        const auto part = points.subspan(b * batch, std::min(batch, points.size() - b * batch));
        const geometry::PathView images = StoredGeometry(payload(project(new_line(part, from), to))).path();
        for (std::size_t i = 0; i < part.size(); ++i) part[i] = images[i];
    });
}

}  // namespace shoal::pg
