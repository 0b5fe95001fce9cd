// How a plain function names the window function that gives its results for many rows at once.
#pragma once

#include "pg/plan/window_function.hpp"

namespace shoal::pg {

// The plain function is strict. The window function has the scope `rows`, and returns NULL for a NULL
// argument.
struct BatchedFunction {
    MakeWindowFunction make;
    int arguments;  // Other signatures with the same C symbol are not batched.
};

}  // namespace shoal::pg

// Lets ShoalBatch compute calls of `symbol` by the window function `window`, which this file must define.
#define SHOAL_BATCHED_FUNCTION(symbol, arguments, window)                         \
    extern "C" PGDLLEXPORT Datum symbol(PG_FUNCTION_ARGS);                        \
    static const Registered<BatchedFunction> registered_##symbol(#symbol, symbol, \
                                                                 {make_##window, arguments}, true)
