// Tests speed by counting the steps that searches take.
#pragma once

#include <functional>

#include "core/portable.hpp"
#include "engine/devices.hpp"

namespace shoal::test {

// Returns run(), and expects its searches to take no more than so many steps. Steps are counted only on the
// CPU.
template <class Run>
auto expect_work(double most_steps, Run run) {
    const std::uint64_t before = counted_work;
    auto result = run();
    if (!gpu_is_under_test()) {
        EXPECT_LE(static_cast<double>(counted_work - before), most_steps);
    }
    return result;
}

// Expects run(10 * n) to take at most 15 times the steps of run(n).
inline void expect_linear_growth(std::size_t n, const std::function<void(std::size_t)>& run) {
    const std::uint64_t before = counted_work;
    run(n);
    expect_work(15 * static_cast<double>(counted_work - before), [&] {
        run(10 * n);
        return true;
    });
}

}  // namespace shoal::test
