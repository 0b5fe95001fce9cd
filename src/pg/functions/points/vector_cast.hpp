// How the values of any type become numbers or arrays of numbers.
#pragma once

#include "pg/input/column.hpp"

namespace shoal::pg {

// Returns the expression itself if its values are numbers or arrays of them, and otherwise its cast to
// real[]. Throws if there is no such cast.
Expr* as_vector(Expr* value);

// Applies as_vector() to values that have already been computed, such as pgvector's.
class VectorCast {
public:
    // The type is no domain. What the cast needs lives in the current memory context.
    explicit VectorCast(Oid type);

    // Returns the type that apply() gives.
    Oid type() const { return type_; }
    // If a cast is needed, its results are kept in `results`.
    Values apply(Values values, std::size_t rows, std::optional<Column>& results) const;

private:
    Oid type_;
    ExprState* cast_ = nullptr;
    ExprContext* context_ = nullptr;
};

}  // namespace shoal::pg
