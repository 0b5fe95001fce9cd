// shoal_devices() and shoal_last_run().
#include <algorithm>
#include <chrono>

#include "core/gpu_access.hpp"
#include "core/machine.hpp"
#include "pg/output/result.hpp"
#include "pg/server/call.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/engine_thread.hpp"
#include "pg/server/settings.hpp"

namespace shoal::pg {
namespace {

std::string function_names(const Statement& statement) {
    std::vector<std::string_view> names;
    std::string list;
    for (const Statement::Function& function : statement.functions) {
        if (std::ranges::find(names, function.name) != names.end()) continue;
        list += concat(names.empty() ? "" : ", ", function.name);
        names.emplace_back(function.name);
    }
    return list;
}

}  // namespace

SHOAL_FUNCTION(shoal_devices) {
    const DeviceOptions options = device_options();
    std::vector<GpuDescription> gpus;
    std::string why_none = "shoal.device is cpu";
    if (options.choice != DeviceChoice::cpu) {
        try {
            run_on_engine_thread("shoal_devices", [&](Job& job) { gpus = describe_gpus(job); });
        } catch (const GpuError& error) {
            why_none = error.message;
        }
    }

    const GpuDescription cpu{.name = concat(usable_cores(), " cores"),
                             .memory_bytes = usable_memory(),
                             .usable = true,
                             .detail = concat(options.threads, " threads a call")};
    // Without a GPU, one row says why.
    const bool has_gpu = !gpus.empty();
    if (!has_gpu) gpus.push_back({.name = "", .detail = why_none});
    const auto device = [&](std::size_t row) -> const GpuDescription& {
        return row == 0 ? cpu : gpus[row - 1];
    };
    const auto exists = [&](std::size_t row) { return row == 0 || has_gpu; };
    return return_rows(fcinfo,
                       {1 + gpus.size(),
                        {[&](std::size_t row) { return std::string_view(row == 0 ? "cpu" : "gpu"); },
                         [&](std::size_t row) { return only_if(exists(row), device(row).name); },
                         [&](std::size_t row) { return only_if(exists(row), device(row).memory_bytes); },
                         [&](std::size_t row) { return device(row).usable; },
                         [&](std::size_t row) { return device(row).detail; }}});
}

SHOAL_FUNCTION(shoal_last_run) {
    const Statement& statement = latest_statement();
    if (statement.functions.empty()) PG_RETURN_NULL();
    const Usage& usage = statement.usage;
    return result_record(
        fcinfo, {text_value(function_names(statement)), text_value(usage.placement.on_gpu ? "gpu" : "cpu"),
                 text_value(usage.placement.reason), bigint_value(usage.rows),
                 float8_value(Usage::milliseconds(usage.read_time)),
                 float8_value(Usage::milliseconds(usage.compute_time)), bigint_value(host_budget().peak()),
                 bigint_value(gpu_budget().peak())});
}

}  // namespace shoal::pg
