// gpu_kdistance(geom or geog, k) and gpu_kdistance(vec, k, metric).
#include <cmath>

#include "engines/neighbours/neighbours.hpp"
#include "pg/functions/points/options.hpp"
#include "pg/functions/points/point_window.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { k = 1, metric };

class KDistance final : public PointWindow {
public:
    using PointWindow::PointWindow;

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const Index rank = settings.add(k, "k", read_k);
        RowSelection selection;
        Vector<double> distances;
        with_points(call, rows, metric, selection, settings, 0, [&](const spatial::Points& points) {
            distances = call.run(neighbours::KDistanceRequest{points, rank}).distances;
        });
        return {rows.size(),
                for_selected(std::move(selection), [distances = std::move(distances)](std::size_t i) {
                    return only_if(!std::isnan(distances[i]), distances[i]);
                })};
    }
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_kdistance, KDistance);

}  // namespace shoal::pg
