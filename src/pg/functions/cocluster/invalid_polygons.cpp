#include "pg/functions/cocluster/invalid_polygons.hpp"

namespace shoal::pg {
namespace {

// A valid geometry has area if it has a ring. A repair turns a collapsed polygon into lines or points.
bool has_area(Datum valid_geometry) {
    bool has_ring = false;
    for_each_ring(StoredGeometry(payload(valid_geometry)),
                  [&](const geometry::PathView& ring) { has_ring |= ring.size > 0; });
    return has_ring;
}

}  // namespace

OnInvalid read_on_invalid(NullableDatum argument) {
    constexpr std::array<std::string_view, 3> in_order{"repair", "skip", "error"};
    return static_cast<OnInvalid>(
        choose("value for on_invalid", text_view(required(argument, "on_invalid")), in_order));
}

std::optional<NullableDatum> InvalidPolygons::replacement(GeometryTools& tools, Datum geometry,
                                                          std::size_t row, GeometryTools::RowName name) {
    const auto reason = tools.why_invalid(geometry, name);
    if (!reason) return std::nullopt;
    if (on_invalid_ == OnInvalid::error) {
        throw Error(sqlstate::invalid_parameter_value, concat(name(), " is not a valid polygon"),
                    "Set on_invalid to 'repair' or 'skip', or fix it with ST_MakeValid.",
                    concat("PostGIS reports: ", *reason, "."));
    }
    invalid_.add(row, name);
    if (on_invalid_ == OnInvalid::skip) return null_datum;
    const Datum repaired = tools.repair(geometry, name);
    if (!has_area(repaired)) left_without_area_.add(row, name);
    return not_null(repaired);
}

void InvalidPolygons::report(Call& call) const {
    if (on_invalid_ == OnInvalid::skip) {
        invalid_.report(call, "invalid polygons skipped", "skipped");
    } else {
        invalid_.report(call, "invalid polygons repaired", "repaired");
        left_without_area_.report(call, "invalid polygons left without area", "the repair left no area of");
    }
}

void InvalidPolygons::RowCount::add(std::size_t row, GeometryTools::RowName name) {
    if (rows++ > 0 && row > first_row) return;
    first_row = row;
    first_name = name();
}

void InvalidPolygons::RowCount::report(Call& call, const char* topic, const char* action) const {
    if (rows == 0) return;
    const char* noun = rows == 1 ? " invalid polygon: " : " invalid polygons, starting with ";
    call.notice_count(topic, rows, concat(action, " ", rows, noun, first_name));
}

}  // namespace shoal::pg
