// This file takes the place of cuda/ in a build without nvcc.
#include "core/gpu_access.hpp"

namespace shoal {
namespace {

[[noreturn]] void refuse() {
    throw GpuError(sqlstate::system_error, "pg_shoal was built without CUDA",
                   "Build it with nvcc on PATH, or set shoal.device to auto or cpu.");
}

}  // namespace

const std::vector<GpuDescription>& describe_gpus(Job& /*job*/) {
    refuse();
}

bool holds_gpu_context(int /*id*/) {
    return false;
}

void start_opening_gpu(const GpuOptions& /*options*/) {}

int float8_slowdown(Job& /*job*/, const GpuOptions& /*options*/) {
    refuse();
}

void with_gpu(Job& /*job*/, const GpuOptions& /*options*/, int /*threads*/,
              FunctionRef<void(Gpu&)> /*work*/) {
    refuse();
}

void close_gpu() {}

}  // namespace shoal
