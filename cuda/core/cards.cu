#include "core/cards.cuh"

#include <algorithm>
#include <array>

#include "core/check.cuh"

namespace shoal {
namespace {

int gpu_count() {
    int driver = 0;
    check(cudaDriverGetVersion(&driver), "find a GPU");
    if (driver == 0) {
        throw GpuError(sqlstate::system_error, "no NVIDIA driver is installed",
                       "With shoal.device set to auto or cpu, the job runs on the CPU.");
    }
    int count = 0;
    check(cudaGetDeviceCount(&count), "find a GPU");
    return count;
}

int attribute_of(int id, cudaDeviceAttr attribute) {
    int value = 0;
    check(cudaDeviceGetAttribute(&value, attribute, id), "describe the GPU");
    return value;
}

// Machine code serves later cards of the same major version. The Makefile also builds the newest architecture
// as PTX, which serves all later cards.
bool has_code_for(int major, int minor) {
    constexpr std::array built{__CUDA_ARCH_LIST__};
    const int capability = 100 * major + 10 * minor;
    return capability >= std::ranges::max(built) || std::ranges::any_of(built, [&](int architecture) {
               return architecture / 100 == major && architecture <= capability;
           });
}

GpuDescription describe_gpu(int id) {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, id), "describe the GPU");
    const int major = attribute_of(id, cudaDevAttrComputeCapabilityMajor);
    const int minor = attribute_of(id, cudaDevAttrComputeCapabilityMinor);
    const bool usable = has_code_for(major, minor);
    return {.name = properties.name,
            .memory_bytes = properties.totalGlobalMem,
            .usable = usable,
            .detail = concat("shoal.gpu_id ", id, ", compute capability ", major, ".", minor,
                             usable ? "" : ", which this build has no code for"),
            .float8_slowdown = attribute_of(id, cudaDevAttrSingleToDoublePrecisionPerfRatio)};
}

}  // namespace

std::vector<GpuDescription> find_gpus() {
    std::vector<GpuDescription> found;
    for (int id = 0, count = gpu_count(); id < count; ++id) found.push_back(describe_gpu(id));
    return found;
}

}  // namespace shoal
