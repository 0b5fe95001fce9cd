// st_gpu_cocluster and st_gpu_overlaps, and their _text twins.
#include <algorithm>
#include <array>

#include "pg/cocluster/matching.hpp"
#include "pg/cocluster/source.hpp"
#include "pg/server/result_rows.hpp"

extern "C" {
#include "optimizer/cost.h"
}

namespace shoal::pg {
namespace {

enum Argument : std::uint8_t { a, b, min_overlap, a_id, b_id, a_geom, b_geom, srid, on_invalid };

MatchOptions read_options(FunctionCallInfo fcinfo) {
    MatchOptions options{
        read_min_overlap(fcinfo->args[min_overlap]), read_on_invalid(fcinfo->args[on_invalid]), {}};
    if (!PG_ARGISNULL(srid)) options.srid = read_count(fcinfo->args[srid], "srid", 0);
    return options;
}

GeometryValues geometries_of(const Call& call, const Rows& rows, bool is_geography) {
    constexpr double seconds_per_row = 20e-9;
    Vector<Datum> values(rows.size());
    call.run_on_cpu(seconds_per_row * static_cast<double>(rows.size()), [&](Cpu& cpu) {
        cpu.for_each(rows.size(), [&](std::size_t row) {
            const NullableDatum value = rows.value(row);
            values[row] = value.isnull ? 0 : value.value;
        });
    });
    return {[&rows](std::size_t row) { return rows.describe(row); }, is_geography, std::move(values)};
}

// A call whose arguments have all been checked, and whose tables are about to be read.
struct Request {
    explicit Request(FunctionCallInfo fcinfo)
        : call(fcinfo),
          options(read_options(fcinfo)),
          a_source(DatumGetObjectId(required(fcinfo->args[a], "a")), {"a_id", fcinfo->args[a_id]},
                   {"a_geom", fcinfo->args[a_geom]}, postgis),
          b_source(DatumGetObjectId(required(fcinfo->args[b], "b")), {"b_id", fcinfo->args[b_id]},
                   {"b_geom", fcinfo->args[b_geom]}, postgis) {
        constexpr double stored_bytes_per_vertex = 24;
        const double rows = a_source.table.estimated_rows() + b_source.table.estimated_rows();
        const double bytes = a_source.table.estimated_bytes() + b_source.table.estimated_bytes();
        call.expect(cocluster::estimate({.rows = rows, .vertices = bytes / stored_bytes_per_vertex}),
                    (600e-9 * rows + 1e-9 * bytes) / (1 + max_parallel_workers_per_gather / 2.0));
    }

    Rows read(const Source& source, IdType id_type) {
        const int wanted_srid = options.srid.value_or(a_source.declared_srid(postgis));
        return {call, source.table, source.key, id_type, source.polygons(call, postgis, wanted_srid)};
    }

    Call call;
    MatchOptions options;
    Postgis postgis;
    Source a_source;
    Source b_source;
};

// Both tables, read and ready to match.
struct Tables : Request {
    Tables(FunctionCallInfo fcinfo, IdType id_type)
        : Request(fcinfo),
          a_rows(read(a_source, id_type)),
          b_rows(read(b_source, id_type)),
          a_geometries(geometries_of(call, a_rows, a_source.geometry.type == postgis.geography_type)),
          b_geometries(geometries_of(call, b_rows, b_source.geometry.type == postgis.geography_type)),
          matching(call, a_geometries, b_geometries, options) {
        matching.load_projecting();
    }

    // From here on, only ids and areas can be read.
    void answer(std::size_t rows, std::size_t ids, AddRow add_row) {
        a_rows.release_values();
        b_rows.release_values();
        constexpr double seconds_per_row = 100e-9;
        return_rows(call, rows, seconds_per_row * static_cast<double>(rows) + a_rows.seconds_for_ids(ids),
                    add_row);
    }

    Rows a_rows;
    Rows b_rows;
    GeometryValues a_geometries;
    GeometryValues b_geometries;
    Matching matching;
};

double iou(double a_area, double b_area, double shared_area) {
    return shared_area > 0 ? std::min(shared_area / (a_area + b_area - shared_area), 1.0) : 0;
}

std::string_view relation(std::size_t a_rows, std::size_t b_rows) {
    // By the rows on each side: none, one or more.
    constexpr std::array<std::string_view, 9> names{"", "0:1", "", "1:0", "1:1", "1:n", "", "n:1", "m:n"};
    return names[3 * std::min<std::size_t>(a_rows, 2) + std::min<std::size_t>(b_rows, 2)];
}

Datum return_clusters(FunctionCallInfo fcinfo, IdType id_type) {
    Tables tables(fcinfo, id_type);
    const cocluster::ClustersResult found = tables.matching.find_clusters();

    const auto add_row = [&](std::size_t row, RowBuilder& builder) {
        const cocluster::Cluster& cluster = found.clusters[row];
        const std::span a_members(found.members.data() + cluster.a_begin, cluster.b_begin - cluster.a_begin);
        const std::span b_members(found.members.data() + cluster.b_begin, cluster.end - cluster.b_begin);
        builder.add({Int64GetDatum(static_cast<int64>(row)),
                     builder.text(relation(a_members.size(), b_members.size())),
                     tables.a_rows.id_array(a_members, builder),
                     tables.b_rows.id_array(b_members, builder, tables.a_rows.size()),
                     Float8GetDatum(cluster.a_area), Float8GetDatum(cluster.b_area),
                     Float8GetDatum(cluster.shared_area),
                     Float8GetDatum(iou(cluster.a_area, cluster.b_area, cluster.shared_area))});
    };
    tables.answer(found.clusters.size(), found.members.size(), add_row);
    return 0;
}

Datum return_overlaps(FunctionCallInfo fcinfo, IdType id_type) {
    Tables tables(fcinfo, id_type);
    const cocluster::OverlapsResult found = tables.matching.find_overlaps();

    const auto add_row = [&](std::size_t row, RowBuilder& builder) {
        const cocluster::Link& link = found.links[row];
        const double a_area = tables.matching.a_area(link.a);
        const double b_area = tables.matching.b_area(link.b);
        const auto part_of = [&](double whole) { return Float8GetDatum(link.shared_area / whole); };
        builder.add({tables.a_rows.id(link.a, builder), tables.b_rows.id(link.b, builder),
                     Float8GetDatum(link.shared_area), Float8GetDatum(iou(a_area, b_area, link.shared_area)),
                     part_of(a_area), part_of(b_area), part_of(found.linked_area[link.a]),
                     part_of(found.linked_area[tables.a_rows.size() + link.b])});
    };
    tables.answer(found.links.size(), 2 * found.links.size(), add_row);
    return 0;
}

}  // namespace

SHOAL_FUNCTION(st_gpu_cocluster) {
    return return_clusters(fcinfo, IdType::bigint);
}

SHOAL_FUNCTION(st_gpu_cocluster_text) {
    return return_clusters(fcinfo, IdType::text);
}

SHOAL_FUNCTION(st_gpu_overlaps) {
    return return_overlaps(fcinfo, IdType::bigint);
}

SHOAL_FUNCTION(st_gpu_overlaps_text) {
    return return_overlaps(fcinfo, IdType::text);
}

}  // namespace shoal::pg
