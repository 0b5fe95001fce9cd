#pragma once

#include <optional>

#include "pg/functions/points/geometry_input.hpp"
#include "pg/functions/points/vector_cast.hpp"
#include "pg/functions/points/vector_input.hpp"
#include "pg/plan/window_function.hpp"

namespace shoal::pg {

// A window function whose first argument is a geometry, a geography or a vector, as its signature says.
class PointWindow : public WindowFunction {
public:
    explicit PointWindow(const WindowSite& site);

    Cost forecast(double rows, double bytes_per_value) const override;

protected:
    bool takes_vectors() const { return vectors_.has_value(); }

    VectorInput vector_input(spatial::Metric metric) const { return {vectors_->type(), metric}; }
    GeometryInput geometry_input(GeometryInput::Kind kind_of_geometry) {
        return {is_geography_ ? GeometryInput::Kind::geography_points : kind_of_geometry, srids_};
    }

    // Returns the block's first argument as the input takes it. `cast` keeps any new values.
    Values points_of(const Block& block, std::optional<Column>& cast) const {
        return vectors_ ? vectors_->apply(block[0], block.size, cast) : block[0];
    }

    // Reads a partition in which geometries must be points, and calls use(points). `metric` is the position
    // of the argument that only vectors have. `eps` is checked for being in degrees by mistake.
    void with_points(Call& call, Rows& rows, int metric, RowSelection& selection, PartitionSettings& settings,
                     double eps, FunctionRef<void(const spatial::Points&)> use);

private:
    std::optional<VectorCast> vectors_;
    bool is_geography_;
    SridCache srids_;
};

}  // namespace shoal::pg
