// GPU faults on demand. The linker puts these functions between the library and CUDA in a build that only
// the tests use. The fault is named by the setting shoal_test.fault.
#undef NDEBUG
#include <cuda_runtime.h>

#include <cassert>
#include <chrono>
#include <string_view>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {
const char* GetConfigOption(const char* name, bool missing_ok, bool restrict_privileged);
cudaError_t __real_cudaDriverGetVersion(int* version);
cudaError_t __real_cudaGetDeviceCount(int* count);
cudaError_t __real_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int id);
cudaError_t __real_cudaMalloc(void** memory, std::size_t bytes);
cudaError_t __real_cudaGetLastError();
}

namespace {

// Another thread may make this call, because it changes nothing and the backend is waiting on its latch.
bool is_injected(std::string_view fault) {
    const char* setting = GetConfigOption("shoal_test.fault", true, false);
    return setting != nullptr && setting == fault;
}

__global__ void require(bool condition) {
    assert(condition);
}

}  // namespace

extern "C" {

cudaError_t __wrap_cudaDriverGetVersion(int* version) {
    if (is_injected("slow start")) std::this_thread::sleep_for(std::chrono::seconds(1));
    if (!is_injected("no driver") && !is_injected("old driver")) return __real_cudaDriverGetVersion(version);
    *version = is_injected("old driver") ? 10'000 : 0;
    return cudaSuccess;
}

cudaError_t __wrap_cudaGetDeviceCount(int* count) {
    return is_injected("old driver") ? cudaErrorInsufficientDriver : __real_cudaGetDeviceCount(count);
}

cudaError_t __wrap_cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int id) {
    const cudaError_t status = __real_cudaDeviceGetAttribute(value, attribute, id);
    if (attribute == cudaDevAttrComputeCapabilityMajor && is_injected("old card")) *value = 3;
    return status;
}

cudaError_t __wrap_cudaMalloc(void** memory, std::size_t bytes) {
    return __real_cudaMalloc(memory, is_injected("full card") ? std::size_t{1} << 50 : bytes);
}

// The library calls this after each launch.
cudaError_t __wrap_cudaGetLastError() {
    constexpr unsigned too_many_threads = 4096;
    if (is_injected("failed launch")) require<<<1, too_many_threads>>>(true);
    if (is_injected("sticky error")) require<<<1, 1>>>(false);
    return __real_cudaGetLastError();
}
}
// NOLINTEND(bugprone-reserved-identifier)
