#pragma once

#include <optional>

#include "dbscan/dbscan.hpp"
#include "pg/dbscan/srid_cache.hpp"
#include "pg/dbscan/table_values.hpp"
#include "pg/input/stored_geometry.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

// Geometries or geographies as the engine's input: points for as long as all are, and otherwise shapes.
class GeometryInput {
public:
    enum class Kind : std::uint8_t { geometry, geometry_points, geography_points };

    GeometryInput(Kind kind, std::size_t most_rows, SridCache& srids);

    // Errors do not say which row it is.
    void add(Datum value, bool is_isolated = false);

    // Instead of add(), in threads.
    void add_all(const Call& call, const TableValues& values);

    Vector<dbscan::Label> cluster(Call& call, const dbscan::Density& density) const;

    // Without rows once there are shapes.
    dbscan::Points points() const;

private:
    bool has_shapes() const { return !starts_.empty(); }
    void begin_shapes();
    std::span<geometry::Vertex> append_shape(std::size_t size);
    // Returns false, having added none, unless they are all points.
    bool add_all_points(Cpu& cpu, const TableValues& values);
    void add_all_shapes(Cpu& cpu, const TableValues& values);

    Kind kind_;
    SridCache& srids_;
    std::optional<int> srid_;
    Vector<double> coordinates_;
    Vector<geometry::Vertex> vertices_;
    Vector<Index> starts_;
};

}  // namespace shoal::pg
