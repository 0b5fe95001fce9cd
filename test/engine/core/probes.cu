#include "core/gpu.cuh"
#include "engine/core/probes.hpp"
#include "spatial/lanes.cuh"

namespace shoal::test {

SHOAL_GPU_PROBES(template);

}  // namespace shoal::test
