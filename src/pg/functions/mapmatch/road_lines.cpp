// Turns the rows of a road table into the engine's roads. A first pass checks each row, and strokes its
// curves.
#include <map>

#include "pg/functions/mapmatch/road_rows.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

using mapmatch::Roads;

// Calls visit(line) for each line of a geometry.
template <class Visit>
TypeSet visit_lines(const StoredGeometry& stored, const Visit& visit) {
    return stored.for_each_path([&](const StoredPath& path) {
        if (path.size > 0 && path.role != geometry::PathRole::line) {
            throw Error(sqlstate::invalid_parameter_value,
                        concat("a road must be a line, not a ", name_of(path.type)),
                        "Match against a view that holds only lines.");
        }
        if (path.size > 1) visit(path);
    });
}

class LineReader {
public:
    LineReader(const RoadRows& rows, const Postgis& postgis)
        : rows_(rows),
          curve_to_line_(postgis, "st_curvetoline", {postgis.geometry_type, FLOAT8OID, INT4OID, INT4OID}) {}

    // Returns the SRID of the first road that is not empty.
    std::optional<int> first_srid() {
        std::optional<int> srid;
        for (std::size_t row = 0; row < rows_.size() && !srid; ++row) {
            check_for_interrupts();
            if (rows_.read(row)) for_each_line(row, [&](const StoredPath& /*line*/, int own) { srid = own; });
        }
        return srid;
    }

    // Calls visit(vertices, srid) for each line of a row. Errors get the row's name.
    template <class Visit>
    void for_each_line(std::size_t row, const Visit& visit) {
        const NullableDatum value = rows_.geometry(row);
        if (value.isnull) return;
        try {
            const StoredGeometry stored = without_arcs(row, value.value);
            visit_lines(stored, [&](const StoredPath& line) { visit(line, stored.srid()); });
        } catch (Error& error) {
            require_backend();
            error.message += concat(", at ", rows_.describe(row));
            throw;
        }
    }

    // Visits the lines of a row that has passed for_each_line(). This is safe on any thread.
    void copy_lines(std::size_t row, geometry::PathVisitor visit) const {
        const auto stroked = stroked_.find(row);
        visit_lines(
            StoredGeometry(stroked != stroked_.end() ? stroked->second : payload(rows_.geometry(row).value)),
            visit);
    }

private:
    StoredGeometry without_arcs(std::size_t row, Datum value) {
        const StoredGeometry stored(payload(value));
        if (stored.type() == GeometryType::line_string) return stored;
        if (!visit_lines(stored, [](const StoredPath& /*line*/) {}).has(GeometryType::circular_string))
            return stored;
        const Datum segments_per_quadrant = Float8GetDatum(32);
        const auto line =
            payload(curve_to_line_({value, segments_per_quadrant, Int32GetDatum(0), Int32GetDatum(0)}).value);
        return StoredGeometry(stroked_[row] = Vector<std::byte>(line.begin(), line.end()));
    }

    const RoadRows& rows_;
    PostgisFunction curve_to_line_;
    std::map<std::size_t, Vector<std::byte>> stroked_;
};

void check_srid(int srid, int first) {
    if (srid == first) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("SRID ", srid, " differs from the other roads' SRID ", first),
                "Match against a view that brings all roads into one SRID, with ST_Transform or ST_SetSRID.");
}

void check_vertex(geometry::Point point, const geometry::Surface& surface) {
    if (geometry::is_on(surface, point)) return;
    throw Error(sqlstate::data_exception,
                concat("vertex (", point.x, " ", point.y, ") is ",
                       surface ? "not a longitude and latitude" : "out of range"),
                "Correct the road or its SRID, or leave it out with a view.");
}

}  // namespace

StoredRoads roads_of(Call& call, const RoadColumns& columns, const RoadRows& rows,
                     CoordinateSystems& systems) {
    LineReader lines(rows, Postgis());
    const std::optional<int> srid = lines.first_srid();
    Roads roads{.surface = systems[srid.value_or(0)].surface,
                .have_nodes = columns.nodes.has_value(),
                .directions_follow_nodes = columns.has_costs() && !columns.oneway,
                .roads = Vector<mapmatch::Road>(rows.size())};

    enum class Kind : std::uint8_t { no_road, road, road_of_unknown_direction };
    Vector<Kind> kinds(rows.size());
    call.for_items(rows.size(), seconds_per::line, [&](std::size_t& row, std::size_t end) {
        for (; row < end; ++row) {
            kinds[row] = Kind::no_road;
            roads.roads[row] = {};
            const auto reading = rows.read(row);
            if (!reading) continue;
            lines.for_each_line(row, [&](const StoredPath& line, int own) {
                check_srid(own, srid.value());
                for (std::size_t i = 0; i < line.size; ++i) check_vertex(line[i], roads.surface);
                kinds[row] =
                    reading->unknown_direction.empty() ? Kind::road : Kind::road_of_unknown_direction;
            });
            if (kinds[row] == Kind::no_road) continue;
            roads.roads[row] = {rows.id(row), reading->rules, {}};
            if (roads.have_nodes) roads.roads[row].nodes = rows.nodes(row);
        }
    });
    call.run_on_cpu(rows.size(), seconds_per::line, [&](Cpu& cpu) {
        roads.lines = {};
        roads.lines.append(cpu, rows.size(), [&](std::size_t row, geometry::PathVisitor visit) {
            if (kinds[row] != Kind::no_road) lines.copy_lines(row, visit);
        });
    });

    if (const auto count = std::ranges::count(kinds, Kind::road_of_unknown_direction); count > 0) {
        const std::size_t row = std::ranges::find(kinds, Kind::road_of_unknown_direction) - kinds.begin();
        call.notice_count("roads of unknown direction", count,
                          concat(count, count == 1 ? " road has" : " roads have",
                                 " an unknown direction, taken as both ways, such as \"",
                                 rows.read(row).value().unknown_direction, "\" at ", rows.describe(row)));
    }
    return {srid, std::move(roads)};
}

}  // namespace shoal::pg
