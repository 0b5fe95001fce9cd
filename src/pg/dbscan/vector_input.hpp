#pragma once

#include "dbscan/dbscan.hpp"
#include "pg/dbscan/table_values.hpp"
#include "pg/input/number_array.hpp"

namespace shoal::pg {

// How the values of a type become a number or an array of numbers.
class VectorType {
public:
    // For a type that is no domain. Throws unless it is one of those, or has a cast to real[]. What the cast
    // needs lives in `context`.
    VectorType(Oid type, MemoryContext context);

    // The type that convert() returns.
    Oid type() const { return type_; }
    NullableDatum convert(Datum value) const;

private:
    Oid type_;
    ExprState* cast_ = nullptr;
    ExprContext* cast_context_ = nullptr;
};

// Vectors as the engine's input.
class VectorInput {
public:
    // `type` is a number type, or an array of one.
    VectorInput(Oid type, dbscan::Metric metric, std::size_t most_rows)
        : type_(type), metric_(metric), most_rows_(most_rows) {}

    // Errors do not say which row it is.
    void add(Datum value);

    // Instead of add(), in threads, for real[] and float8[].
    void add_all(const Call& call, const TableValues& values);

    Vector<dbscan::Label> cluster(Call& call, const dbscan::Density& density) const;
    dbscan::Points points() const;

private:
    void begin(std::size_t length, Oid element_type);
    void resize(std::size_t rows);
    void store(std::size_t row, Datum value);

    Oid type_;
    dbscan::Metric metric_;
    std::size_t most_rows_;
    std::size_t dimensions_ = 0;
    std::size_t rows_ = 0;
    bool fits_floats_ = false;  // exactly, so that they are kept instead of doubles
    Vector<double> doubles_;
    Vector<float> floats_;
};

}  // namespace shoal::pg
