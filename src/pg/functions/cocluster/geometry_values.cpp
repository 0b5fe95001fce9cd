#include "pg/functions/cocluster/geometry_values.hpp"

#include <algorithm>

#include "core/algorithms.hpp"

namespace shoal::pg {
namespace {

Vector<Index> notable_rows_of(Cpu& cpu, const Vector<GeometryTraits>& rows) {
    const auto first =
        std::ranges::find_if(rows, [](const GeometryTraits& traits) { return traits.has_vertices; });
    return indices_where(cpu, rows.size(), [&](std::size_t row) {
        const GeometryTraits& traits = rows[row];
        return traits.has_vertices && (&traits == &*first || traits.srid != first->srid ||
                                       !traits.is_plain() || traits.crosses_antimeridian);
    });
}

}  // namespace

LayerTraits traits_of(const Call& call, const GeometryValues& geometries) {
    LayerTraits result{Vector<GeometryTraits>(geometries.size()), {}};
    call.run_on_cpu(geometries.size(), seconds_per::line, [&](Cpu& cpu) {
        cpu.job().enter("reading geometry types");
        cpu.for_each(geometries.size(), [&](std::size_t row) {
            result.of_row[row] = geometries.is_null(row)
                                     ? GeometryTraits{}
                                     : traits_of(geometries.value(row), geometries.is_geography());
        });
        result.notable_rows = notable_rows_of(cpu, result.of_row);
    });
    for (const Index row : result.notable_rows) {
        if (!result.of_row[row].is_point_or_line()) continue;
        throw Error(
            sqlstate::invalid_parameter_value,
            concat(geometries.describe(row), " is a ", name_of(result.of_row[row].type), ", not a polygon"),
            "Leave out points and lines with ST_Dimension(geom) = 2. To match lines, use "
            "st_gpu_line_matches.");
    }
    return result;
}

std::optional<int> only_srid(const GeometryValues& geometries, const LayerTraits& traits,
                             const std::string& hint) {
    if (traits.notable_rows.empty()) return std::nullopt;
    const Index first = traits.notable_rows.front();
    const auto with_srid = [&](Index row) {
        return concat(geometries.describe(row), " has SRID ", traits.of_row[row].srid);
    };
    for (const Index row : traits.notable_rows) {
        if (traits.of_row[row].srid == traits.of_row[first].srid) continue;
        throw Error(sqlstate::invalid_parameter_value, concat(with_srid(first), ", but ", with_srid(row)),
                    hint);
    }
    return traits.of_row[first].srid;
}

}  // namespace shoal::pg
