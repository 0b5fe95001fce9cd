#include "pg/functions/mapmatch/road_rows.hpp"

#include <algorithm>

#include "pg/server/datum.hpp"

extern "C" {
#include "parser/parse_coerce.h"
}

namespace shoal::pg {
namespace {

using mapmatch::Directions;

constexpr Directions closed{false, false};

ColumnArgument column_argument(std::string_view parameter, const RoadSource::Name& name) {
    ColumnArgument argument(parameter, null_datum);
    argument.name = name;
    return argument;
}

bool is_in_category(const TableColumn& column, TYPCATEGORY category) {
    return server([&] { return TypeCategory(column.type); }) == category;
}

std::optional<TableColumn> optional_column(const Table& table, std::string_view name) {
    return table.find(name, "a view's column");
}

// ogr2ogr writes the colon of a key as an underscore. The other names are those of Geofabrik and osm2po.
std::optional<TableColumn> column_of_tag(const Table& table, RoadTags::Tag tag) {
    std::string name(RoadTags::keys.at(tag));
    std::optional<TableColumn> column = optional_column(table, name);
    std::ranges::replace(name, ':', '_');
    if (!column) column = optional_column(table, name);
    if (tag != RoadTags::highway && tag != RoadTags::maxspeed) return column;
    if (!column) column = optional_column(table, tag == RoadTags::highway ? "fclass" : "kmh");
    // A flag or a number that is called highway is something else.
    const bool is_other =
        column && tag == RoadTags::highway &&
        (is_in_category(*column, TYPCATEGORY_BOOLEAN) || is_in_category(*column, TYPCATEGORY_NUMERIC));
    return is_other ? std::nullopt : column;
}

}  // namespace

RoadColumns::RoadColumns(const RoadSource& source, const Postgis& postgis)
    : table(source.relation),
      key(list.add_as_integer_or_text(
          table.key_column(column_argument("road_id", source.road_id), {"osm_id", "way_id"}))),
      line_column(table.geometry_column(column_argument("road_geom", source.road_geom), postgis)),
      lines(list.add(line_column, line_column.type)) {
    const auto from = optional_column(table, "source");
    const auto to = optional_column(table, "target");
    if (from && to) nodes = {list.add_as_integer_or_text(*from), list.add_as_integer_or_text(*to)};

    const auto direction = source.oneway ? table.named_column(column_argument("oneway", source.oneway))
                                         : table.find("oneway", "oneway");
    if (direction)
        oneway = direction->type == BOOLOID ? list.add(*direction, BOOLOID)
                                            : list.add_as_integer_or_text(*direction);
    for (std::size_t i = 0; i < costs.size(); ++i) {
        const auto cost = optional_column(table, i == 0 ? "cost" : "reverse_cost");
        if (cost && is_in_category(*cost, TYPCATEGORY_NUMERIC)) costs.at(i) = list.add(*cost, FLOAT8OID);
    }
    for (int i = 0; i < RoadTags::count; ++i) {
        const auto tag = static_cast<RoadTags::Tag>(i);
        const auto column = tag == RoadTags::oneway ? std::nullopt : column_of_tag(table, tag);
        if (column) tags.emplace_back(tag, list.add_as_text(*column));
    }
    for (const std::string_view name : {"other_tags", "tags", "all_tags"}) {
        if (const auto column = optional_column(table, name)) tag_sets.push_back(list.add_as_text(*column));
    }
}

RoadRows::RoadRows(Call& call, const RoadColumns& columns, const RowFilter& filter)
    : columns_(columns),
      rows_(select_from(call, columns.table.oid(), columns.list.expressions(), filter)),
      letters_(find_letters()),
      has_highways_(find_highways()) {}

bool RoadRows::depends_on_other_rows() const {
    return (letters_.may_be_boolean && !letters_.has_both) ||
           (!has_highways_ && !columns_.tag_sets.empty() && size() > 0);
}

RoadRows::Letters RoadRows::find_letters() const {
    Letters letters;
    if (!columns_.oneway || !columns_.oneway->is_text()) return letters;
    for (std::size_t row = 0; row < size() && !letters.has_both; ++row) {
        check_for_interrupts();
        const std::string_view word = columns_.oneway->text(rows_, row);
        if (word.size() != 1) continue;
        letters.has_both = is_same_word(word, "B");
        letters.may_be_boolean |= is_same_word(word, "T") || word == "f";
    }
    return letters;
}

bool RoadRows::find_highways() const {
    if (!columns_.tags.empty() && columns_.tags.front().first == RoadTags::highway) return true;
    for (std::size_t row = 0; row < size() && !columns_.tag_sets.empty(); ++row) {
        check_for_interrupts();
        if (!tags(row)[RoadTags::highway].empty()) return true;
    }
    return false;
}

RoadTags RoadRows::tags(std::size_t row) const {
    RoadTags found;
    for (const auto& [tag, column] : columns_.tags) found.add(tag, column.text(rows_, row));
    for (const SelectedColumn& column : columns_.tag_sets) found.add_all(column.text(rows_, row));
    return found;
}

std::int64_t RoadRows::id(std::size_t row) const {
    if (const auto number = columns_.key.integer(rows_, row)) return *number;
    columns_.key.reject_as_integer(rows_, row, concat("in the key column of ", columns_.table.name()),
                                   "Every road needs an integer key. Set road_id to a column that has one.");
}

std::array<std::int64_t, 2> RoadRows::nodes(std::size_t row) const {
    const auto node = [&](const SelectedColumn& column) {
        if (const auto number = column.integer(rows_, row)) return *number;
        column.reject_as_integer(
            rows_, row, concat("at ", describe(row)),
            "To join roads wherever they share a vertex, match against a view without source and target.");
    };
    return {node(columns_.nodes.value()[0]), node(columns_.nodes.value()[1])};
}

// pgRouting closes a direction with a negative cost, and osm2po with a million.
std::optional<Directions> RoadRows::directions_by_cost(std::size_t row) const {
    if (!columns_.has_costs()) return std::nullopt;
    const auto is_open = [&](const std::optional<SelectedColumn>& column) {
        constexpr double osm2po_closed = 1e6;
        const NullableDatum value = column ? column->value(rows_, row) : null_datum;
        const double cost = value.isnull ? 0 : DatumGetFloat8(value.value);
        return !(cost < 0) && cost != osm2po_closed && cost != infinity;
    };
    return Directions{is_open(columns_.costs[0]), is_open(columns_.costs[1])};
}

std::optional<Directions> RoadRows::directions_lettered(std::string_view letter, std::size_t row) const {
    if (is_same_word(letter, "B")) return both_ways;
    if (!is_among(letter, {"F", "T"})) return std::nullopt;
    if (letters_.has_both || !letters_.may_be_boolean)
        return is_same_word(letter, "F") ? forward_only : backward_only;
    throw Error(sqlstate::invalid_parameter_value,
                concat(columns_.oneway.value().name, " is \"", letter,
                       "\", which may be a boolean or a direction, at ", describe(row)),
                "Match against a view that has yes for the line's direction, -1 for the opposite one, and no "
                "for both.");
}

std::optional<RoadRows::Reading> RoadRows::read(std::size_t row) const {
    const RoadTags own = tags(row);
    const std::optional<Directions> by_cost = directions_by_cost(row);
    if ((has_highways_ && !own.is_road()) || by_cost == closed) return std::nullopt;
    const std::optional<SelectedColumn>& oneway = columns_.oneway;
    if (by_cost && !oneway) return Reading{own.rules(*by_cost), {}};

    std::string_view word;
    if (oneway && !oneway->value(rows_, row).isnull) {
        if (oneway->type == BOOLOID)
            return Reading{
                own.rules(DatumGetBool(oneway->value(rows_, row).value) ? forward_only : both_ways), {}};
        constexpr std::array<std::string_view, 5> numerals{"-1", "0", "1", "2", "3"};
        if (const auto number = oneway->integer(rows_, row); number && *number >= -1 && *number <= 3) {
            word = numerals.at(*number + 1);
        } else {
            word = oneway->is_text() ? oneway->text(rows_, row) : "another number";
        }
        if (const auto lettered = directions_lettered(word, row)) return Reading{own.rules(*lettered), {}};
    }
    if (word.empty()) word = own[RoadTags::oneway];
    const auto named = word.empty() ? own.implied_directions() : directions_named(word);
    return Reading{own.rules(named.value_or(both_ways)), named ? "" : word};
}

}  // namespace shoal::pg
