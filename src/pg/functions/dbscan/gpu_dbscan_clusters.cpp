// gpu_dbscan_clusters and its twin for keys of any type.
#include "core/algorithms.hpp"
#include "pg/functions/dbscan/cluster_input.hpp"
#include "pg/functions/points/options.hpp"
#include "pg/functions/points/point_table.hpp"
#include "pg/plan/table_function.hpp"

namespace shoal::pg {
namespace {

using dbscan::Label;

enum Argument : std::uint8_t { source, eps, minpoints, id, col, metric };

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
    call.run_on_cpu(rows, seconds_per::sorted_row, [&](Cpu& cpu) {
        cpu.job().enter("listing clusters");
        members.rows = indices_where(cpu, rows, [&](std::size_t row) {
            const Index position = selection.position(row);
            return position != no_index && !labels[position].is_noise();
        });
        Vector<Index> clusters = tabulate<Index>(cpu, members.rows.size(), [&](std::size_t i) {
            return labels[selection.position(members.rows[i])].cluster();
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
    PointTable points(table, {"id", arguments[id]}, {"col", arguments[col]}, read_metric(arguments[metric]));
    points.forecast(call);
    SridCache srids;
    const Vector<Label> labels =
        points.is_spatial() ? cluster_input(call, points.read_geometries(call, id_type, srids), density)
                            : cluster_input(call, points.read_vectors(call, id_type), density);

    const auto members = share(list_members(call, points.ids()->size(), points.selection(), labels));
    return {members->starts.size(),
            {row_numbers(), [=](std::size_t i) { return members->of(i).size(); },
             [=, ids = points.ids()](std::size_t i) { return IdArray{*ids, members->of(i)}; }}};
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
