// st_gpu_changes_win(geom, is_b, max_shift, min_iou, same_iou, on_invalid, tolerance).
#include "pg/functions/changes/change_functions.hpp"
#include "pg/functions/cocluster/window_layers.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { max_shift = 2, min_iou, same_iou, on_invalid, tolerance };

class PolygonChanges final : public WindowFunction {
public:
    explicit PolygonChanges(const WindowSite& site)
        : wants_outline_distance_(site.wants("outline_distance")) {}

    Cost forecast(double rows, double bytes_per_value) const override {
        return WindowLayers::forecast(rows, bytes_per_value);
    }

    WindowResult solve(Call& call, Rows& rows) override {
        PartitionSettings settings(call, rows);
        const changes::ChangeSettings limits{
            settings.add(max_shift, "max_shift", read_max_shift),
            settings.add(min_iou, "min_iou", read_min_iou), settings.add(same_iou, "same_iou", read_same_iou),
            settings.add(tolerance, "tolerance", read_tolerance), wants_outline_distance_};
        const MatchOptions options{
            min_overlap_for_changes, settings.add(on_invalid, "on_invalid", read_on_invalid), {}};
        WindowLayers layers(call, rows, settings);
        Matching matching(call, layers.a(), layers.b(), options);
        changes::ChangesResult found =
            find_changes(call, matching, matching.common_srid(), limits,
                         "Use ST_Transform to bring both layers to a local projection in metres, such as "
                         "their UTM zone.");

        const auto placed = share(layers.place_groups(found.groups, found.members));
        const auto groups = share(std::move(found.groups));
        const auto column = columns_of(groups, *groups);
        return {rows.size(),
                through([=](std::size_t row) { return placed->group_of[row]; },
                        record_of({[=](std::size_t group) { return placed->numbers[group]; },
                                   column(change_value), column(&changes::ChangeGroup::iou), column(dx_value),
                                   column(dy_value), column(moved_by_value),
                                   column(&changes::ChangeGroup::a_area),
                                   column(&changes::ChangeGroup::b_area), column(outline_distance_value)}))};
    }

private:
    bool wants_outline_distance_;
};

}  // namespace

SHOAL_WINDOW_FUNCTION(st_gpu_changes_win, PolygonChanges);

}  // namespace shoal::pg
