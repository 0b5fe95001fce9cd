// gpu_dbscan_clusters(source, eps, minpoints, id, col, metric) and its twin for keys of any type.
#include "core/algorithms.hpp"
#include "pg/dbscan/geometry_input.hpp"
#include "pg/dbscan/options.hpp"
#include "pg/dbscan/vector_input.hpp"
#include "pg/input/number_array.hpp"
#include "pg/server/result_rows.hpp"

namespace shoal::pg {
namespace {

using dbscan::Label;

constexpr double sort_seconds_per_row = 30e-9;

ValueExpression vector_expression(const Column& column) {
    const Oid type = VectorType(column.type, CurrentMemoryContext).type();
    if (is_number_type(type)) {
        const std::string number = column.sql();
        return {concat("CASE WHEN ", number, " IS NOT NULL THEN ARRAY[", number, "] END"), FLOAT8ARRAYOID};
    }
    return {column.sql(), type == FLOAT4ARRAYOID ? type : Oid{FLOAT8ARRAYOID}};
}

// As if the rows were points, or held nothing but a real[].
void forecast(const Call& call, const Table& table, bool is_spatial, dbscan::Metric metric) {
    constexpr double row_overhead_bytes = 56;
    constexpr double read_seconds_per_byte = 0.5e-9;
    const double rows = table.estimated_rows();
    if (rows == 0) return;
    const double elements = (table.estimated_bytes() / rows - row_overhead_bytes) / sizeof(float);
    call.expect(estimate(dbscan::PointsForecast{rows, is_spatial ? 2 : std::max(elements, 1.0), metric}),
                read_seconds_per_byte * table.estimated_bytes());
}

// Label i is that of values[i].
void return_clusters(const Call& call, const Rows& rows, const TableValues& values,
                     std::span<const Label> labels) {
    Vector<Index> clusters;
    Vector<Index> members;
    call.run_on_cpu(sort_seconds_per_row * static_cast<double>(labels.size()), [&](Cpu& cpu) {
        cpu.job().enter("listing clusters");
        members = indices_where(cpu, labels.size(), [&](std::size_t i) { return !labels[i].is_noise(); });
        clusters.resize(members.size());
        cpu.for_each(members.size(), [&](std::size_t i) {
            clusters[i] = labels[members[i]].cluster();
            members[i] = values.row(members[i]);
        });
        cpu.sort_pairs(clusters, members);
    });
    const auto add_row = [&](std::size_t cluster, RowBuilder& builder) {
        const auto own = std::ranges::equal_range(clusters, cluster);
        const auto ids = std::span(members).subspan(own.begin() - clusters.begin(), own.size());
        builder.add({Int32GetDatum(cluster), Int32GetDatum(ids.size()), rows.id_array(ids, builder)});
    };
    return_rows(call, clusters.empty() ? 0 : clusters.back() + 1, rows.seconds_for_ids(members.size()),
                add_row);
}

void cluster_table(FunctionCallInfo fcinfo, IdType id_type) {
    Call call(fcinfo);
    const Table table(DatumGetObjectId(required(fcinfo->args[0], "source")));
    const dbscan::Density density{read_eps(fcinfo->args[1]), read_min_points(fcinfo->args[2])};
    const Column key = table.key_column({"id", fcinfo->args[3]});
    const ColumnArgument col("col", fcinfo->args[4]);
    const dbscan::Metric metric = read_metric(fcinfo->args[5]);

    const Postgis postgis;
    const Column column = col.name ? table.named_column(col) : table.geometry_column(col, postgis);
    const bool is_geography = column.type == postgis.geography_type;
    const bool is_spatial = is_geography || column.type == postgis.geometry_type;
    if (is_spatial && metric != dbscan::Metric::euclidean) throw metric_is_for_vectors();
    const ValueExpression value =
        is_spatial ? ValueExpression{column.sql(), column.type} : vector_expression(column);

    forecast(call, table, is_spatial, metric);
    Rows rows(call, table, key, id_type, value);
    const TableValues values(call, rows);
    const auto solve = [&](auto input) {
        input.add_all(call, values);
        rows.release_values();
        return input.cluster(call, density);
    };
    SridCache srids;
    using enum GeometryInput::Kind;
    const Vector<Label> labels =
        is_spatial ? solve(GeometryInput(is_geography ? geography_points : geometry, values.size(), srids))
                   : solve(VectorInput(value.type, metric, values.size()));
    return_clusters(call, rows, values, labels);
}

}  // namespace

SHOAL_FUNCTION(gpu_dbscan_clusters) {
    cluster_table(fcinfo, IdType::bigint);
    return 0;
}

SHOAL_FUNCTION(gpu_dbscan_clusters_text) {
    cluster_table(fcinfo, IdType::text);
    return 0;
}

}  // namespace shoal::pg
