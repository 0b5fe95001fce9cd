// The arguments that the matching functions share.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "pg/server/datum.hpp"

namespace shoal::pg {

enum class OnInvalid : std::uint8_t { repair, skip, error };

struct MatchOptions {
    double min_overlap;
    OnInvalid on_invalid;
    std::optional<int> srid;
};

inline double read_min_overlap(NullableDatum argument) {
    const double value = DatumGetFloat8(required(argument, "min_overlap"));
    if (value >= 0 && value <= 1) return value;
    throw Error(sqlstate::invalid_parameter_value, concat("min_overlap must be from 0 to 1, not ", value),
                "It is a fraction of the smaller polygon's area: for 30%, give 0.3.");
}

inline OnInvalid read_on_invalid(NullableDatum argument) {
    constexpr std::array<std::string_view, 3> in_order{"repair", "skip", "error"};
    return static_cast<OnInvalid>(
        choose("value for on_invalid", text_view(required(argument, "on_invalid")), in_order));
}

}  // namespace shoal::pg
