#pragma once

#include "core/algorithms.hpp"
#include "spatial/points/coordinates.hpp"

namespace shoal::spatial {

// This gives any Points Cartesian coordinates, which is what indexes need. Points on a spheroid become
// Earth-centred points in three dimensions, whose Euclidean distance is the chord. That is always done on the
// host, because a GPU's sine differs in its last bits.
class CartesianPoints {
public:
    CartesianPoints(Cpu& cpu, const Points& points);
    CartesianPoints(const CartesianPoints&) = delete;
    CartesianPoints& operator=(const CartesianPoints&) = delete;

    const Points& points() const { return points_; }

private:
    Vector<double> earth_centred_;
    Points points_;
};

// Returns true if a PointTree can hold these Cartesian points. All others need a VectorIndex.
bool suits_tree(Cpu& cpu, const Points& points);

// Points in the device's memory. On the CPU they are not copied, so the source must outlive this.
template <class Device>
class LoadedPoints {
public:
    LoadedPoints(Device& device, const Points& points)
        : doubles_(device.upload(points.doubles)),
          floats_(device.upload(points.floats)),
          coordinates_(Coordinates::of(points, doubles_.data(), floats_.data())) {
        assert(!points.spheroid);
    }

    Coordinates coordinates() const { return coordinates_; }

private:
    UploadedTo<Device, double> doubles_;
    UploadedTo<Device, float> floats_;
    Coordinates coordinates_;
};

}  // namespace shoal::spatial
