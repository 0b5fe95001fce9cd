#include "core/algorithms.hpp"
#include "pg/functions/mapmatch/loaded_roads.hpp"
#include "pg/functions/mapmatch/selected_columns.hpp"
#include "pg/input/table_query.hpp"
#include "pg/postgis/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {
namespace {

using mapmatch::TurnRestriction;

TableColumn required_column(const Table& table, std::string_view name) {
    if (const auto column = table.find(name, "a view's column")) return *column;
    throw Error(
        sqlstate::undefined_column, concat(table.name(), " has no column \"", name, "\""),
        "A table of restrictions has the columns from_id, to_id, via and kind. A view can rename them.");
}

bool starts_with_word(std::string_view text, std::string_view start) {
    return is_same_word(text.substr(0, start.size()), start);
}

}  // namespace

Restrictions::Restrictions(Call& call, Oid relation) {
    const Table table(relation);
    table_name_ = table.name();
    SelectList list;
    const SelectedColumn from = list.add_as_integer_or_text(required_column(table, "from_id"));
    const SelectedColumn to = list.add_as_integer_or_text(required_column(table, "to_id"));
    const SelectedColumn kind = list.add_as_text(required_column(table, "kind"));
    const SelectedColumn via = list.add(required_column(table, "via"), Postgis().geometry_type);
    const ColumnSet rows = select_from(call, relation, list.expressions());

    for (std::size_t row = 0; row < rows.rows(); ++row) {
        check_for_interrupts();
        if (std::ranges::any_of(std::array{&from, &to, &kind, &via},
                                [&](const auto* column) { return column->value(rows, row).isnull; }))
            continue;
        const auto id = [&](const SelectedColumn& column) {
            if (const auto number = column.integer(rows, row)) return *number;
            column.reject_as_integer(rows, row, concat("in ", table_name_), "It must be the key of a road.");
        };
        TurnRestriction turn{id(from), id(to), {}, starts_with_word(kind.text(rows, row), "only_")};
        const auto reject = [&](std::string_view problem, const char* hint) {
            throw Error(sqlstate::invalid_parameter_value,
                        concat(problem, ", in the restriction from ", turn.from_id, " to ", turn.to_id,
                               " of ", table_name_),
                        hint);
        };
        if (!turn.is_only_way && !starts_with_word(kind.text(rows, row), "no_"))
            reject(concat("kind is \"", kind.text(rows, row), "\""),
                   "It must begin with no_ or only_. Leave other rows out with a view.");

        const StoredGeometry stored(payload(via.value(rows, row).value));
        stored.for_each_path([&](const StoredPath& path) {
            if (path.size == 0) return;
            if (path.type != GeometryType::point)
                reject(concat("via is a ", name_of(stored.type())),
                       "It must be a point. Leave restrictions along a way out with a view.");
            if (!turns_.empty() && stored.srid() != srid_)
                reject(concat("SRID ", stored.srid(), " differs from the others' SRID ", srid_),
                       "Bring all points into one SRID.");
            srid_ = stored.srid();
            turn.via = path[0];
            turns_.push_back(turn);
        });
    }
    if (const std::size_t skipped = rows.rows() - std::min(rows.rows(), turns_.size()); skipped > 0) {
        call.notice_count(
            "restrictions skipped", skipped,
            concat(skipped, skipped == 1 ? " restriction" : " restrictions", " of ", table_name_,
                   " with a NULL or empty value ", skipped == 1 ? "was" : "were", " skipped"));
    }
    call.run_on_cpu(turns_.size(), seconds_per::sorted_row, [&](Cpu& cpu) {
        auto ids = tabulate<std::uint64_t>(cpu, turns_.size(),
                                           [&](std::size_t i) { return turns_[i].from_id ^ sign_bit; });
        Vector<Index> order = indices(cpu, ids.size());
        cpu.sort_pairs(ids, order);
        turns_ = gather(cpu, turns_.data(), order);
    });
}

bool Restrictions::are_all_for_other_roads(const mapmatch::Roads& roads) const {
    return !turns_.empty() && std::ranges::none_of(roads.roads, [&](const auto& road) {
        check_for_interrupts();
        return std::ranges::binary_search(turns_, road.id, {}, &TurnRestriction::from_id);
    });
}

void Restrictions::add_to(mapmatch::Roads& roads, std::size_t first, int srid,
                          CoordinateSystems& systems) const {
    if (turns_.empty()) return;
    if (srid != srid_) check_projectable([&] { return table_name_; }, srid_, srid, "the fixes' ");
    Vector<TurnRestriction> added;
    Vector<std::uint8_t> is_added(turns_.size(), 0);
    Vector<geometry::Point> points;
    for (std::size_t road = first; road < roads.roads.size(); ++road) {
        check_for_interrupts();
        const auto own =
            std::ranges::equal_range(turns_, roads.roads[road].id, {}, &TurnRestriction::from_id);
        if (own.empty() || std::exchange(is_added[own.begin() - turns_.begin()], 1) != 0) continue;
        added.insert(added.end(), own.begin(), own.end());
    }
    for (const TurnRestriction& turn : added) points.push_back(turn.via);
    systems.project(points, srid_, srid, table_name_);
    for (std::size_t i = 0; i < added.size(); ++i) added[i].via = points[i];
    roads.restrictions.insert(roads.restrictions.end(), added.begin(), added.end());
}

}  // namespace shoal::pg
