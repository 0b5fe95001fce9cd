#include "pg/functions/points/point_window.hpp"

#include "pg/functions/points/options.hpp"
#include "pg/functions/points/precision.hpp"

namespace shoal::pg {

PointWindow::PointWindow(const WindowSite& site) {
    const Postgis postgis;
    const Oid declared = site.declared_type(0);
    is_geography_ = declared == postgis.geography_type;
    if (declared != ANYELEMENTOID) return;
    const Oid given = site.argument_type(0);
    if (given == postgis.geometry_type || given == postgis.geography_type) throw metric_is_for_vectors();
    vectors_.emplace(given);
}

// A vector is taken to be a real[].
Cost PointWindow::forecast(double rows, double bytes_per_value) const {
    const double elements = std::max((bytes_per_value - ARR_OVERHEAD_NONULLS(1)) / sizeof(float), 1.0);
    return search_cost(spatial::PointsForecast{
        .rows = rows, .dimensions = takes_vectors() ? elements : 2, .is_on_spheroid = is_geography_});
}

void PointWindow::with_points(Call& call, Rows& rows, int metric, RowSelection& selection,
                              PartitionSettings& settings, double eps,
                              FunctionRef<void(const spatial::Points&)> use) {
    const auto read_into = [&](auto& input) {
        rows.for_each_block([&](const Block& block) {
            const auto read_others = [&](std::size_t i, Index /*position*/) {
                settings.check(block, i);
                return false;
            };
            std::optional<Column> cast;
            const Values points = points_of(block, cast);
            selection.add(block, {points});
            input.add(call, {rows, block, points, selection, read_others});
        });
    };
    if (takes_vectors()) {
        VectorInput input = vector_input(settings.add(metric, "metric", read_metric));
        read_into(input);
        require_measurable(call, {input.rows()}, 0, infinity);
        return use(input.points());
    }
    GeometryInput input = geometry_input(GeometryInput::Kind::geometry_points);
    read_into(input);
    input.notice_degrees(call, "eps", eps);
    input.notice_ranks_in_degrees(call);
    require_measurable(call, {input.rows()}, 0, infinity);
    use(input.points());
}

}  // namespace shoal::pg
