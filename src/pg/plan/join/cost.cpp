#include "pg/plan/join/cost.hpp"

#include <algorithm>
#include <cmath>

#include "pg/plan/join/join_input.hpp"
#include "pg/server/nodes.hpp"
#include "pg/server/settings.hpp"
#include "pg/server/timings.hpp"

extern "C" {
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
}

namespace shoal::pg {
namespace {

// The time of a sequential scan, divided by its cost, gives this for each operator.
double cost_of(double seconds) {
    return seconds / seconds_per::operator_call * cpu_operator_cost;
}

// Returns the pairs of rows that pass the conditions, as if the join were an inner one.
double pairs_passing(const JoinInputs& inputs, List* conditions) {
    SpecialJoinInfo inner = *inputs.description;
    inner.jointype = JOIN_INNER;
    return inputs.streamed->rows * inputs.indexed->rows *
           clauselist_selectivity(inputs.root, conditions, 0, JOIN_INNER, &inner);
}

double spatial_pairs(const JoinInputs& inputs) {
    return pairs_passing(inputs, list_of({inputs.call}));
}

double mean_bytes(PlannerInfo* root, Expr* geometry) {
    PathTarget* target = create_empty_pathtarget();
    target->exprs = list_of({geometry});
    return set_pathtarget_cost_width(root, target)->width;
}

// The one process that collects the rows limits what workers gain.
double cost_of_reading(const Path* path, bool uses_workers) {
    const double alone = path->total_cost + cost_of(path->rows * seconds_per::copied_row);
    const double gain = std::min({device_options().threads, max_parallel_workers + 1, 8}) / 2.0;
    return uses_workers && gain > 1 ? std::min(alone, cost_of(seconds_per::start_of_workers) + alone / gain)
                                    : alone;
}

// Returns true if an index can find the rows of one side for each row of the other.
bool can_look_up(const RelOptInfo* searched, const RelOptInfo* driver) {
    return std::ranges::any_of(members<Path>(searched->pathlist), [&](const Path* path) {
        return path->param_info != nullptr && bms_is_subset(path->param_info->ppi_req_outer, driver->relids);
    });
}

}  // namespace

void cost_join(Path& path, const JoinInputs& inputs, std::array<const Path*, 2> children,
               List* other_conditions, const JoinSpec& spec) {
    const auto& [streamed, indexed] = children;
    const double share = streamed->rows / std::max(inputs.streamed->rows, 1.0);
    const auto vertices = [&](JoinSide side) {
        constexpr double header_bytes = 16;
        const double bytes = mean_bytes(inputs.root, inputs.geometries[side]) - header_bytes;
        return children[side]->rows * std::max(bytes / sizeof(geometry::Point), 1.0);
    };
    const join::JoinSize size{indexed->rows, vertices(indexed_side), streamed->rows, vertices(streamed_side)};
    // Threads gain less than their number, and least in the small batches of a side that is streamed.
    const double speed =
        std::pow(device_options(spec.processes).threads, spec.uses_workers[streamed_side] ? 0.8 : 0.5);
    const auto count = [](double number) {
        return static_cast<std::size_t>(std::min<double>(number, max_rows));
    };
    const double bytes = indexed->rows * indexed->pathtarget->width +
                         static_cast<double>(join::index_bytes(
                             count(indexed->rows), count(size.indexed_vertices) * sizeof(geometry::Point)));
    apply_memory_limit();
    const double parts = std::ceil(bytes * shares_for_a_part / static_cast<double>(host_budget().limit()));

    // The indexed side fills fresh memory, whereas the batches reuse theirs.
    const double to_index = cost_of_reading(indexed, spec.uses_workers[indexed_side]) +
                            cost_of(seconds_per::join_start +
                                    (bytes * seconds_per::parsed_byte + join::index_seconds(size)) / speed);
    const double to_stream = cost_of_reading(streamed, spec.uses_workers[streamed_side]) -
                             streamed->startup_cost +
                             parts * cost_of(join::estimate(size).cpu_seconds / speed);

    QualCost conditions{};
    cost_qual_eval(&conditions, other_conditions, inputs.root);
    // Where shapes lie inside others, their outlines often touch, and PostGIS must then decide.
    constexpr double touching_share = 0.5;
    if (spec.predicate > join::Predicate::dwithin && size.indexed_vertices > 2 * size.indexed_rows &&
        size.streamed_vertices > 2 * size.streamed_rows)
        conditions.per_tuple += touching_share * cost_of(seconds_per::postgis_predicate);
    // A semi or an anti join stops at a row's first match.
    const bool takes_one = (spec.type == JOIN_SEMI || spec.type == JOIN_ANTI) && other_conditions == NIL;
    const double pairs = std::min(share * spatial_pairs(inputs), takes_one ? streamed->rows : infinity);
    path.rows = clamp_row_est(share * inputs.joined->rows);
    path.startup_cost =
        streamed->startup_cost + to_index + conditions.startup + path.pathtarget->cost.startup;
    // A Gather's own cost leaves out that each worker loads PostGIS and this library.
    constexpr double starts_per_load = 6;
    if (spec.processes > 1) path.startup_cost += starts_per_load * parallel_setup_cost;
    path.total_cost = path.startup_cost + to_stream + pairs * (cpu_operator_cost + conditions.per_tuple) +
                      path.rows * (cpu_tuple_cost + path.pathtarget->cost.per_tuple);
}

bool is_server_join_cheaper(const JoinInputs& inputs, const Path& path) {
    // If equalities leave only a few candidates for each row, there is little to gain. There is much to lose,
    // since PostGIS's estimate of the pairs ignores the distance.
    List* equalities = NIL;
    for (const RestrictInfo* condition : members<RestrictInfo>(inputs.conditions)) {
        if (condition->can_join && condition->hashjoinoperator != InvalidOid)
            equalities = lappend(equalities, condition->clause);
    }
    if (equalities != NIL &&
        pairs_passing(inputs, equalities) <= 2 * (inputs.streamed->rows + inputs.indexed->rows))
        return true;

    // PostGIS counts the pairs that share a cell of its histogram, which is several times too many.
    const double pairs = spatial_pairs(inputs) / 4;
    const auto is_loop_cheaper = [&](const RelOptInfo* driver, const RelOptInfo* searched) {
        if (!can_look_up(searched, driver)) return false;
        const double seconds =
            driver->rows * seconds_per::index_search + pairs * seconds_per::postgis_predicate;
        return driver->cheapest_total_path->total_cost + cost_of(seconds) < path.total_cost;
    };
    // The side whose unmatched rows count must drive the loop.
    return (inputs.type != JOIN_RIGHT && is_loop_cheaper(inputs.streamed, inputs.indexed)) ||
           ((inputs.type == JOIN_INNER || inputs.type == JOIN_RIGHT) &&
            is_loop_cheaper(inputs.indexed, inputs.streamed));
}

}  // namespace shoal::pg
