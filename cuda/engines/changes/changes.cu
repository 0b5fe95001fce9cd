#include "core/gpu.cuh"
#include "engines/changes/alignment/alignment.hpp"
#include "spatial/lanes.cuh"

namespace shoal::changes {

ChangesResult solve(Gpu& gpu, const ChangesRequest& request) {
    const auto align_layers = [&](const Vector<Feature>& a, const Vector<Feature>& b) {
        // Unlike the outlines, the centroids cannot be sent in slices.
        const bool fits = alignment_bytes(a.size(), b.size()) <= gpu.available_bytes();
        return fits ? align_on(gpu, a, b, request.max_shift) : align(gpu.host(), a, b, request.max_shift);
    };
    return find_changes(gpu.host(), request, *make_overlay(gpu, request), align_layers);
}

}  // namespace shoal::changes
