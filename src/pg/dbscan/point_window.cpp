#include "pg/dbscan/point_window.hpp"

#include "pg/dbscan/options.hpp"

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
    return estimate(dbscan::PointsForecast{
        .rows = rows, .dimensions = takes_vectors() ? elements : 2, .is_on_spheroid = is_geography_});
}

}  // namespace shoal::pg
