// st_gpu_line_matches and its twin for keys of any type.
#include "pg/functions/lines/line_table.hpp"
#include "pg/input/table_query.hpp"
#include "pg/plan/table_function.hpp"

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { a, b, max_distance, max_angle, a_id, b_id, a_geom, b_geom, srid };

double read_max_distance(NullableDatum argument) {
    return read_number(
        argument, "max_distance", [](double x) { return x > 0; }, "greater than 0",
        "Give the farthest that two drawings of one line can be apart. For longitude and latitude, "
        "it is in metres.");
}

double read_max_angle(NullableDatum argument) {
    return read_number(
        argument, "max_angle", [](double x) { return x >= 0 && x <= 90; }, "from 0 to 90",
        "It is in degrees. Lines match in either direction, so 90 allows every angle.");
}

// Before the lines are read, their length is unknown. A street has some 40 samples at a usual max_distance.
void announce(const Call& call, const QueryEstimate& first, const QueryEstimate& second) {
    constexpr double stored_bytes_per_vertex = 32;
    constexpr double samples_per_row = 40;
    call.expect(lines::estimate({.vertices = (first.bytes() + second.bytes()) / stored_bytes_per_vertex,
                                 .samples = samples_per_row * first.rows,
                                 .longest_part = samples_per_row}),
                first.reading_seconds + second.reading_seconds);
}

ResultTable match(Call& call, Arguments arguments, IdType id_type) {
    const double distance = read_max_distance(arguments[max_distance]);
    const double angle = read_max_angle(arguments[max_angle]);
    std::optional<int> chosen_srid;
    if (!arguments[srid].isnull) chosen_srid = read_count(arguments[srid], "srid", 0);

    const Postgis postgis;
    const LayerTable a_table(DatumGetObjectId(required(arguments[a], "a")), {"a_id", arguments[a_id]},
                             {"a_geom", arguments[a_geom]}, postgis);
    const LayerTable b_table(DatumGetObjectId(required(arguments[b], "b")), {"b_id", arguments[b_id]},
                             {"b_geom", arguments[b_geom]}, postgis);
    announce(call, estimate_query(a_table.table.oid()), estimate_query(b_table.table.oid()));
    LineTable first(call, a_table, id_type);
    LineTable second(call, b_table, id_type);
    if (!chosen_srid) chosen_srid = first.only_srid();
    if (!chosen_srid) chosen_srid = second.only_srid();

    const lines::MeasuredLines a_lines = first.measure(chosen_srid.value_or(0), distance);
    const lines::MeasuredLines b_lines = second.measure(chosen_srid.value_or(0), distance);
    if (!a_lines.parts.empty() && !b_lines.parts.empty() &&
        !a_lines.extent.widened(distance).meets(b_lines.extent)) {
        call.notice_once("layers apart", "the layers do not meet, so no line matches",
                         "Check their SRIDs. If x and y of one layer are swapped, use ST_FlipCoordinates.");
    }
    const auto found = share(call.run(lines::LineMatchRequest{a_lines, b_lines, distance, angle}));

    using lines::LineStretch;
    const auto column = columns_of(found, *found);
    const auto if_matched = [&](auto member) {
        return column(
            [=](const LineStretch& stretch) { return only_if(stretch.is_matched(), stretch.*member); });
    };
    return {found->size(),
            {column([ids = first.ids()](const LineStretch& stretch) { return Id{*ids, stretch.a}; }),
             column([ids = second.ids()](const LineStretch& stretch) {
                 return only_if(stretch.is_matched(), Id{*ids, stretch.b});
             }),
             column(&LineStretch::a_from), column(&LineStretch::a_to), if_matched(&LineStretch::b_from),
             if_matched(&LineStretch::b_to), if_matched(&LineStretch::same_direction),
             column(&LineStretch::length), if_matched(&LineStretch::distance)}};
}

// Two layers of streets that are cut at different places give about two stretches for each line.
double estimate_stretches(FunctionRef<double(int)> table_rows) {
    return 2 * table_rows(a);
}

constexpr TableFunction line_matches{match, estimate_stretches};

}  // namespace

SHOAL_TABLE_FUNCTION(st_gpu_line_matches, line_matches);

}  // namespace shoal::pg
