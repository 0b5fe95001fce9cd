#include "pg/input/geometry_values.hpp"

#include <algorithm>

#include "core/algorithms.hpp"

namespace shoal::pg {

LayerTable::Content LayerTable::read(Call& call, IdType id_type, Expr* value) const {
    TableRows rows = read_table(call, table, key, id_type, value);
    return {rows.ids,
            {std::move(rows.values), [ids = rows.ids](std::size_t row) { return ids->describe(row); },
             is_geography}};
}

LayerTraits traits_of(const Call& call, const GeometryValues& geometries,
                      bool (*is_usual)(const GeometryTraits&)) {
    return call.run_on_cpu(geometries.size(), seconds_per::line, [&](Cpu& cpu) {
        cpu.job().enter("reading geometry types");
        auto rows = tabulate<GeometryTraits>(cpu, geometries.size(), [&](std::size_t row) {
            return geometries.is_null(row) ? GeometryTraits{}
                                           : traits_of(geometries.value(row), geometries.is_geography());
        });
        const auto first =
            std::ranges::find_if(rows, [](const GeometryTraits& traits) { return traits.has_vertices; });
        Vector<Index> notable = indices_where(cpu, rows.size(), [&](std::size_t row) {
            const GeometryTraits& traits = rows[row];
            return traits.has_vertices &&
                   (&traits == &*first || traits.srid != first->srid || !is_usual(traits));
        });
        return LayerTraits{std::move(rows), std::move(notable)};
    });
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
