// Turns the rows of a road table into the engine's roads. A first pass checks each row and counts its points,
// and a second one copies them.
#include "pg/functions/mapmatch/road_lines.hpp"

#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

using mapmatch::Roads;

constexpr double seconds_per_row = 60e-9;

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

    // Returns the SRID of the first geometry that is not empty.
    std::optional<int> first_srid() {
        std::optional<int> srid;
        for (std::size_t row = 0; row < rows_.size() && !srid; ++row) {
            check_for_interrupts();
            for_each_line(row, [&](const StoredPath& /*line*/, int own) { srid = own; });
        }
        return srid;
    }

    // Calls visit(vertices, srid) for each line of a row. Errors get the row's name.
    template <class Visit>
    void for_each_line(std::size_t row, const Visit& visit) {
        const NullableDatum value = rows_.geometry(row);
        if (value.isnull) return;
        try {
            const StoredGeometry stored = without_arcs(value.value);
            visit_lines(stored, [&](const StoredPath& line) { visit(line, stored.srid()); });
        } catch (Error& error) {
            require_backend();
            error.message += concat(", at ", rows_.describe(rows_.id(row)));
            throw;
        }
    }

private:
    StoredGeometry without_arcs(Datum value) {
        const StoredGeometry stored(payload(value));
        if (stored.type() == GeometryType::line_string) return stored;
        if (!visit_lines(stored, [](const StoredPath& /*line*/) {}).has(GeometryType::circular_string))
            return stored;
        const Datum segments_per_quadrant = Float8GetDatum(32);
        return StoredGeometry(payload(
            curve_to_line_({value, segments_per_quadrant, Int32GetDatum(0), Int32GetDatum(0)}).value));
    }

    const RoadRows& rows_;
    PostgisFunction curve_to_line_;
};

void check_srid(int srid, int first) {
    if (srid == first) return;
    throw Error(sqlstate::invalid_parameter_value,
                concat("SRID ", srid, " differs from the other roads' SRID ", first),
                "Match against a view that brings all roads into one SRID, with ST_Transform or ST_SetSRID.");
}

geometry::Point checked_vertex(const StoredPath& line, std::size_t i, const geometry::Surface& surface) {
    const geometry::Point point = line[i];
    if (geometry::is_on(surface, point)) return point;
    throw Error(sqlstate::data_exception,
                concat("vertex (", point.x, " ", point.y, ") is ",
                       surface ? "not a longitude and latitude" : "out of range"),
                "Correct the road or its SRID, or leave it out with a view.");
}

// Returns the total.
std::uint64_t turn_counts_into_starts(Vector<std::uint64_t>& counts) {
    std::uint64_t total = 0;
    for (std::uint64_t& count : counts) total += std::exchange(count, total);
    return total;
}

}  // namespace

geometry::Surface surface_of(SridCache& srids, int srid) {
    return srids.is_in_degrees(srid) ? geometry::Surface(srids.spheroid(srid)) : std::nullopt;
}

StoredRoads read_roads(Call& call, const RoadSource& source, SridCache& srids) {
    const Postgis postgis;
    const RoadRows rows(call, source, postgis);
    LineReader lines(rows, postgis);
    const std::optional<int> srid = lines.first_srid();
    const auto for_each_row = [&](const auto& read) {
        call.for_items(rows.size(), seconds_per_row, [&](std::size_t& next, std::size_t end) {
            for (; next < end; ++next) read(next);
        });
    };

    Roads roads{.surface = surface_of(srids, srid.value_or(0)),
                .have_nodes = rows.have_nodes(),
                .roads = Vector<mapmatch::Road>(rows.size())};
    Vector<std::uint64_t> first_parts(rows.size());
    Vector<std::uint64_t> first_points(rows.size());
    for_each_row([&](std::size_t row) {
        first_parts[row] = first_points[row] = 0;
        lines.for_each_line(row, [&](const StoredPath& line, int own) {
            check_srid(own, srid.value());
            ++first_parts[row];
            first_points[row] += line.size;
        });
    });
    const std::uint64_t points = turn_counts_into_starts(first_points);
    if (points > max_rows) {
        throw Error(sqlstate::program_limit_exceeded,
                    concat(rows.table_name(), " has more than ", max_rows, " vertices"),
                    "Match against a view that holds fewer roads.");
    }
    roads.points.resize(points);
    roads.part_starts.resize(turn_counts_into_starts(first_parts) + 1);
    for_each_row([&](std::size_t row) {
        const auto first_part = static_cast<Index>(first_parts[row]);
        auto point = static_cast<Index>(first_points[row]);
        mapmatch::Road road{0, first_part, first_part, {}, {}};
        lines.for_each_line(row, [&](const StoredPath& line, int /*srid*/) {
            for (std::size_t i = 0; i < line.size; ++i)
                roads.points[point++] = checked_vertex(line, i, roads.surface);
            roads.part_starts[++road.parts_end] = point;
        });
        if (road.parts_end > first_part) {
            road.id = rows.id(row);
            road.is_open = rows.open_directions(row);
            if (rows.have_nodes()) road.nodes = rows.nodes(row);
        }
        roads.roads[row] = road;
    });
    return {rows.table_name(), srid, mapmatch::RoadMap(std::move(roads))};
}

}  // namespace shoal::pg
