// Rough times of the work around the engines, on one thread. They decide when threads pay and when the GPU is
// opened, and never affect a result. Each engine has its own in its cost.cpp.
#pragma once

namespace shoal::pg::seconds_per {

inline constexpr double parsed_byte = 0.5e-9;
inline constexpr double array_element = 1e-9;
inline constexpr double decompressed_byte = 2e-9;

inline constexpr double integer = 2e-9;    // It is read and stored.
inline constexpr double moved_row = 5e-9;  // It is checked, packed or put in another place.
inline constexpr double point = 10e-9;     // It is read, as a geometry or as a short array.
inline constexpr double copied_value = 20e-9;
inline constexpr double sorted_row = 30e-9;
inline constexpr double line = 60e-9;    // Its vertices are visited.
inline constexpr double shape = 100e-9;  // It is parsed, or its box is placed in an index.
inline constexpr double sorted_text = 150e-9;

inline constexpr double window_row = 100e-9;  // WindowAgg fetches it.
inline constexpr double heap_page = 1.5e-6;   // The seven workers of a default server share the pages.
inline constexpr double start_of_workers = 30e-3;

// The planner compares joins by these.
inline constexpr double operator_call = 10e-9;  // A sequential scan takes this for each cpu_operator_cost.
inline constexpr double join_start = 100e-6;
inline constexpr double copied_row = 60e-9;
inline constexpr double index_search = 12e-6;
inline constexpr double postgis_predicate = 2e-6;  // This includes fetching the row.

// A thread takes about this much work at a time.
inline constexpr double range = 50e-6;

}  // namespace shoal::pg::seconds_per
