#include "pg/functions/mapmatch/road_rows.hpp"

#include <algorithm>
#include <charconv>

#include "pg/input/table_query.hpp"
#include "pg/server/datum.hpp"

extern "C" {
#include "parser/parse_coerce.h"
}

namespace shoal::pg {
namespace {

using Directions = std::array<bool, 2>;

constexpr Directions both_ways{true, true};
constexpr Directions forward_only{true, false};
constexpr Directions backward_only{false, true};

// These are OpenStreetMap's values and osm2pgrouting's. A road that changes direction with the time of day is
// open both ways, and so is one with a list of values, which is how OpenStreetMap's editors merge conflicting
// tags.
std::optional<Directions> directions_named(std::string_view word) {
    const auto is_among = [&](std::initializer_list<std::string_view> words) {
        return std::ranges::any_of(words, [&](std::string_view known) { return is_same_word(word, known); });
    };
    if (is_among({"yes", "true", "1"})) return forward_only;
    if (is_among({"-1", "reverse", "reversed"})) return backward_only;
    if (is_among({"", "no", "false", "0", "reversible", "alternating", "unknown"})) return both_ways;
    return word.find(';') != word.npos ? std::optional(both_ways) : std::nullopt;
}

// These are the values in Geofabrik's shapefiles.
std::optional<Directions> directions_lettered(std::string_view letter) {
    if (is_same_word(letter, "F")) return forward_only;
    if (is_same_word(letter, "T")) return backward_only;
    return is_same_word(letter, "B") ? std::optional(both_ways) : std::nullopt;
}

std::string_view trimmed(std::string_view text) {
    while (text.starts_with(' ')) text.remove_prefix(1);
    while (text.ends_with(' ')) text.remove_suffix(1);
    return text;
}

// Finds the value of the tag oneway in the text form of an hstore. A quote within a value is escaped, so no
// value can look like the key.
std::string_view oneway_tag(std::string_view tags) {
    constexpr std::string_view key = R"("oneway"=>")";
    const std::size_t start = tags.find(key);
    if (start == tags.npos) return {};
    tags.remove_prefix(start + key.size());
    return tags.substr(0, tags.find('"'));
}

// A numeric column prints a whole number with zeros after the point.
std::optional<std::int64_t> whole_number(std::string_view text) {
    std::int64_t number = 0;
    const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
    const std::string_view rest = text.substr(end - text.data());
    const bool is_whole =
        rest.empty() || (rest.front() == '.' && rest.find_first_not_of('0', 1) == rest.npos);
    return problem == std::errc() && is_whole ? std::optional(number) : std::nullopt;
}

ColumnArgument column_argument(std::string_view parameter, const RoadSource::Name& name) {
    ColumnArgument argument(parameter, null_datum);
    argument.name = name;
    return argument;
}

}  // namespace

RoadRows::RoadRows(Call& call, const RoadSource& source, const Postgis& postgis)
    : table_(source.relation),
      rows_(select_from(call, source.relation, choose_columns(source, postgis))),
      has_lettered_directions_(find_lettered_directions()) {}

// F and T could also stand for false and true, so they are taken for directions only in a column that has a
// B.
bool RoadRows::find_lettered_directions() const {
    if (!oneway_ || (oneway_->type != TEXTOID && oneway_->type != VARCHAROID)) return false;
    for (std::size_t row = 0; row < size(); ++row) {
        check_for_interrupts();
        const NullableDatum value = rows_[oneway_->position][row];
        if (value.isnull) continue;
        const std::optional<Directions> directions = directions_lettered(trimmed(text_view(value.value)));
        if (directions != forward_only && directions != backward_only) return directions.has_value();
    }
    return false;
}

// Threads can read the table only if no column needs a cast.
RoadRows::Field RoadRows::select(const TableColumn& column, Oid type) {
    Expr* value = column.type == type ? column.expression() : cast_to(column.expression(), type);
    selected_ = server([&] { return lappend(selected_, value); });
    return {column.name, type, static_cast<std::size_t>(list_length(selected_) - 1)};
}

RoadRows::Field RoadRows::select_as_text(const TableColumn& column) {
    return select(column, column.type == VARCHAROID ? VARCHAROID : TEXTOID);
}

RoadRows::Field RoadRows::select_as_integer_or_text(const TableColumn& column) {
    const bool is_integer = column.type == INT2OID || column.type == INT4OID || column.type == INT8OID;
    return is_integer ? select(column, column.type) : select_as_text(column);
}

List* RoadRows::choose_columns(const RoadSource& source, const Postgis& postgis) {
    key_ =
        select_as_integer_or_text(table_.key_column(column_argument("road_id", source.road_id), {"osm_id"}));
    const TableColumn lines = table_.geometry_column(column_argument("road_geom", source.road_geom), postgis);
    geometry_ = select(lines, lines.type);
    const auto from = table_.find("source", "a view's column");
    const auto to = table_.find("target", "a view's column");
    if (from && to) {
        source_ = select_as_integer_or_text(*from);
        target_ = select_as_integer_or_text(*to);
    }
    choose_directions(source);
    return selected_;
}

void RoadRows::choose_directions(const RoadSource& source) {
    const auto oneway = source.oneway ? table_.named_column(column_argument("oneway", source.oneway))
                                      : table_.find("oneway", "oneway");
    if (oneway) {
        oneway_ = oneway->type == BOOLOID ? select(*oneway, BOOLOID) : select_as_integer_or_text(*oneway);
        return;
    }
    for (std::size_t direction = 0; direction < costs_.size(); ++direction) {
        const auto cost = table_.find(direction == 0 ? "cost" : "reverse_cost", "a view's column");
        if (cost && server([&] { return TypeCategory(cost->type); }) == TYPCATEGORY_NUMERIC)
            costs_.at(direction) = select(*cost, FLOAT8OID);
    }
    if (costs_[0] || costs_[1]) return;
    // ogr2ogr gives only a few of OpenStreetMap's tags a column of their own.
    if (const auto tags = table_.find("other_tags", "a view's column")) tags_ = select_as_text(*tags);
}

// Returns nothing for NULL, or for a text that is no whole number.
std::optional<std::int64_t> RoadRows::integer(const Field& field, std::size_t row) const {
    const NullableDatum value = rows_[field.position][row];
    if (value.isnull) return std::nullopt;
    switch (field.type) {
        case INT2OID:
            return DatumGetInt16(value.value);
        case INT4OID:
            return DatumGetInt32(value.value);
        case INT8OID:
            return DatumGetInt64(value.value);
        default:
            return whole_number(trimmed(text_view(value.value)));
    }
}

std::string RoadRows::text(const Field& field, std::size_t row) const {
    const NullableDatum value = rows_[field.position][row];
    return value.isnull ? "NULL" : concat("\"", value_text(value, field.type), "\"");
}

std::int64_t RoadRows::id(std::size_t row) const {
    if (const auto number = integer(key_, row)) return *number;
    throw Error(
        rows_[key_.position][row].isnull ? sqlstate::null_value_not_allowed : sqlstate::datatype_mismatch,
        concat("key column \"", key_.name, "\" of ", table_.name(), " has the value ", text(key_, row),
               ", which is not an integer"),
        "Every road needs an integer key. Set road_id to a column that has one.");
}

std::array<std::int64_t, 2> RoadRows::nodes(std::size_t row) const {
    const auto node = [&](const Field& field) {
        if (const auto number = integer(field, row)) return *number;
        throw Error(
            rows_[field.position][row].isnull ? sqlstate::null_value_not_allowed
                                              : sqlstate::datatype_mismatch,
            concat(field.name, " is ", text(field, row), ", which is not an integer, at ", describe(id(row))),
            "To join roads wherever they share a vertex, match against a view without source and target.");
    };
    return {node(source_.value()), node(target_.value())};
}

Directions RoadRows::directions_of(std::string_view word, std::size_t row) const {
    if (const auto lettered = has_lettered_directions_ ? directions_lettered(word) : std::nullopt)
        return *lettered;
    if (const auto named = directions_named(word)) return *named;
    throw Error(sqlstate::invalid_parameter_value,
                concat(oneway_ ? oneway_->name : "the tag oneway", " is \"", word,
                       "\", which is not a known direction, at ", describe(id(row))),
                "Use yes, true or 1 for the line's direction, -1 for the opposite one, and no, false, 0 or "
                "NULL for both. "
                "A view can translate other values.");
}

Directions RoadRows::open_directions(std::size_t row) const {
    const auto value_of = [&](const std::optional<Field>& field) {
        return field ? rows_[field->position][row] : null_datum;
    };
    if (const NullableDatum value = value_of(oneway_); oneway_ && !value.isnull) {
        if (oneway_->type == BOOLOID) return DatumGetBool(value.value) ? forward_only : both_ways;
        const auto number = integer(*oneway_, row);
        return directions_of(number ? to_text(*number) : trimmed(text_view(value.value)), row);
    }
    if (const NullableDatum tags = value_of(tags_); !tags.isnull)
        return directions_of(oneway_tag(text_view(tags.value)), row);
    const auto is_open = [](NullableDatum cost) { return cost.isnull || !(DatumGetFloat8(cost.value) < 0); };
    return {is_open(value_of(costs_[0])), is_open(value_of(costs_[1]))};
}

}  // namespace shoal::pg
