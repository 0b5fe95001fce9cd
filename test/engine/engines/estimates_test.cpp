// The estimates that choose a device before the rows have been read.
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "engines/cocluster/cocluster.hpp"
#include "engines/join/join.hpp"
#include "engines/mapmatch/mapmatch.hpp"
#include "spatial/search_cost.hpp"

namespace shoal::test {
namespace {

const std::map<std::string, std::function<Cost(double)>>& estimates_by_rows() {
    static const std::map<std::string, std::function<Cost(double)>> estimates{
        {"polygons", [](double rows) { return estimate(cocluster::LayerTotals{rows, 9 * rows}); }},
        {"points", [](double rows) { return search_cost(spatial::PointsForecast{rows}); }},
        {"vectors", [](double rows) { return search_cost(spatial::PointsForecast{rows, 768}); }},
        {"fixes", [](double rows) { return estimate(mapmatch::MatchSize{rows, 20}); }},
        {"join", [](double rows) { return estimate(join::JoinSize{rows / 10, rows, rows, rows}); }},
    };
    return estimates;
}

TEST(Estimates, GrowWithTheRows) {
    for (const auto& [name, cost_of] : estimates_by_rows()) {
        Cost before = cost_of(0);
        for (std::size_t rows = 10; rows <= max_rows; rows *= 10) {
            const Cost cost = cost_of(static_cast<double>(rows));
            EXPECT_GT(cost.cpu_seconds, before.cpu_seconds) << name << rows;
            EXPECT_GE(cost.gpu_seconds, before.gpu_seconds) << name << rows;
            EXPECT_LE(cost.gpu_float8_seconds, cost.gpu_seconds) << name << rows;
            before = cost;
        }
        EXPECT_LT(before.cpu_seconds, infinity) << name;
    }
}

TEST(Estimates, GiveFewRowsOneThreadAndManyTheGpu) {
    close_gpu();
    const DeviceOptions options{.threads = 4, .gpu = {}};
    for (const auto& [name, cost_of] : estimates_by_rows()) {
        EXPECT_TRUE(is_too_small_for_threads(cost_of(20))) << name;
        EXPECT_FALSE(should_open_gpu_early(options, cost_of(1000), 1)) << name;
        EXPECT_FALSE(is_too_small_for_threads(cost_of(1e5))) << name;
        EXPECT_TRUE(should_open_gpu_early(options, cost_of(1e8), 0)) << name;
    }
}

}  // namespace
}  // namespace shoal::test
