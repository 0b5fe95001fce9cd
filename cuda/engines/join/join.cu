#include "core/gpu.cuh"
#include "engines/join/rounds.hpp"

namespace shoal::join {

JoinResult solve(Gpu& gpu, const JoinRequest& request) {
    return join_on(gpu, request);
}

}  // namespace shoal::join
