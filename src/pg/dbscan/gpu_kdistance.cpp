// gpu_kdistance(geom or geog, k) and gpu_kdistance(vec, k, metric).
#include <cmath>

#include "pg/dbscan/options.hpp"
#include "pg/dbscan/point_window.hpp"
#include "pg/input/partition_setting.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { k = 1, metric };

class KDistance final : public PointWindow {
public:
    using PointWindow::PointWindow;

    WindowResult solve(Call& call, Rows& rows) override {
        const PartitionSetting<Index> rank(call, rows, k, "k", read_k);
        std::optional<PartitionSetting<dbscan::Metric>> distance;
        if (takes_vectors()) distance.emplace(call, rows, metric, "metric", read_metric);

        RowSelection selection;
        const auto measure = [&](auto input) {
            rows.for_each_block(call, [&](const Block& block) {
                const auto check_settings = [&](std::size_t i, Index /*position*/) {
                    rank.check(block, i);
                    if (distance) distance->check(block, i);
                    return false;
                };
                std::optional<Column> cast;
                const Values points = points_of(block, cast);
                selection.add(block, {points});
                input.add(call, {rows, block, points, selection, check_settings});
            });
            return call.run(dbscan::KDistanceRequest{input.points(), *rank}).distances;
        };
        Vector<double> distances = distance ? measure(vector_input(**distance))
                                            : measure(geometry_input(GeometryInput::Kind::geometry_points));
        return {rows.size(),
                [selection = std::move(selection), distances = std::move(distances)](std::size_t row) {
                    const Index position = selection.position(row);
                    return position == no_index || std::isnan(distances[position])
                               ? null_datum
                               : float8_value(distances[position]);
                }};
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_kdistance, KDistance);

}  // namespace shoal::pg
