// Reads the two tables of a function that matches polygons.
#pragma once

#include <memory>

#include "pg/functions/cocluster/matching.hpp"
#include "pg/plan/table_function.hpp"

namespace shoal::pg {

struct TableLayers {
    LayerTable::Content a;
    LayerTable::Content b;

    // These return a function that makes the array of a group's ids in one layer. Keep `members` alive.
    auto ids_of_a(std::span<const Index> members) const {
        return [members, ids = a.ids](const cocluster::MemberRange& group) {
            return IdArray{*ids, members.subspan(group.a_begin, group.b_begin - group.a_begin)};
        };
    }
    auto ids_of_b(std::span<const Index> members) const {
        return [members, ids = b.ids, first = a.ids->size()](const cocluster::MemberRange& group) {
            return IdArray{*ids, members.subspan(group.b_begin, group.end - group.b_begin), first};
        };
    }
};

// `arguments` begin with (a, b), and `layer_arguments` with (a_id, b_id, a_geom, b_geom, srid, on_invalid).
MatchOptions read_match_options(Arguments layer_arguments, double min_overlap);
TableLayers read_layers(Call& call, Arguments arguments, Arguments layer_arguments, IdType id_type,
                        const MatchOptions& options);

// The layers of a function whose arguments are (a, b, min_overlap) and then those, loaded to measure areas.
struct MatchedTables {
    MatchedTables(Call& call, Arguments arguments, IdType id_type);

    MatchOptions options;
    TableLayers layers;
    Matching matching;
};

// Estimates a result that has about one row for each polygon of the larger layer.
double rows_of_larger_layer(FunctionRef<double(int)> table_rows);

}  // namespace shoal::pg
