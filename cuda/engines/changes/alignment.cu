#include "core/gpu.cuh"
#include "engines/changes/alignment/offset_field.hpp"
#include "spatial/lanes.cuh"

namespace shoal::cocluster {

Alignment align(Gpu& gpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    return align_on(gpu, a, b, max_shift);
}

}  // namespace shoal::cocluster
