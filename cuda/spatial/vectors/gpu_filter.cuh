// The GPU's filter. Products take float16 on the tensor cores, and differences take floats. Its members are
// described in src/spatial/vectors/cpu_filter.hpp.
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

    struct Rounding {
        SHOAL_HD Rounding(const Sketch& sketch, Index /*row*/)
            : is_half(sketch.scoring == Scoring::products) {}

        SHOAL_HD double operator()(double x) const {
            return is_half ? __half2float(__float2half_rn(static_cast<float>(x))) : static_cast<float>(x);
        }

        bool is_half;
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
    Scoring scoring_;
    Index dimensions_;
    // Only one of these is used.
    GpuArray<uint4> fragments_;
    GpuArray<float> elements_;
};

}  // namespace shoal::spatial
