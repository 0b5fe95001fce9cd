#include "core/context.cuh"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/gpu.cuh"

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

// The driver is not linked, so that the library loads without one. A symbol's signature never changes,
// whereas the names in cuda.h stand for other symbols from one toolkit to the next.
template <class... Arguments>
class DriverFunction {
public:
    explicit DriverFunction(const char* symbol) {
        void* library = dlopen("libcuda.so.1", RTLD_NOW);
        address_ =
            reinterpret_cast<decltype(address_)>(library != nullptr ? dlsym(library, symbol) : nullptr);
        if (address_ == nullptr)
            throw GpuError(sqlstate::system_error, concat("the NVIDIA driver lacks ", symbol));
    }

    // The runtime gives each of the driver's errors the same number.
    cudaError_t operator()(Arguments... arguments) const {
        return static_cast<cudaError_t>(address_(arguments...));
    }

private:
    CUresult (*address_)(Arguments...);
};

struct Driver {
    DriverFunction<unsigned> initialise{"cuInit"};
    DriverFunction<CUdevice*, int> get_device{"cuDeviceGet"};
    DriverFunction<CUcontext*, unsigned, CUdevice> create{"cuCtxCreate_v2"};
    DriverFunction<CUcontext> destroy{"cuCtxDestroy_v2"};
    DriverFunction<CUcontext> push{"cuCtxPushCurrent_v2"};
    DriverFunction<CUcontext*> pop{"cuCtxPopCurrent_v2"};
};

const Driver& driver() {
    static const Driver functions;
    return functions;
}

// Takes the current context off this thread's stack when it goes out of scope.
struct PopOnExit {
    // NOLINTNEXTLINE(bugprone-exception-escape): driver() can throw only before there is a context.
    ~PopOnExit() {
        CUcontext popped = nullptr;
        driver().pop(&popped);
    }
};

}  // namespace

std::vector<GpuDescription> find_gpus() {
    std::vector<GpuDescription> found;
    for (int id = 0, count = gpu_count(); id < count; ++id) found.push_back(describe_gpu(id));
    return found;
}

// NOLINTNEXTLINE(bugprone-exception-escape): driver() can throw only before there is a context.
void Context::Destroy::operator()(CUcontext context) const noexcept {
    driver().destroy(context);
}

Context::Context(int id) {
    constexpr const char* action = "open the GPU";
    check(driver().initialise(0), action);
    CUdevice device = 0;
    check(driver().get_device(&device, id), action);
    CUcontext created = nullptr;
    check(driver().create(&created, CU_CTX_SCHED_AUTO, device), action);
    handle_.reset(created);
    const PopOnExit pushed_by_create;
    check(cudaGetDeviceProperties(&properties_, id), action);
    check(cudaStreamCreateWithFlags(&side_stream_, cudaStreamNonBlocking), action);
    check(cudaMalloc(&stop_flag_, sizeof *stop_flag_), action);
    for (Stage& stage : stages_) {
        check(cudaMallocHost(&stage.buffer, stage_bytes), action);
        check(cudaEventCreateWithFlags(&stage.copied, cudaEventDisableTiming), action);
    }
}

void Context::use(FunctionRef<void()> job) {
    check(driver().push(handle_.get()), "use the GPU");
    const PopOnExit pushed;
    try {
        if (stop_flag_is_set_) check(cudaMemset(stop_flag_, 0, sizeof *stop_flag_), "use the GPU");
        stop_flag_is_set_ = false;
        job();
    } catch (...) {
        // Only a sticky error outlasts a synchronisation.
        sticky_error_ = cudaDeviceSynchronize();
        throw;
    }
}

void Context::raise_stop_flag() {
    // The flag is set by a copy, because a memset is a kernel and would wait for a free multiprocessor.
    static constexpr int set = 1;
    stop_flag_is_set_ = true;
    check(cudaMemcpyAsync(stop_flag_, &set, sizeof set, cudaMemcpyHostToDevice, side_stream_),
          "stop the GPU");
    check(cudaStreamSynchronize(side_stream_), "stop the GPU");
}

}  // namespace shoal
