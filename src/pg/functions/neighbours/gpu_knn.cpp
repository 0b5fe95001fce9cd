// gpu_knn and its twin for keys of any type.
#include "core/algorithms.hpp"
#include "engines/neighbours/neighbours.hpp"
#include "pg/functions/points/options.hpp"
#include "pg/functions/points/point_table.hpp"
#include "pg/functions/points/precision.hpp"
#include "pg/plan/table_function.hpp"

extern "C" {
#include "access/transam.h"
}

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { a, b, k, max_distance, metric, a_id, b_id, a_col, b_col };

// A whole number casts to regclass, so a k that is given as the second argument arrives as b.
Table table_b(Oid relation) {
    if (relation < FirstNormalObjectId && !has_rows(relation)) {
        throw Error(sqlstate::undefined_table, concat("relation with OID ", relation, " does not exist"),
                    concat("The second argument is the table b. For a number of neighbours, write k => ",
                           relation, "."));
    }
    return Table(relation);
}

neighbours::NeighbourRequest read_limits(Arguments arguments) {
    const double radius = read_distance(arguments[max_distance], "max_distance");
    if (arguments[k].isnull && radius == infinity) {
        throw Error(sqlstate::invalid_parameter_value, "max_distance must be finite when k is NULL",
                    "Give k, max_distance or both.");
    }
    return {.rows = {},
            .k = arguments[k].isnull ? Index{max_rows} : read_k(arguments[k]),
            .max_distance = radius};
}

// This turns the engine's numbers for a table's rows, which leave out NULLs, back into ids.
class SelectedIds {
public:
    SelectedIds(const Call& call, const PointTable& table) : ids_(table.ids()) {
        const RowSelection& selection = table.selection();
        if (selection.selected() == ids_->size()) return;
        call.run_on_cpu(ids_->size(), seconds_per::moved_row, [&](Cpu& cpu) {
            rows_ = indices_where(cpu, ids_->size(),
                                  [&](std::size_t row) { return selection.position(row) != no_index; });
        });
    }

    Id operator[](std::size_t position) const { return {*ids_, rows_.empty() ? position : rows_[position]}; }

private:
    std::shared_ptr<const Ids> ids_;
    Vector<Index> rows_;  // This is empty if no row was left out.
};

struct KeyedPairs {
    neighbours::NeighbourResult found;
    SelectedIds a_ids;
    SelectedIds b_ids;
};

ResultTable join_nearest(Call& call, Arguments arguments, IdType id_type) {
    const Table first(DatumGetObjectId(required(arguments[a], "a")));
    neighbours::NeighbourRequest request = read_limits(arguments);
    const spatial::Metric distance = read_metric(arguments[metric]);
    PointTable queries(first, {"a_id", arguments[a_id]}, {"a_col", arguments[a_col]}, distance);
    std::optional<PointTable> others;
    if (!arguments[b].isnull) {
        others.emplace(table_b(DatumGetObjectId(arguments[b].value)), ColumnArgument("b_id", arguments[b_id]),
                       ColumnArgument("b_col", arguments[b_col]), distance);
        if (others->kind() != queries.kind()) {
            throw Error(
                sqlstate::datatype_mismatch,
                concat(queries.describe_values(), ", but ", others->describe_values()),
                concat("Both must be geometry, both geography, or both vectors. ",
                       arguments[b_col].isnull && !queries.is_spatial() ? "Name the column of b with b_col."
                                                                        : "Cast one of them in a view."));
        }
    } else if (!arguments[b_id].isnull || !arguments[b_col].isnull) {
        throw Error(sqlstate::invalid_parameter_value,
                    concat(arguments[b_id].isnull ? "b_col" : "b_id", " is given without b"),
                    "To compare two columns of one table, pass it as both a and b.");
    }
    const PointTable& searched = others ? *others : queries;
    searched.forecast(call);

    const auto search = [&](const auto& read) {
        auto of_a = read(queries);
        std::optional<decltype(of_a)> of_b;
        if (others) {
            of_b.emplace(read(*others));
            decltype(of_a)::unify(call, of_a, *of_b);
            request.queries = of_a.rows();
        }
        request.rows = of_b ? of_b->rows() : of_a.rows();
        of_b ? require_measurable(call, {of_a.rows(), request.rows}, 0, request.max_distance)
             : require_measurable(call, {request.rows}, 0, request.max_distance);
        return call.run(request);
    };
    SridCache srids;
    const auto read_geometries = [&](PointTable& table) {
        GeometryInput input = table.read_geometries(call, id_type, srids);
        if (request.max_distance < infinity) input.notice_degrees(call, "max_distance", request.max_distance);
        input.notice_ranks_in_degrees(call);
        return input;
    };
    const auto read_vectors = [&](PointTable& table) { return table.read_vectors(call, id_type); };
    neighbours::NeighbourResult found = queries.is_spatial() ? search(read_geometries) : search(read_vectors);

    const auto pairs =
        share(KeyedPairs{std::move(found), SelectedIds(call, queries), SelectedIds(call, searched)});
    return {pairs->found.rows.size(),
            {ResultColumn::with_scratch<RunCursor>([=](std::size_t i, RunCursor& query) {
                 return pairs->a_ids[query.seek(pairs->found.starts, i)];
             }),
             [=](std::size_t i) { return pairs->b_ids[pairs->found.rows[i]]; },
             ResultColumn::with_scratch<RunCursor>([=](std::size_t i, RunCursor& query) {
                 return i - pairs->found.starts[query.seek(pairs->found.starts, i)] + 1;
             }),
             [=](std::size_t i) { return pairs->found.distances[i]; }}};
}

double estimate_pairs(FunctionRef<double(int)> table_rows) {
    return table_rows(a);
}

constexpr TableFunction nearest{join_nearest, estimate_pairs, k};

}  // namespace

SHOAL_TABLE_FUNCTION(gpu_knn, nearest);

}  // namespace shoal::pg
