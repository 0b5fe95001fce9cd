// How a window function is described, once, for both of its drivers: the plan node and the server's
// WindowAgg.
#pragma once

#include <memory>

#include "pg/input/rows.hpp"
#include "pg/output/result.hpp"
#include "pg/plan/registry.hpp"

namespace shoal::pg {

struct WindowSite : CallSite {
    int frame_options;  // These are the window's FRAMEOPTION_ bits.
    // These are the arguments as they were written. In arguments(), the planner may have replaced one that is
    // also a sort key by a reference to that key.
    List* written_arguments;
    bool is_ordered = false;  // This is true if the window has an ORDER BY.
};

// A value for each of the first `rows` rows that were given.
struct WindowResult {
    std::size_t rows = 0;
    ResultColumn values;
};

// One object serves a call site throughout a query.
class WindowFunction {
public:
    // What one call of solve() may be given.
    enum class Scope : std::uint8_t {
        // It is given one partition. Small ones are attempted side by side on threads, without the server.
        partition,
        // It is given one or more partitions. If it throws for several, it is given them again one at a time.
        partitions,
        // As for `partitions`, but the rows are independent. It may return the values of the first few, and
        // is then given the rest.
        rows,
    };

    WindowFunction() = default;
    WindowFunction(const WindowFunction&) = delete;
    WindowFunction& operator=(const WindowFunction&) = delete;
    virtual ~WindowFunction() = default;

    virtual Scope scope() const { return Scope::partition; }
    // Returns true if, where their sizes suit that, it may also be given partitions as under
    // Scope::partitions.
    virtual bool can_join_partitions() const { return false; }

    // Estimates a partition that is still being read, from the mean size of its first argument. The GPU can
    // then be opened meanwhile.
    virtual Cost forecast(double /*rows*/, double /*bytes_per_value*/) const { return {}; }

    // The result may not refer to the rows' values.
    virtual WindowResult solve(Call& call, Rows& rows) = 0;
};

using MakeWindowFunction = std::unique_ptr<WindowFunction> (*)(const WindowSite&);

// Returns the value for WindowAgg's current row.
Datum call_from_window_agg(FunctionCallInfo fcinfo, MakeWindowFunction make);

// Makes what gives a plain function's results for many rows at once. The plain function is strict. What is
// made has the scope `rows`, and returns NULL for a NULL argument.
struct BatchedFunction {
    MakeWindowFunction make;
};

// The same for the groups of an aggregate, which is registered under its transition function. The one
// argument of what is made is the pointer that the final function hands over, or NULL.
struct BatchedAggregate {
    MakeWindowFunction make;
    // Returns a copy of a group that lasts as long as `context`. The original ends with the next group.
    Datum (*keep)(Datum group, MemoryContext context);
};

// Returns true if a final function must hand its group over to ShoalBatch, and not finish it.
inline bool is_finished_in_batch(FunctionCallInfo fcinfo) {
    const Aggref* aggregate = AggGetAggref(fcinfo);
    return aggregate != nullptr && aggregate->aggtype == INTERNALOID;
}

}  // namespace shoal::pg

// Defines the C symbol of a window function whose description is Type(site, ...).
#define SHOAL_WINDOW_FUNCTION(symbol, Type, ...)                                   \
    static std::unique_ptr<WindowFunction> make_##symbol(const WindowSite& site) { \
        return std::make_unique<Type>(site __VA_OPT__(, ) __VA_ARGS__);            \
    }                                                                              \
    SHOAL_FUNCTION(symbol) {                                                       \
        return call_from_window_agg(fcinfo, make_##symbol);                        \
    }                                                                              \
    static const Registered<MakeWindowFunction> registered_##symbol(#symbol, symbol, make_##symbol)

// Lets ShoalBatch compute calls of `symbol` by the window function that `make` makes.
#define SHOAL_BATCHED_FUNCTION(symbol, make)               \
    extern "C" PGDLLEXPORT Datum symbol(PG_FUNCTION_ARGS); \
    static const Registered<BatchedFunction> registered_##symbol(#symbol, symbol, {make}, true)

// Lets ShoalBatch finish the aggregates whose transition function is `symbol`.
#define SHOAL_BATCHED_AGGREGATE(symbol, make, keep)        \
    extern "C" PGDLLEXPORT Datum symbol(PG_FUNCTION_ARGS); \
    static const Registered<BatchedAggregate> registered_##symbol(#symbol, symbol, {make, keep})
