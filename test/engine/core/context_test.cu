#include <gtest/gtest.h>

#include "core/gpu.cuh"
#include "core/gpu_access.hpp"
#include "engine/devices.hpp"

namespace shoal::test {
namespace {

// Stands for another library in the process, such as one that PL/Python has loaded.
int* store_in_current_context(int value) {
    int* memory = nullptr;
    EXPECT_EQ(cudaMalloc(&memory, sizeof value), cudaSuccess);
    EXPECT_EQ(cudaMemcpy(memory, &value, sizeof value, cudaMemcpyHostToDevice), cudaSuccess);
    return memory;
}

int load(const int* memory) {
    int value = 0;
    EXPECT_EQ(cudaMemcpy(&value, memory, sizeof value, cudaMemcpyDeviceToHost), cudaSuccess);
    return value;
}

TEST(Context, LeavesThePrimaryContextCurrentAndItsMemoryIntact) {
    SKIP_WITHOUT_GPU();
    close_gpu();
    ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
    const int* before_job = store_in_current_context(7);

    // The second round also shows that kernels run in a context that follows a destroyed one.
    for (int round = 0; round < 2; ++round) {
        Job job;
        with_gpu(job, {}, 1, [](Gpu& gpu) {
            GpuArray<Index> counts = gpu.upload(Vector<Index>{3, 4});
            EXPECT_EQ(gpu.exclusive_scan(counts), 7U);
        });
        EXPECT_THROW(with_gpu(job, {}, 1, [](Gpu& /*gpu*/) { throw Stopped(); }), Stopped);
        const int* after_jobs = store_in_current_context(8);
        close_gpu();
        EXPECT_EQ(load(before_job), 7);
        EXPECT_EQ(load(after_jobs), 8);
    }
    EXPECT_EQ(cudaDeviceReset(), cudaSuccess);
}

}  // namespace
}  // namespace shoal::test
