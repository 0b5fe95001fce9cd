// shoal_devices() and shoal_last_run().
#include <algorithm>
#include <chrono>

#include "core/gpu_access.hpp"
#include "core/machine.hpp"
#include "pg/server/datum.hpp"
#include "pg/server/engine_thread.hpp"
#include "pg/server/result_rows.hpp"
#include "pg/server/settings.hpp"
#include "pg/server/statement.hpp"

namespace shoal::pg {
namespace {

NullableDatum text_column(std::string_view text) {
    return not_null(text_datum(text));
}

NullableDatum bigint_column(std::size_t number) {
    return not_null(Int64GetDatum(static_cast<int64>(number)));
}

NullableDatum milliseconds_column(Statement::Duration time) {
    return not_null(Float8GetDatum(std::chrono::duration<double, std::milli>(time).count()));
}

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
    return_rows(fcinfo, 1 + std::max<std::size_t>(gpus.size(), 1), [&](std::size_t row, RowBuilder& builder) {
        const Datum kind = builder.text(row == 0 ? "cpu" : "gpu");
        if (row > gpus.size()) {
            builder.add({kind, null_datum, null_datum, BoolGetDatum(false), builder.text(why_none)});
        } else {
            const GpuDescription& device = row == 0 ? cpu : gpus[row - 1];
            builder.add({kind, builder.text(device.name), bigint_column(device.memory_bytes),
                         BoolGetDatum(device.usable), builder.text(device.detail)});
        }
    });
    return 0;
}

SHOAL_FUNCTION(shoal_last_run) {
    const Statement& statement = latest_statement();
    if (statement.functions.empty()) PG_RETURN_NULL();
    return result_record(
        fcinfo,
        {text_column(function_names(statement)), text_column(statement.placement.on_gpu ? "gpu" : "cpu"),
         text_column(statement.placement.reason), bigint_column(statement.rows),
         milliseconds_column(statement.read_time), milliseconds_column(statement.compute_time),
         bigint_column(host_budget().peak()), bigint_column(gpu_budget().peak())});
}

}  // namespace shoal::pg
