// The GPU's teams, which have the members of OneThread (src/engines/hmm/sweep/sweep.hpp). Every thread of a
// team gets the same bits from a reduction, because each combining operation is commutative.
#pragma once

#include "core/gpu.cuh"
#include "engines/hmm/sweep/backtrack.hpp"

namespace shoal::hmm {

// A team of Size neighbouring lanes of a warp, each of which holds one state.
template <unsigned Size>
struct Lanes {
    static constexpr unsigned size = Size;

    __device__ static unsigned rank() { return threadIdx.x % Size; }
    // Returns the team's position among all teams of the grid.
    __device__ static std::size_t index() {
        return (std::size_t{blockIdx.x} * blockDim.x + threadIdx.x) / Size;
    }
    __device__ static unsigned mask() {
        return (~0U >> (warp_size - Size)) << (threadIdx.x % warp_size - rank());
    }

    template <class Body>
    __device__ static void for_states(unsigned states, Body body) {
        if (rank() < states) body(0, rank());
    }

    __device__ static bool any(bool condition) { return __any_sync(mask(), condition) != 0; }
    __device__ static double from_lane(double value, unsigned lane) {
        return __shfl_sync(mask(), value, lane, Size);
    }

    template <class T>
    __device__ static T exchange(T value, unsigned distance) {
        return __shfl_xor_sync(mask(), value, distance, Size);
    }
    __device__ static ScoredState exchange(ScoredState value, unsigned distance) {
        return {exchange(value.score, distance), exchange(value.state, distance)};
    }

    template <class T, class Combine>
    __device__ static T reduce(T value, Combine combine) {
#pragma unroll
        for (unsigned distance = Size / 2; distance > 0; distance /= 2) {
            value = combine(value, exchange(value, distance));
        }
        return value;
    }
};

// A team of all threads of a block, each of which holds up to `slots` states.
struct WholeBlock {
    static constexpr unsigned slots = 4;
    static constexpr unsigned most_threads = 1024;

    static unsigned threads_for(unsigned states) {
        return static_cast<unsigned>(divide_up(states, slots * warp_size)) * warp_size;
    }

    __device__ static unsigned rank() { return threadIdx.x; }

    template <class Body>
    __device__ static void for_states(unsigned states, Body body) {
#pragma unroll
        for (unsigned slot = 0; slot < slots; ++slot) {
            const unsigned state = slot * blockDim.x + threadIdx.x;
            if (state < states) body(slot, state);
        }
    }

    // This is also a barrier for the block.
    template <class T, class Combine>
    __device__ static T reduce(T value, Combine combine) {
        __shared__ T of_warp[most_threads / warp_size];
        value = Lanes<warp_size>::reduce(value, combine);
        if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = value;
        __syncthreads();
        value = of_warp[0];
        for (unsigned warp = 1; warp < blockDim.x / warp_size; ++warp) value = combine(value, of_warp[warp]);
        __syncthreads();
        return value;
    }
};

}  // namespace shoal::hmm
