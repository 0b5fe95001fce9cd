#pragma once

#include <chrono>
#include <span>
#include <unordered_set>
#include <vector>

#include "pg/input/scanning/worker_reader.hpp"
#include "pg/input/sorting/row_order.hpp"

namespace shoal::pg {

// What the input of a window will probably be.
struct Outlook {
    double rows;
    double partition_rows;                // Partitions are at least this large on average.
    std::vector<double> bytes_per_value;  // Each column has a mean here.
};

using Forecast = FunctionRef<Cost(const Outlook&)>;

// Announces the job whenever the number of rows has doubled, so that the GPU can open while the rest are
// read.
class Forecaster {
public:
    Forecaster(const Call& call, TupleDesc columns, std::span<const SortKey> partition_keys,
               Forecast forecast);

    void update(const ReadProgress& progress);

private:
    using Clock = std::chrono::steady_clock;

    void add_sample(FunctionRef<NullableDatum(std::size_t)> row);

    const Call& call_;
    TupleDesc columns_;
    std::span<const SortKey> partition_keys_;
    Forecast forecast_;
    Clock::time_point start_ = Clock::now();
    std::size_t next_rows_ = 1024;

    std::size_t samples_ = 0;
    std::vector<double> sampled_bytes_;
    std::unordered_set<std::uint32_t> sampled_partitions_;  // These are hashes of the keys.
};

}  // namespace shoal::pg
