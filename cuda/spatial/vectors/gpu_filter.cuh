// The GPU's filter, which is a matrix product in float16 on the tensor cores. Its members are described in
// src/spatial/vectors/cpu_filter.hpp.
#pragma once

#include <cuda_fp16.h>

#include "core/gpu.cuh"
#include "spatial/vectors/pair_block.hpp"
#include "spatial/vectors/sketch.hpp"

namespace shoal::spatial {

template <>
class Filter<Gpu> {
public:
    Filter(Gpu& gpu, const Sketch& sketch);

    SHOAL_HD static float round(double x) { return __half2float(__float2half_rn(static_cast<float>(x))); }

    struct Rounding {
        SHOAL_HD Rounding(const Sketch& /*sketch*/, Index /*row*/) {}
        SHOAL_HD double operator()(double x) const { return Filter::round(x); }
    };

    // A word keeps the order in which four lanes hold their scores: two columns in every eight each.
    SHOAL_HD static Index column_of(Index bit) { return bit % 16 / 2 * 8 + bit / 16 * 2 + bit % 2; }

    // The words of such a block fit the L2 cache, and its kernel ends within milliseconds.
    Index side() const;
    // This is enough to fill the card with a thread for each row.
    static Index max_rows() { return Index{1} << 18; }

    // This only queues the work.
    void score(Gpu& gpu, const Filter& queries, const PairBlock& block) const;

private:
    Norm norm_;
    Index stages_;
    GpuArray<uint4> fragments_;
};

}  // namespace shoal::spatial
