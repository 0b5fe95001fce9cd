#pragma once

#include "pg/functions/points/input_block.hpp"
#include "spatial/search_cost.hpp"

namespace shoal::pg {

// Numbers or arrays of numbers as the engine's input.
class VectorInput {
public:
    // `type` is a number type, or an array of one.
    VectorInput(Oid type, spatial::Metric metric) : type_(type), metric_(metric) {}

    void add(const Call& call, const InputBlock& input);

    // Gives two inputs that are to be compared the same form. Throws if their lengths differ.
    static void unify(const Call& call, VectorInput& a, VectorInput& b);

    spatial::Points points() const;
    spatial::PointsOrShapes rows() const { return points(); }

private:
    void add_numbers(const Call& call, const InputBlock& input);
    void add_arrays(const Call& call, const InputBlock& input);
    void learn_length(Datum array);
    void store(std::size_t row, Datum value);

    Oid type_;
    spatial::Metric metric_;
    std::size_t dimensions_ = 0;
    bool fits_floats_ = false;  // If floats hold the elements exactly, they are kept instead of doubles.
    Vector<double> doubles_;
    Vector<float> floats_;
};

}  // namespace shoal::pg
