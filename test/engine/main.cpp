#include <gtest/gtest.h>

#include "core/gpu_access.hpp"
#include "core/portable.hpp"

static_assert(shoal::work_is_counted, "Otherwise the bounds on work would assert nothing.");

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const int status = RUN_ALL_TESTS();
    shoal::close_gpu();
    return status;
}
