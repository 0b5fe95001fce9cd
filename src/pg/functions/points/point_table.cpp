#include "pg/functions/points/point_table.hpp"

#include "pg/functions/points/options.hpp"
#include "pg/functions/points/vector_cast.hpp"
#include "pg/input/table_query.hpp"

namespace shoal::pg {

PointTable::PointTable(Table table, const ColumnArgument& key, const ColumnArgument& values,
                       spatial::Metric metric)
    : table_(std::move(table)), key_(table_.key_column(key)), metric_(metric) {
    const Postgis postgis;
    try {
        column_ = values.name ? table_.named_column(values) : table_.geometry_column(values, postgis);
    } catch (Error& error) {
        if (!values.name && error.state == sqlstate::undefined_column)
            error.hint =
                concat("Name a column of numbers or vectors with ", values.parameter, ". ", error.hint);
        throw;
    }
    kind_ = column_.type == postgis.geography_type ? Kind::geography : Kind::vectors;
    if (column_.type == postgis.geometry_type) kind_ = Kind::geometry;
    if (is_spatial() && metric != spatial::Metric::euclidean) throw metric_is_for_vectors();
    value_ = is_spatial() ? column_.expression() : as_vector(column_.expression());
}

std::string PointTable::describe_values() const {
    return concat("column \"", column_.name, "\" of ", table_.name(), " is of type ",
                  type_name(column_.type));
}

// The rows are taken to be points, or to hold nothing but a real[].
void PointTable::forecast(const Call& call) const {
    constexpr double row_overhead_bytes = 56;
    const QueryEstimate size = estimate_query(table_.oid());
    const double elements = (size.bytes_per_row - row_overhead_bytes) / sizeof(float);
    call.expect(
        search_cost(spatial::PointsForecast{size.rows, is_spatial() ? 2 : std::max(elements, 1.0), metric_}),
        size.reading_seconds);
}

template <class Input>
Input PointTable::read(Call& call, IdType id_type, Input input) {
    const TableRows read = read_table(call, table_, key_, id_type, value_);
    ids_ = read.ids;
    const Rows rows(read.values, *ids_);
    const Block& all = rows.first_block();
    selection_.add(all, {all[0]});
    if (all.size > 0)
        input.add(call, {rows, all, all[0], selection_, [](std::size_t, Index) { return false; }});
    return input;
}

GeometryInput PointTable::read_geometries(Call& call, IdType id_type, SridCache& srids) {
    const auto kind =
        kind_ == Kind::geography ? GeometryInput::Kind::geography_points : GeometryInput::Kind::geometry;
    return read(call, id_type, GeometryInput(kind, srids));
}

VectorInput PointTable::read_vectors(Call& call, IdType id_type) {
    return read(call, id_type,
                VectorInput(value_ == column_.expression() ? column_.type : FLOAT4ARRAYOID, metric_));
}

}  // namespace shoal::pg
