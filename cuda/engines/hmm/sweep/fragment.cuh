// A warp's share of a matrix product in float8. It runs on the tensor cores, where those support float8.
#pragma once

#include "engines/hmm/sweep/teams.cuh"

namespace shoal::hmm {

// Accumulates a 16 x 8 result. The layout is that of PTX's mma.m16n8k4, in which lanes form groups of four.
struct Fragment {
    static constexpr unsigned rows = 16;
    static constexpr unsigned columns = 8;
    static constexpr unsigned depth = 4;

    __device__ static unsigned group() { return threadIdx.x % warp_size / depth; }
    __device__ static unsigned member() { return threadIdx.x % depth; }

    // This lane holds the rows group() and group() + 8, at the column 2 * member() and the next.
    double2 upper{0, 0};
    double2 lower{0, 0};

    // The whole warp must call this. Each lane passes the operands at the depth member(): the left matrix's
    // in its two rows, and the right matrix's in the column group().
    __device__ void add(double left_upper, double left_lower, double right) {
#if __CUDA_ARCH__ >= 900
        asm volatile(
            "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, "
            "%3};"
            : "+d"(upper.x), "+d"(upper.y), "+d"(lower.x), "+d"(lower.y)
            : "d"(left_upper), "d"(left_lower), "d"(right));
#else
        add_half(upper, left_upper, right);
        add_half(lower, left_lower, right);
#endif
    }

    // Calls store(row, column, pair) for this lane's sums.
    template <class Store>
    __device__ void for_pairs(unsigned first_row, unsigned first_column, Store store) const {
        store(first_row + group(), first_column + 2 * member(), upper);
        store(first_row + group() + rows / 2, first_column + 2 * member(), lower);
    }

    __device__ static void add_half(double2& sums, double left, double right) {
#if __CUDA_ARCH__ >= 800
        asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                     : "+d"(sums.x), "+d"(sums.y)
                     : "d"(left), "d"(right));
#else
        using Warp = Lanes<warp_size>;
#pragma unroll
        for (unsigned d = 0; d < depth; ++d) {
            const double factor = Warp::from_lane(left, group() * depth + d);
            sums.x = fma(factor, Warp::from_lane(right, 2 * member() * depth + d), sums.x);
            sums.y = fma(factor, Warp::from_lane(right, (2 * member() + 1) * depth + d), sums.y);
        }
#endif
    }
};

// Stores results two at a time into a row-major matrix, and ignores those beyond its edges.
struct PairWriter {
    // This must lie a multiple of the matrix's size into its array, so that pairs are aligned.
    double* values;
    unsigned rows;
    unsigned columns;

    __device__ void operator()(unsigned row, unsigned even_column, double2 pair) const {
        if (row >= rows || even_column >= columns) return;
        double* to = values + std::size_t{row} * columns + even_column;
        if (columns % 2 == 0) {
            *reinterpret_cast<double2*>(to) = pair;
        } else {
            to[0] = pair.x;
            if (even_column + 1 < columns) to[1] = pair.y;
        }
    }
};

}  // namespace shoal::hmm
