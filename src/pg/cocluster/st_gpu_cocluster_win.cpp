// st_gpu_cocluster_win(geom, is_b, min_overlap, on_invalid).
#include "pg/cocluster/matching.hpp"
#include "pg/cocluster/window_layers.hpp"
#include "pg/input/partition_setting.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { min_overlap = 2, on_invalid };

// The engine numbers clusters by their first rows of a and then of b. A window numbers them in its own order.
Vector<Index> number_in_window_order(const cocluster::ClustersResult& found, const WindowLayers& layers) {
    Vector<Index> labels(found.members.size());
    for (Index i = 0; i < found.clusters.size(); ++i) {
        const cocluster::Cluster& cluster = found.clusters[i];
        for (Index at = cluster.a_begin; at < cluster.end; ++at)
            labels[layers.partition_row(found.members[at])] = i;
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

class PolygonClusters final : public WindowFunction {
public:
    explicit PolygonClusters(const WindowSite& /*site*/) {}

    Cost forecast(double rows, double bytes_per_value) const override {
        return WindowLayers::forecast(rows, bytes_per_value);
    }

    WindowResult solve(Call& call, Rows& rows) override {
        const PartitionSetting least(call, rows, min_overlap, "min_overlap", read_min_overlap);
        const PartitionSetting if_invalid(call, rows, on_invalid, "on_invalid", read_on_invalid);
        WindowLayers layers(call, rows, [&](const Block& block, std::size_t i) {
            least.check(block, i);
            if_invalid.check(block, i);
        });
        Matching matching(call, layers.a(), layers.b(), {*least, *if_invalid, {}});
        matching.load_in_one_srid();
        return {rows.size(), [labels = number_in_window_order(matching.find_clusters(), layers)](
                                 std::size_t row) { return int_value(labels[row]); }};
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(st_gpu_cocluster_win, PolygonClusters);

}  // namespace shoal::pg
