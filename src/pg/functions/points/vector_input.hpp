#pragma once

#include "engines/dbscan/dbscan.hpp"
#include "pg/functions/points/input_block.hpp"

namespace shoal::pg {

// Numbers or arrays of numbers as the engine's input.
class VectorInput {
public:
    // `type` is a number type, or an array of one.
    VectorInput(Oid type, dbscan::Metric metric) : type_(type), metric_(metric) {}

    void add(const Call& call, const InputBlock& input);

    // Gives two inputs that are to be compared the same form. Throws if their lengths differ.
    static void unify(const Call& call, VectorInput& a, VectorInput& b);

    dbscan::Points points() const;
    std::variant<dbscan::Points, dbscan::Shapes> rows() const { return points(); }
    Vector<dbscan::Label> cluster(Call& call, const dbscan::Density& density) const;

private:
    void add_numbers(const Call& call, const InputBlock& input);
    void add_arrays(const Call& call, const InputBlock& input);
    void learn_length(Datum array);
    void store(std::size_t row, Datum value);

    Oid type_;
    dbscan::Metric metric_;
    std::size_t dimensions_ = 0;
    bool fits_floats_ = false;  // If floats hold the elements exactly, they are kept instead of doubles.
    Vector<double> doubles_;
    Vector<float> floats_;
};

}  // namespace shoal::pg
