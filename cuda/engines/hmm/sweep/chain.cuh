// Launches short kernels that follow each other closely. From Hopper on, programmatic dependent launch starts
// each while the one before still runs, which hides most of the gap between them.
#pragma once

#include "core/gpu.cuh"

namespace shoal::hmm {

// Every thread of a chained kernel calls this before it touches memory. It does nothing in a plain launch.
__device__ inline void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

template <class... Parameters>
class Chained {
public:
    explicit Chained(void (*kernel)(Parameters...)) : kernel_(kernel) {
        cudaFuncAttributes compiled{};
        check(cudaFuncGetAttributes(&compiled, kernel), "inspect a GPU kernel");
        overlap_.id = cudaLaunchAttributeProgrammaticStreamSerialization;
        overlap_.val.programmaticStreamSerializationAllowed = 1;
        // Code built for an older card does not wait, even on a newer one.
        may_overlap_ = compiled.ptxVersion >= 90;
    }

    void launch(const LaunchShape& shape, Parameters... arguments) {
        const cudaLaunchConfig_t config{shape.grid, shape.block, 0,
                                        nullptr,    &overlap_,   may_overlap_ ? 1U : 0U};
        check(cudaLaunchKernelEx(&config, kernel_, arguments...), "launch a GPU kernel");
    }

private:
    void (*kernel_)(Parameters...);
    cudaLaunchAttribute overlap_{};
    bool may_overlap_ = false;
};

}  // namespace shoal::hmm
