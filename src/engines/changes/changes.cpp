#include "engines/changes/changes.hpp"

#include "engines/changes/alignment/alignment.hpp"

namespace shoal::changes {

// The constants are seconds on one CPU thread and on an H100.
// The overlaps are measured up to twice. Grouping runs on the host in either case, so it is left out.
Cost estimate(const ChangesRequest& request) {
    const Cost match = cocluster::estimate(request);
    const double aligned = request.max_shift > 0 ? static_cast<double>(request.b.rows()) : 0;
    return {.cpu_seconds = 2 * match.cpu_seconds + 7e-6 * aligned,
            .gpu_seconds = 2 * match.gpu_seconds + 45e-9 * aligned,
            .gpu_float8_seconds = 2 * match.gpu_float8_seconds + 5e-9 * aligned};
}

Alignment align(Cpu& cpu, const Vector<Feature>& a, const Vector<Feature>& b, double max_shift) {
    return align_on(cpu, a, b, max_shift);
}

ChangesResult solve(Cpu& cpu, const ChangesRequest& request) {
    return find_changes(cpu, request, *make_overlay(cpu, request),
                        [&](const auto& a, const auto& b) { return align(cpu, a, b, request.max_shift); });
}

}  // namespace shoal::changes
