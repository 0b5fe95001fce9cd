#include "pg/functions/mapmatch/road_tags.hpp"

#include <algorithm>
#include <charconv>

#include "core/text.hpp"

namespace shoal::pg {
namespace {

using mapmatch::Directions;
using mapmatch::Mode;

struct RoadClass {
    std::string_view highway;
    std::string_view modes;    // These are the initials of the modes that it suits.
    std::uint8_t km_per_hour;  // This is how fast cars usually may go.
};

// A class that is not listed suits all modes.
constexpr auto road_classes = std::to_array<RoadClass>({
    {"residential", "cbf", 35},
    {"service", "cbf", 20},
    {"footway", "f", 10},
    {"track", "bf", 20},
    {"unclassified", "cbf", 50},
    {"path", "bf", 10},
    {"tertiary", "cbf", 60},
    {"secondary", "cbf", 70},
    {"primary", "cbf", 80},
    {"trunk", "cbf", 100},
    {"motorway", "c", 120},
    {"tertiary_link", "cbf", 40},
    {"secondary_link", "cbf", 50},
    {"primary_link", "cbf", 50},
    {"trunk_link", "cbf", 60},
    {"motorway_link", "c", 80},
    {"living_street", "cbf", 10},
    {"cycleway", "bf", 10},
    {"pedestrian", "f", 10},
    {"steps", "f", 10},
    {"bridleway", "f", 10},
    {"corridor", "f", 10},
    {"elevator", "f", 10},
    {"platform", "f", 10},
    {"via_ferrata", "f", 10},
    {"busway", "", 50},
    {"bus_guideway", "", 50},
    {"raceway", "", 0},
    {"construction", "", 0},
    {"proposed", "", 0},
    {"planned", "", 0},
    {"abandoned", "", 0},
    {"disused", "", 0},
    {"razed", "", 0},
});

RoadClass class_named(std::string_view highway) {
    constexpr RoadClass unknown{"", "cbf", 0};
    if (highway.empty()) return unknown;
    // Geofabrik appends the grade to a track's class.
    highway = highway.substr(0, highway.find("_grade"));
    const auto* found = std::ranges::find_if(
        road_classes, [&](const RoadClass& known) { return is_same_word(known.highway, highway); });
    return found != road_classes.end() ? *found : unknown;
}

// Returns 0 for a value that is no speed, such as "signals".
std::uint8_t km_per_hour_of(std::string_view maxspeed) {
    constexpr double most = 255;
    constexpr double km_per_mile = 1.609344;
    double number = is_same_word(maxspeed, "none") ? most : 0;
    std::from_chars(maxspeed.data(), maxspeed.data() + maxspeed.size(), number);
    if (maxspeed.ends_with("mph")) number *= km_per_mile;
    return static_cast<std::uint8_t>(number > 0 ? std::min(number, most) : 0);
}

// Cuts the text of an hstore or of JSON into strings, bare words and single signs.
class Tokens {
public:
    explicit Tokens(std::string_view text) : rest_(text) {}

    // A string keeps its quotes and its escapes. The token is empty at the end.
    std::string_view next() {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
        std::size_t end = 1;
        if (rest_.starts_with('"')) {
            while (end < rest_.size() && rest_[end] != '"') end += rest_[end] == '\\' ? 2 : 1;
            ++end;
        } else if (rest_.starts_with("=>")) {
            end = 2;
        } else {
            end = std::max<std::size_t>(rest_.find_first_of(" \t\r\n\"{}[],:="), 1);
        }
        const std::string_view token = rest_.substr(0, end);
        rest_.remove_prefix(token.size());
        return token;
    }

private:
    std::string_view rest_;
};

std::string_view unquoted(std::string_view token) {
    if (token.size() >= 2 && token.starts_with('"')) return token.substr(1, token.size() - 2);
    return is_among(token, {"null", "{", "["}) ? "" : token;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return text;
}

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view known) { return is_same_word(word, known); });
}

// These are OpenStreetMap's values and osm2pgrouting's, whose 2 is "no" and 3 "reversible". A road that
// changes direction with the time of day is open both ways, and so is one with a list of values, which is how
// OpenStreetMap's editors merge conflicting tags.
std::optional<Directions> directions_named(std::string_view word) {
    if (is_among(word, {"yes", "true", "1"})) return forward_only;
    if (is_among(word, {"-1", "reverse", "reversed"})) return backward_only;
    if (is_among(word, {"no", "false", "0", "2", "3", "reversible", "alternating", "unknown"}))
        return both_ways;
    return word.find(';') != word.npos ? std::optional(both_ways) : std::nullopt;
}

void RoadTags::add(Tag tag, std::string_view value) {
    if (values_.at(tag).empty()) values_.at(tag) = trimmed(value);
}

void RoadTags::add_all(std::string_view text) {
    Tokens tokens(text);
    int depth = 0;
    std::string_view key;
    std::string_view separator;
    for (std::string_view token = tokens.next(); !token.empty(); token = tokens.next()) {
        if (depth <= 1 && (separator == "=>" || separator == ":")) {
            const auto* known = std::ranges::find(keys, unquoted(key));
            if (known != keys.end()) add(static_cast<Tag>(known - keys.begin()), unquoted(token));
        }
        if (token == "{" || token == "[") ++depth;
        if (token == "}" || token == "]") --depth;
        key = std::exchange(separator, token);
    }
}

bool RoadTags::is_road() const {
    return !is_among(values_[highway], {"", "no"}) || is_same_word(values_[route], "ferry");
}

Directions RoadTags::implied_directions() const {
    const bool is_one_way =
        is_among(values_[junction], {"roundabout", "circular"}) || is_same_word(values_[highway], "motorway");
    return is_one_way ? forward_only : both_ways;
}

// The most specific tag decides. A general one can only close a road, since access=yes on a footway does not
// invite cars. A private road stays as its class has it, because trips begin and end on those.
bool RoadTags::suits(Mode mode, bool by_class) const {
    const auto first_of = [&](Tag specific, Tag general) {
        return values_.at(values_.at(specific).empty() ? general : specific);
    };
    const std::string_view own = mode == Mode::car ? first_of(motorcar, motor_vehicle)
                                                   : values_.at(mode == Mode::bicycle ? bicycle : foot);
    if (own.empty())
        return by_class &&
               !is_same_word(mode == Mode::foot ? values_[access] : first_of(vehicle, access), "no");
    if (is_among(own, {"yes", "designated", "permissive", "destination"})) return true;
    return by_class && !is_among(own, {"no", "dismount"});
}

mapmatch::RoadRules RoadTags::rules(Directions directions) const {
    mapmatch::RoadRules rules;
    rules.set_directions(Mode::car, directions);
    rules.set_directions(Mode::bicycle, directions);
    if (std::ranges::all_of(values_, &std::string_view::empty)) return rules;

    const bool has_contraflow =
        std::ranges::any_of(std::array{cycleway, cycleway_left, cycleway_right},
                            [&](Tag tag) { return values_.at(tag).starts_with("opposite"); });
    rules.set_directions(
        Mode::bicycle,
        directions_named(values_[oneway_bicycle]).value_or(has_contraflow ? both_ways : directions));
    rules.set_directions(Mode::foot, directions_named(values_[oneway_foot]).value_or(both_ways));

    const RoadClass own = class_named(values_[highway]);
    for (const Mode mode : mapmatch::all_modes) {
        const char initial = std::string_view("cbf").at(static_cast<std::size_t>(mode));
        if (!suits(mode, own.modes.find(initial) != own.modes.npos)) rules.set_unsuited(mode);
    }
    const std::uint8_t tagged = km_per_hour_of(values_[maxspeed]);
    rules.km_per_hour = tagged > 0 ? tagged : own.km_per_hour;
    return rules;
}

}  // namespace shoal::pg
