// The GPU's side of src/spatial/lanes.hpp: a group of lanes is a warp.
#pragma once

#include "core/gpu.cuh"
#include "spatial/lanes.hpp"

namespace shoal::spatial::lanes {

static_assert(count == warp_size);

// Blocks are small, because a block holds its registers until the slowest of its searches ends.
inline constexpr unsigned warps_in_block = 4;

template <class Body>
__global__ void __launch_bounds__(warps_in_block* count)
    run_warps(std::size_t n, StopToken stop, const __grid_constant__ Body body) {
    const Index group = blockIdx.x * warps_in_block + threadIdx.x / count;
    if (group < n && !must_stop(stop)) body(group);
}

template <class Body>
void for_each_group(Gpu& gpu, std::size_t n, Body body, std::size_t /*grain*/) {
    const auto blocks = static_cast<unsigned>(divide_up(n, warps_in_block));
    gpu.launch(run_warps<Body>, {blocks, warps_in_block * count}, n, gpu.stop_token(), body);
    gpu.wait();
}

}  // namespace shoal::spatial::lanes
