#include "pg/plan/join/spatial_join.hpp"

#include <atomic>

#include "pg/postgis/geometry_tools.hpp"
#include "pg/server/memory_context.hpp"

namespace shoal::pg {
namespace {

using join::RowKind;

RowKind kind_of(const StoredGeometry& stored) {
    using enum GeometryType;
    bool has_empty_part = false;
    stored.for_each_path([&](const StoredPath& path) { has_empty_part |= path.size == 0; });
    if (has_empty_part) return RowKind::untrusted;
    const GeometryType type = stored.type();
    if (type == multi_point) return RowKind::points;
    if (type == line_string || type == multi_line_string) return RowKind::lines;
    return type == polygon || type == multi_polygon ? RowKind::polygons : RowKind::untrusted;
}

bool is_shape(RowKind kind) {
    return kind > RowKind::point && kind < RowKind::unbounded;
}

// Turns the values of one side into the engine's rows.
struct SideReader {
    const join::Condition& condition;
    std::optional<int> srid;
    JoinColumns columns;  // The geometries are detoasted.
    double distance;      // This is the distance of each row, unless the columns have their own.

    StoredGeometry geometry(std::size_t row) const {
        return StoredGeometry(payload(columns.geometries[row].value));
    }

    // A sample of the rows stands for the others.
    double seconds() const {
        constexpr std::size_t point_bytes = 32;
        const std::size_t step = columns.rows / 64 + 1;
        std::size_t bytes = 0;
        for (std::size_t row = 0; row < columns.rows; row += step) {
            if (const NullableDatum value = columns.geometries[row]; !value.isnull)
                bytes += std::max(payload(value.value).size(), point_bytes) - point_bytes;
        }
        const auto rows = static_cast<double>(columns.rows);
        const std::size_t further_vertices = bytes * step / sizeof(geometry::Point);
        return join::index_seconds({rows, rows + static_cast<double>(further_vertices), 0, 0});
    }

    // Returns the row's kind, and sets its distance, and its point if it is one.
    RowKind read_row(std::size_t row, join::JoinRows& rows) const {
        rows.points[row] = {};
        double own_distance = distance;
        if (columns.distances) {
            const NullableDatum value = (*columns.distances)[row];
            own_distance = value.isnull ? 0 : DatumGetFloat8(value.value);
            rows.distances[row] = own_distance > 0 ? own_distance : 0;
            if (value.isnull) return RowKind::absent;
        }
        if (columns.geometries[row].isnull) return RowKind::absent;
        const StoredGeometry stored = geometry(row);
        // PostGIS raises an error for these two, but only if a pair gets as far as this predicate.
        if (stored.srid() != srid || (own_distance < 0 && !condition.is_geography)) return RowKind::unbounded;
        if (!(own_distance >= 0)) return RowKind::absent;
        if (stored.type() != GeometryType::point) return kind_of(stored);
        const StoredPath path = stored.path();
        if (path.size == 0) return RowKind::absent;
        rows.points[row] = path[0];
        return join::is_in_range(path[0]) ? RowKind::point : RowKind::unbounded;
    }

    join::JoinRows read(Cpu& cpu) const {
        cpu.job().enter("reading rows");
        join::JoinRows rows{.kinds = Vector<RowKind>(columns.rows),
                            .points = Vector<geometry::Point>(columns.rows),
                            .distances = Vector<double>(columns.distances ? columns.rows : 0)};
        std::atomic<bool> has_shapes = false;
        cpu.for_each(columns.rows, [&](std::size_t row) {
            rows.kinds[row] = read_row(row, rows);
            if (is_shape(rows.kinds[row]) && !has_shapes) has_shapes = true;
        });
        if (!has_shapes) return rows;
        rows.points = Vector<geometry::Point>();
        rows.shapes.emplace().append(cpu, columns.rows, [&](std::size_t row, geometry::PathVisitor visit) {
            if (rows.kinds[row] == RowKind::point || is_shape(rows.kinds[row]))
                geometry(row).for_each_path(visit);
        });
        join::screen(cpu, rows, condition);
        return rows;
    }
};

// Real polygons often have rings that touch at a point, which is valid but beyond the engine's proof.
Vector<Index> valid_rings(Values geometries, const Vector<RowKind>& kinds) {
    Vector<Index> valid;
    if (std::ranges::find(kinds, RowKind::rings) == kinds.end()) return valid;
    const ScratchContext for_the_tools;
    GeometryTools tools;
    const auto name = [] { return std::string("a polygon of the join"); };
    for_each_on_backend(0, kinds.size(), [&](Index row) {
        if (kinds[row] == RowKind::rings && !tools.why_invalid(geometries[row].value, name))
            valid.push_back(row);
    });
    return valid;
}

}  // namespace

SpatialJoin::SpatialJoin(Call& call, const join::Condition& condition, const JoinColumns& indexed)
    : condition_(condition) {
    check_row_count(indexed.rows);
    const Detoasted geometries(call, indexed.geometries, indexed.rows);
    for (std::size_t row = 0; !srid_ && row < indexed.rows; ++row) {
        if (!geometries[row].isnull) srid_ = StoredGeometry(payload(geometries[row].value)).srid();
    }
    const geometry::Spheroid spheroid =
        condition.is_geography && srid_ ? spheroid_of(*srid_) : geometry::Spheroid();

    const SideReader reader{condition, srid_, {indexed.rows, geometries.values(), indexed.distances}, 0};
    std::optional<join::JoinRows> rows;
    call.run_on_cpu(reader.seconds(), [&](Cpu& cpu) { rows = reader.read(cpu); });
    // ST_IsValid does not take geography.
    const Vector<Index> valid =
        condition.is_geography ? Vector<Index>() : valid_rings(geometries.values(), rows.value().kinds);
    call.run_on_cpu(reader.seconds(), [&](Cpu& cpu) {
        // A job that an interrupt has stopped may run again, and the rows are then used up.
        join::JoinRows own = rows ? *std::exchange(rows, std::nullopt) : reader.read(cpu);
        for (const Index row : valid) own.kinds[row] = RowKind::polygons;
        index_ = join::make_index(cpu, std::move(own), condition, spheroid);
    });
}

// A streamed polygon has few pairs, and PostGIS decides those about as fast as it would check the polygon.
void SpatialJoin::begin_batch(Call& call, const JoinColumns& streamed, bool stops_at_proof) {
    batch_.reset();
    cursor_ = {};
    is_finished_.clear();
    batch_rows_ = streamed.rows;
    stops_at_proof_ = stops_at_proof;
    const Detoasted geometries(call, streamed.geometries, streamed.rows);
    const SideReader reader{
        condition_, srid_, {streamed.rows, geometries.values(), streamed.distances}, condition_.distance};
    call.run_on_cpu(reader.seconds(), [&](Cpu& cpu) {
        batch_ = join::make_side(cpu, reader.read(cpu));
        cursor_ = join::begin_batch(cpu, *index_, *batch_);
    });
}

void SpatialJoin::finish_row(Index streamed) {
    if (!has_more()) return;
    is_finished_.resize(batch_rows_, 0);
    is_finished_[streamed] = 1;
}

join::Pairs SpatialJoin::next_pairs(Call& call) {
    if (!is_finished_.empty())
        std::erase_if(cursor_.probes, [&](join::Probe probe) { return is_finished_[probe.row] != 0; });
    // While they are found, the pairs take up to this many bytes each.
    constexpr std::size_t pair_bytes = 64;
    const std::size_t most_pairs = std::min(join::default_most_pairs, host_budget().available() / pair_bytes);
    join::JoinResult result =
        call.run(join::JoinRequest{*index_, *batch_, cursor_, stops_at_proof_, most_pairs});
    cursor_ = std::move(result.cursor);
    return {std::move(result.proven), std::move(result.undecided)};
}

}  // namespace shoal::pg
