// What OpenStreetMap's tags say about who may use a road.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "engines/mapmatch/roads.hpp"

namespace shoal::pg {

inline constexpr mapmatch::Directions both_ways{true, true};
inline constexpr mapmatch::Directions forward_only{true, false};
inline constexpr mapmatch::Directions backward_only{false, true};

// The values of the tags that matter. A tag that is missing is empty.
class RoadTags {
public:
    enum Tag : std::uint8_t {
        highway,
        route,
        oneway,
        oneway_bicycle,
        oneway_foot,
        cycleway,
        cycleway_left,
        cycleway_right,
        junction,
        maxspeed,
        access,
        vehicle,
        motor_vehicle,
        motorcar,
        bicycle,
        foot,
        count,
    };
    static constexpr std::array<std::string_view, count> keys{
        "highway",       "route",    "oneway",        "oneway:bicycle",
        "oneway:foot",   "cycleway", "cycleway:left", "cycleway:right",
        "junction",      "maxspeed", "access",        "vehicle",
        "motor_vehicle", "motorcar", "bicycle",       "foot"};

    std::string_view operator[](Tag tag) const { return values_.at(tag); }
    // The first value of a tag that is not empty stays. The text must outlive this.
    void add(Tag tag, std::string_view value);
    // Adds the tags in the text of an hstore or of a JSON object.
    void add_all(std::string_view text);

    bool is_road() const;
    // Returns the directions of a road whose direction is not tagged.
    mapmatch::Directions implied_directions() const;
    // `directions` are those for vehicles in general.
    mapmatch::RoadRules rules(mapmatch::Directions directions) const;

private:
    bool suits(mapmatch::Mode mode, bool by_class) const;

    std::array<std::string_view, count> values_{};
};

std::string_view trimmed(std::string_view text);
bool is_among(std::string_view word, std::initializer_list<std::string_view> words);

// Returns nothing for a word that is not known.
std::optional<mapmatch::Directions> directions_named(std::string_view word);

}  // namespace shoal::pg
