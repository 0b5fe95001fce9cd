// gpu_dbscan_clusters and its twin for keys of any type.
#include "core/algorithms.hpp"
#include "pg/dbscan/geometry_input.hpp"
#include "pg/dbscan/options.hpp"
#include "pg/dbscan/vector_cast.hpp"
#include "pg/dbscan/vector_input.hpp"
#include "pg/input/table_rows.hpp"
#include "pg/plan/table_function.hpp"

namespace shoal::pg {
namespace {

using dbscan::Label;

enum Argument : std::uint8_t { source, eps, minpoints, id, col, metric };

constexpr double sort_seconds_per_row = 30e-9;

// The rows are taken to be points, or to hold nothing but a real[].
void forecast(const Call& call, const Table& table, bool is_spatial, dbscan::Metric distance) {
    constexpr double row_overhead_bytes = 56;
    const double rows = table.estimated_rows();
    if (rows == 0) return;
    const double elements = (table.estimated_bytes() / rows - row_overhead_bytes) / sizeof(float);
    call.expect(estimate(dbscan::PointsForecast{rows, is_spatial ? 2 : std::max(elements, 1.0), distance}),
                table.estimated_reading_seconds());
}

// The rows of all clusters, sorted by cluster and then by key.
struct Members {
    Vector<Index> rows;
    Vector<Index> starts;

    std::span<const Index> of(std::size_t cluster) const {
        const std::size_t end = cluster + 1 < starts.size() ? starts[cluster + 1] : rows.size();
        return std::span(rows).subspan(starts[cluster], end - starts[cluster]);
    }
};

Members list_members(const Call& call, std::size_t rows, const RowSelection& selection,
                     std::span<const Label> labels) {
    Members members;
    call.run_on_cpu(sort_seconds_per_row * static_cast<double>(rows), [&](Cpu& cpu) {
        cpu.job().enter("listing clusters");
        members.rows = indices_where(cpu, rows, [&](std::size_t row) {
            const Index position = selection.position(row);
            return position != no_index && !labels[position].is_noise();
        });
        Vector<Index> clusters(members.rows.size());
        cpu.for_each(clusters.size(), [&](std::size_t i) {
            clusters[i] = labels[selection.position(members.rows[i])].cluster();
        });
        cpu.sort_pairs(clusters, members.rows);
        members.starts = indices_where(
            cpu, clusters.size(), [&](std::size_t i) { return i == 0 || clusters[i] != clusters[i - 1]; });
    });
    return members;
}

ResultTable cluster_table(Call& call, Arguments arguments, IdType id_type) {
    const Table table(DatumGetObjectId(required(arguments[source], "source")));
    const dbscan::Density density{read_eps(arguments[eps]), read_min_points(arguments[minpoints])};
    const TableColumn key = table.key_column({"id", arguments[id]});
    const ColumnArgument named("col", arguments[col]);
    const dbscan::Metric distance = read_metric(arguments[metric]);

    const Postgis postgis;
    const TableColumn column = named.name ? table.named_column(named) : table.geometry_column(named, postgis);
    const bool is_geography = column.type == postgis.geography_type;
    const bool is_spatial = is_geography || column.type == postgis.geometry_type;
    if (is_spatial && distance != dbscan::Metric::euclidean) throw metric_is_for_vectors();
    Expr* value = is_spatial ? column.expression() : as_vector(column.expression());

    forecast(call, table, is_spatial, distance);
    TableRows read = read_table(call, table, key, id_type, value);
    RowSelection selection;
    const auto cluster = [&](auto input) {
        const Rows rows(read.values, *read.ids);
        const Block& all = rows.first_block();
        selection.add(all, {all[0]});
        if (all.size > 0)
            input.add(call, {rows, all, all[0], selection, [](std::size_t, Index) { return false; }});
        read.values = Column(read.values.layout());
        return input.cluster(call, density);
    };
    SridCache srids;
    using enum GeometryInput::Kind;
    const Vector<Label> labels =
        is_spatial
            ? cluster(GeometryInput(is_geography ? geography_points : geometry, srids))
            : cluster(VectorInput(value == column.expression() ? column.type : FLOAT4ARRAYOID, distance));

    const auto members = std::make_shared<Members>(list_members(call, read.ids->size(), selection, labels));
    return {members->starts.size(),
            {int_value, [=](std::size_t i) { return int_value(members->of(i).size()); },
             [=, ids = read.ids](std::size_t i) { return ids->array(members->of(i)); }}};
}

// The planner expects ten ids from unnest(), so a join back to the table is then estimated at the table's
// rows.
double estimate_clusters(FunctionRef<double(int)> table_rows) {
    return table_rows(source) / 10;
}

constexpr TableFunction clusters{cluster_table, estimate_clusters};

}  // namespace

SHOAL_TABLE_FUNCTION(gpu_dbscan_clusters, clusters);

}  // namespace shoal::pg
