#include "core/gpu.cuh"
#include "engines/lines/match.hpp"
#include "spatial/lanes.cuh"

namespace shoal::lines {

Vector<LineStretch> solve(Gpu& gpu, const LineMatchRequest& request) {
    // A thread follows one line, so a batch needs some hundred thousand lines to fill the GPU.
    return match_on(gpu, request, std::size_t{1} << 23);
}

}  // namespace shoal::lines
