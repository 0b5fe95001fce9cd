// What st_gpu_changes and its window form share: their settings, their messages, and a group's SQL values.
#pragma once

#include "engines/changes/changes.hpp"
#include "pg/functions/cocluster/matching.hpp"
#include "pg/output/values.hpp"

namespace shoal::pg {

// Two polygons can be in one group from this share on.
inline constexpr double min_overlap_for_changes = 0.1;

double read_max_shift(NullableDatum argument);
double read_min_iou(NullableDatum argument);
double read_same_iou(NullableDatum argument);
std::optional<double> read_tolerance(NullableDatum argument);

// Loads the layers in this SRID and compares them. `how_to_project` is the hint for layers in degrees.
changes::ChangesResult find_changes(Call& call, Matching& matching, int srid,
                                    const changes::ChangeSettings& settings, const char* how_to_project,
                                    std::function<bool(Index, Index)> have_equal_keys = {});

std::string_view change_value(const changes::ChangeGroup& group);

inline std::optional<double> dx_value(const changes::ChangeGroup& group) {
    return only_if(group.has_offset(), group.offset.x);
}

inline std::optional<double> dy_value(const changes::ChangeGroup& group) {
    return only_if(group.has_offset(), group.offset.y);
}

inline std::optional<double> moved_by_value(const changes::ChangeGroup& group) {
    return only_if(group.is_pair(), group.moved_by);
}

inline std::optional<double> outline_distance_value(const changes::ChangeGroup& group) {
    return only_if(group.is_pair(), group.outline_distance);
}

}  // namespace shoal::pg
