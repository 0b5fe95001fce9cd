// Chooses and builds the index for Points: a PointTree in few dimensions, and a VectorIndex in many.
//
// Either is built once and can be asked any number of times. The functions that ask are overloaded for both:
// index_queries(), neighbour_search() and measure_k_distances().
#pragma once

#include "spatial/points/point_tree.hpp"
#include "spatial/vectors/index_builder.hpp"

namespace shoal::spatial {

// Points in the device's memory. On the CPU they are not copied, so the source must outlive this.
template <class Device>
class LoadedPoints {
public:
    LoadedPoints(Device& device, const Points& points)
        : points_(points), earth_centred_(earth_centred(device.host(), points)) {
        device.job().enter("loading rows");
        doubles_ = device.upload(points.spheroid ? std::span<const double>(earth_centred_) : points.doubles);
        floats_ = device.upload(points.floats);
    }

    const Points& points() const { return points_; }
    Coordinates coordinates() const { return Coordinates::of(points_, doubles_.data(), floats_.data()); }

private:
    Points points_;
    Vector<double> earth_centred_;
    UploadedTo<Device, double> doubles_;
    UploadedTo<Device, float> floats_;
};

// Returns use(index) for an index of the coordinates, which are those of the points or of some of them. Only
// a tree holds the attributes.
template <class Device, class Use>
auto with_index(Device& device, const Points& points, Coordinates coordinates, ExpectedSearches searches,
                PointAttributes attributes, Use use) {
    if (points.dimensions > max_tree_dimensions) {
        auto index = build_vector_index(device, coordinates, points.metric, scaling_of(points), searches);
        return use(index);
    }
    return with_metric_space(points, [&]<class S>(S) {
        auto tree = build_point_tree<S>(device, coordinates, attributes);
        return use(tree);
    });
}

}  // namespace shoal::spatial
