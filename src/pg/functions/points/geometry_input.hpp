#pragma once

#include <optional>

#include "pg/functions/points/input_block.hpp"
#include "pg/postgis/postgis.hpp"
#include "spatial/search_cost.hpp"

namespace shoal::pg {

// Geometries or geographies as the engine's input. They are points for as long as all are, and then shapes.
class GeometryInput {
public:
    enum class Kind : std::uint8_t { geometry, geometry_points, geography_points };

    GeometryInput(Kind kind, SridCache& srids) : kind_(kind), srids_(srids) {}

    void add(const Call& call, const InputBlock& input);

    // Gives two inputs that are to be compared the same form. Throws if their SRIDs differ.
    static void unify(const Call& call, GeometryInput& a, GeometryInput& b);
    // Raises a NOTICE if a distance, which has this name in SQL, looks like metres but is in degrees.
    void notice_degrees(Call& call, std::string_view name, double distance) const;
    // Does the same for a function that ranks distances, whatever their size.
    void notice_ranks_in_degrees(Call& call) const;

    spatial::PointsOrShapes rows() const;
    // This has no rows once there are shapes.
    spatial::Points points() const;

private:
    bool is_in_degrees() const {
        return kind_ != Kind::geography_points && srid_ && srids_.is_in_degrees(*srid_);
    }
    bool has_shapes() const { return shapes_.has_value(); }
    // Returns false if some row is no point.
    bool add_points(const Call& call, const InputBlock& input, Values values);
    void turn_points_into_shapes(const Call& call);
    void add_shapes(const Call& call, const InputBlock& input, Values values);

    Kind kind_;
    SridCache& srids_;
    std::optional<int> srid_;
    std::size_t rows_ = 0;
    Vector<double> coordinates_;
    std::optional<geometry::ShapeStore> shapes_;
};

}  // namespace shoal::pg
