// gpu_hdbscan and gpu_hdbscan_detail, in these two forms:
//   (geom or geog, min_cluster_size, minpoints, selection, eps, single_cluster)
//   (vec, min_cluster_size, minpoints, selection, eps, metric, single_cluster)
#include <cmath>

#include "engines/hdbscan/hdbscan.hpp"
#include "pg/functions/points/options.hpp"
#include "pg/functions/points/point_window.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { min_cluster_size = 1, minpoints, selection, eps, metric };

Index read_min_cluster_size(NullableDatum argument) {
    return read_count(argument, "min_cluster_size", 2);
}

std::optional<Index> read_optional_min_points(NullableDatum argument) {
    if (argument.isnull) return std::nullopt;
    return read_count(argument, "minpoints", 1);
}

hdbscan::Selection read_selection(NullableDatum argument) {
    return static_cast<hdbscan::Selection>(
        choose("selection", text_view(required(argument, "selection")), hdbscan::selection_names));
}

bool read_single_cluster(NullableDatum argument) {
    return DatumGetBool(required(argument, "single_cluster"));
}

class Hdbscan final : public PointWindow {
public:
    explicit Hdbscan(const WindowSite& site)
        : PointWindow(site), is_detailed_(site.result_record() != nullptr) {}

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const Index size = settings.add(min_cluster_size, "min_cluster_size", read_min_cluster_size);
        const Index min_points =
            settings.add(minpoints, "minpoints", read_optional_min_points).value_or(size);
        const hdbscan::Selection method = settings.add(selection, "selection", read_selection);
        const double distance = settings.add(eps, "eps", read_eps);
        const int last = takes_vectors() ? metric + 1 : eps + 1;
        const bool single = settings.has(last) && settings.add(last, "single_cluster", read_single_cluster);
        RowSelection selected;
        hdbscan::HdbscanResult result;
        with_points(call, rows, metric, selected, settings, distance, [&](const spatial::Points& points) {
            result = call.run(hdbscan::HdbscanRequest{points, size, min_points, method, distance, single});
        });
        const auto found = share(std::move(result));
        const ResultColumn cluster = [=](std::size_t i) { return unless_no_index(found->clusters[i]); };
        const auto strength = [=](std::size_t i) -> double { return found->strengths[i]; };
        const auto outlier_score = [=](std::size_t i) {
            const double score = found->outlier_scores[i];
            return std::isnan(score) ? std::nullopt : std::optional(score);
        };
        return {rows.size(),
                for_selected(std::move(selected),
                             is_detailed_ ? record_of({cluster, strength, outlier_score}) : cluster)};
    }

private:
    bool is_detailed_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(gpu_hdbscan, Hdbscan);
SHOAL_WINDOW_FUNCTION(gpu_hdbscan_detail, Hdbscan);

}  // namespace shoal::pg
