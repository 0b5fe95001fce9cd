// st_gpu_cocluster_win and gpu_cocluster.
#include <algorithm>
#include <array>

#include "pg/cocluster/matching.hpp"
#include "pg/input/window_arguments.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { geom, is_b, min_overlap, on_invalid };

constexpr double fetch_seconds = 100e-9;

// `rows` gives the place in the window of each row of a, and then of b.
Vector<Index> number_in_window_order(const cocluster::ClustersResult& found, const Vector<Index>& rows) {
    Vector<Index> labels(rows.size());
    for (Index i = 0; i < found.clusters.size(); ++i) {
        const cocluster::Cluster& cluster = found.clusters[i];
        for (Index at = cluster.a_begin; at < cluster.end; ++at) labels[rows[found.members[at]]] = i;
        check_for_interrupts();
    }
    Vector<Index> numbers(found.clusters.size(), no_index);
    Index next = 0;
    for (Index& label : labels) {
        if (numbers[label] == no_index) numbers[label] = next++;
        label = numbers[label];
    }
    return labels;
}

Vector<Index> cluster_polygons(FunctionCallInfo fcinfo, const Window& window) {
    Call call(fcinfo);
    const PartitionSetting least(fcinfo, min_overlap, "min_overlap", read_min_overlap);
    const PartitionSetting if_invalid(fcinfo, on_invalid, "on_invalid", read_on_invalid);
    constexpr double usual_vertices = 10;
    const auto rows = static_cast<double>(window.rows());
    call.expect(cocluster::estimate({.rows = rows, .vertices = usual_vertices * rows}),
                2 * fetch_seconds * rows);

    Vector<Index> a_rows;
    Vector<Index> b_rows;
    GeometryValues a([&](std::size_t row) { return describe_row(a_rows[row]); }, false);
    GeometryValues b([&](std::size_t row) { return describe_row(b_rows[row]); }, false);
    Window::for_rows(0, window.rows(), [&](std::size_t row) {
        naming_row(row, [&] {
            least.check(row);
            if_invalid.check(row);
        });
        const NullableDatum side = window.fetch(is_b, row);
        if (side.isnull) {
            throw Error(sqlstate::null_value_not_allowed, concat("is_b is NULL at ", describe_row(row)),
                        "Give false for the rows of one layer and true for those of the other.");
        }
        (DatumGetBool(side.value) ? b_rows : a_rows).push_back(static_cast<Index>(row));
        (DatumGetBool(side.value) ? b : a).add_copy(window.fetch(geom, row));
    });
    call.count_rows(a.size() + b.size());

    Matching matching(call, a, b, {*least, *if_invalid, {}});
    matching.load_in_one_srid();
    const cocluster::ClustersResult found = matching.find_clusters();
    a_rows.insert(a_rows.end(), b_rows.begin(), b_rows.end());
    return number_in_window_order(found, a_rows);
}

Vector<Index> cluster_links(FunctionCallInfo fcinfo, const Window& window) {
    Call call(fcinfo);
    cocluster::ComponentsRequest request{.links = window.rows(),
                                         .id_sets = std::vector<cocluster::Endpoints>(2)};
    const auto links = static_cast<double>(request.links);
    const Cost cost = estimate(request);
    call.expect(cost, fetch_seconds * links);
    const auto read_end = [&](int argument, std::size_t row) {
        cocluster::Endpoints& ends = request.id_sets[argument];
        const NullableDatum id = window.fetch(argument, row);
        if (id.isnull) return;
        ends.ids.push_back(static_cast<std::uint64_t>(DatumGetInt64(id.value)));
        ends.links.push_back(static_cast<Index>(row));
    };
    Window::for_rows(0, request.links, [&](std::size_t row) {
        read_end(0, row);
        read_end(1, row);
    });
    call.count_rows(request.links);
    return call.run(cost, [&](auto& device) { return solve(device, request); }).component_of_link;
}

template <class Cluster>
Datum label_of_current_row(FunctionCallInfo fcinfo, Cluster cluster) {
    const Window window(fcinfo);
    const Index label = window.partition_state([&] { return cluster(fcinfo, window); })[window.current_row()];
    if (label == no_index) PG_RETURN_NULL();
    return Int32GetDatum(static_cast<int32>(label));
}

}  // namespace

SHOAL_FUNCTION(st_gpu_cocluster_win) {
    return label_of_current_row(fcinfo, cluster_polygons);
}

SHOAL_FUNCTION(gpu_cocluster) {
    return label_of_current_row(fcinfo, cluster_links);
}

}  // namespace shoal::pg
