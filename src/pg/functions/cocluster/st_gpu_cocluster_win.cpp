// st_gpu_cocluster_win(geom, is_b, min_overlap, on_invalid).
#include "pg/functions/cocluster/matching.hpp"
#include "pg/functions/cocluster/window_layers.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { min_overlap = 2, on_invalid };

class PolygonClusters final : public WindowFunction {
public:
    explicit PolygonClusters(const WindowSite& /*site*/) {}

    Cost forecast(double rows, double bytes_per_value) const override {
        return WindowLayers::forecast(rows, bytes_per_value);
    }

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const MatchOptions options{settings.add(min_overlap, "min_overlap", read_min_overlap),
                                   settings.add(on_invalid, "on_invalid", read_on_invalid),
                                   {}};
        WindowLayers layers(call, rows, settings);
        Matching matching(call, layers.a(), layers.b(), options);
        matching.load(matching.common_srid());
        const cocluster::ClustersResult found = matching.find_clusters();
        return {rows.size(), [placed = layers.place_groups(found.clusters, found.members)](std::size_t row) {
                    return placed.number_at(row);
                }};
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(st_gpu_cocluster_win, PolygonClusters);

}  // namespace shoal::pg
