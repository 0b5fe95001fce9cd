#include "pg/functions/changes/change_functions.hpp"

namespace shoal::pg {
namespace {

constexpr const char* iou_hint = "It is the shared area divided by that of the union: for 80%, give 0.8.";

}  // namespace

double read_max_shift(NullableDatum argument) {
    static const std::string rule = concat("from 0 to ", geometry::max_coordinate);
    return read_number(
        argument, "max_shift", [](double x) { return x >= 0 && x <= geometry::max_coordinate; }, rule,
        "Give the farthest that the layers can be apart, in the units of their SRID.");
}

double read_min_iou(NullableDatum argument) {
    return read_number(
        argument, "min_iou", [](double x) { return x >= 0 && x < 1; }, "at least 0 and less than 1",
        iou_hint);
}

double read_same_iou(NullableDatum argument) {
    return read_number(
        argument, "same_iou", [](double x) { return x >= 0 && x <= 1; }, "from 0 to 1", iou_hint);
}

std::optional<double> read_tolerance(NullableDatum argument) {
    if (argument.isnull) return std::nullopt;
    return read_number(
        argument, "tolerance", [](double x) { return x >= 0; }, "at least 0",
        "Give the farthest that two drawings of one outline can be apart, in the units of their SRID.");
}

changes::ChangesResult find_changes(Call& call, Matching& matching, int srid,
                                    const changes::ChangeSettings& settings, const char* how_to_project,
                                    std::function<bool(Index, Index)> have_equal_keys) {
    if (is_longitude_latitude(srid)) {
        const std::string cause = concat("SRID ", srid, " is longitude and latitude, so ");
        if (settings.max_shift > 0 || settings.tolerance > 0) {
            throw Error(
                sqlstate::invalid_parameter_value,
                concat(cause, settings.max_shift > 0 ? "max_shift" : "tolerance", " would be in degrees"),
                how_to_project);
        }
        call.notice_once("moves in degrees", cause + "distances and areas are in degrees", how_to_project);
    }
    matching.load(srid, settings.max_shift);
    changes::ChangesResult found = matching.solve_with_valid_polygons(
        changes::ChangesRequest{matching.request(), settings, std::move(have_equal_keys)});
    if (found.lacks_evidence) {
        call.notice_once("no offset", "the offset of most polygons of b is unknown, and was taken to be 0",
                         "It is found from several neighbours that are in both layers. If the layers "
                         "may be farther apart, raise max_shift.");
    }
    return found;
}

std::string_view change_value(const changes::ChangeGroup& group) {
    constexpr std::array<std::string_view, 9> in_order{"same",      "moved", "reshaped", "split",   "merged",
                                                       "regrouped", "gone",  "new",      "unusable"};
    return in_order.at(static_cast<std::size_t>(group.change));
}

}  // namespace shoal::pg
