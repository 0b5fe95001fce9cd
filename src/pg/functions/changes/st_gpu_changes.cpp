// st_gpu_changes and its twin for keys of any type.
#include "pg/functions/changes/change_functions.hpp"
#include "pg/functions/cocluster/table_layers.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { max_shift = 2, min_iou, same_iou, a_id, tolerance = 11 };

bool are_equal(const Ids& a, Index a_row, const Ids& b, Index b_row) {
    if (a.type() == IdType::bigint) return a.number(a_row) == b.number(b_row);
    Ids::TextBuffer a_buffer;
    Ids::TextBuffer b_buffer;
    return a.text(a_row, a_buffer) == b.text(b_row, b_buffer);
}

ResultTable compare(Call& call, Arguments arguments, IdType id_type) {
    const changes::ChangeSettings settings{
        read_max_shift(arguments[max_shift]), read_min_iou(arguments[min_iou]),
        read_same_iou(arguments[same_iou]), read_tolerance(arguments[tolerance]),
        call.site().wants("outline_distance")};
    const MatchOptions options = read_match_options(arguments.from(a_id), min_overlap_for_changes);
    TableLayers layers = read_layers(call, arguments, arguments.from(a_id), id_type, options);
    Matching matching(call, layers.a.geometries, layers.b.geometries, options);
    const auto found =
        share(find_changes(call, matching, matching.srid_to_project_to(), settings,
                           "Set srid to a local projection in metres, such as the layers' UTM zone.",
                           [&](Index a, Index b) { return are_equal(*layers.a.ids, a, *layers.b.ids, b); }));

    const auto column = columns_of(found, found->groups);
    return {found->groups.size(),
            {row_numbers(), column(change_value), column(layers.ids_of_a(found->members)),
             column(layers.ids_of_b(found->members)), column(&changes::ChangeGroup::iou), column(dx_value),
             column(dy_value), column(moved_by_value), column(&changes::ChangeGroup::a_area),
             column(&changes::ChangeGroup::b_area), column(outline_distance_value)}};
}

constexpr TableFunction change_table{compare, rows_of_larger_layer};

}  // namespace

SHOAL_TABLE_FUNCTION(st_gpu_changes, change_table);

}  // namespace shoal::pg
