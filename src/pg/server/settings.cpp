#include "pg/server/settings.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "core/machine.hpp"
#include "pg/server/guard.hpp"

extern "C" {
#include "pgstat.h"
#include "utils/guc.h"
#include "utils/guc_tables.h"
}

namespace shoal::pg {
namespace {

constexpr int max_default_threads = 16;
constexpr std::size_t kilobyte = 1024;

constexpr std::array<config_enum_entry, 4> device_names{{
    {"auto", static_cast<int>(DeviceChoice::automatic), false},
    {"cpu", static_cast<int>(DeviceChoice::cpu), false},
    {"gpu", static_cast<int>(DeviceChoice::gpu), false},
    {nullptr, 0, false},
}};

struct Settings {
    bool enable_scan;
    bool postgis_joins;
    int device;
    int gpu_id;
    int threads;
    int memory_limit_kb;
    int gpu_memory_limit_kb;
    int max_gpu_sessions;
    int gpu_idle_timeout_ms;
    int progress_interval_ms;
} settings;

struct IntegerSetting {
    const char* name;
    const char* description;
    int* value;
    int initial;
    int minimum;
    int maximum;
    GucContext context;
    int unit;
};

// Until the library is loaded, the server keeps a value for one of our settings in a placeholder.
const config_generic* find_placeholder(const char* name) {
#if PG_VERSION_NUM >= 160000
    return find_option(name, false, true, ERROR);
#else
    for (int i = 0; i < GetNumConfigOptions(); ++i) {
        if (pg_strcasecmp(get_guc_variables()[i]->name, name) == 0) return get_guc_variables()[i];
    }
    return nullptr;
#endif
}

bool is_forbidden_connection_option(const IntegerSetting& setting) {
    if (setting.context == PGC_USERSET) return false;
    const config_generic* placeholder = find_placeholder(setting.name);
    if (placeholder == nullptr || placeholder->reset_source != PGC_S_CLIENT) return false;
    return setting.context != PGC_SUSET ||
           pg_parameter_aclcheck(setting.name, placeholder->reset_srole, ACL_SET) != ACLCHECK_OK;
}

// A placeholder takes any value from the connection's options, and forgets the one that an administrator set
// for the role or the server. Defining the setting would then reject the client's value and leave the
// built-in default, which lifts the limit. So the library refuses to load. A server that has preloaded it
// refuses the connection instead.
void reject_forbidden_connection_option(const IntegerSetting& setting) {
    if (!server([&] { return is_forbidden_connection_option(setting); })) return;
    throw Error(sqlstate::insufficient_privilege,
                concat("permission denied to set parameter \"", setting.name, "\""),
                "Remove it from the connection's options or from PGOPTIONS, and connect again.");
}

}  // namespace

void define_settings() {
    const int quarter_of_memory_kb =
        static_cast<int>(std::min<std::size_t>(usable_memory() / 4 / kilobyte, INT_MAX));
    const std::array<IntegerSetting, 7> integers{{
        {"shoal.gpu_id", "Which GPU pg_shoal uses.", &settings.gpu_id, 0, 0, INT_MAX, PGC_USERSET, 0},
        {"shoal.threads", "CPU threads for one call; 0 is the cores available, at most 16.",
         &settings.threads, 0, 0, 256, PGC_USERSET, 0},
        {"shoal.memory_limit", "Host memory that pg_shoal may hold in one backend.",
         &settings.memory_limit_kb, quarter_of_memory_kb, 64, INT_MAX, PGC_SUSET, GUC_UNIT_KB},
        {"shoal.gpu_memory_limit", "GPU memory for one call; 0 is half the card.",
         &settings.gpu_memory_limit_kb, 0, 0, INT_MAX, PGC_SUSET, GUC_UNIT_KB},
        {"shoal.max_gpu_sessions", "Backends that may hold a CUDA context at once.",
         &settings.max_gpu_sessions, 4, 0, 1024, PGC_SIGHUP, 0},
        {"shoal.gpu_idle_timeout", "How long a backend keeps an unused CUDA context; 0 is no limit.",
         &settings.gpu_idle_timeout_ms, 10'000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
        {"shoal.progress_interval", "How often a long call raises a NOTICE of its progress; 0 is never.",
         &settings.progress_interval_ms, 10'000, 0, INT_MAX, PGC_USERSET, GUC_UNIT_MS},
    }};
    for (const IntegerSetting& setting : integers) reject_forbidden_connection_option(setting);
    server([&] {
        DefineCustomEnumVariable("shoal.device", "Where pg_shoal computes: auto, cpu or gpu.", nullptr,
                                 &settings.device, static_cast<int>(DeviceChoice::automatic),
                                 device_names.data(), PGC_USERSET, 0, nullptr, nullptr, nullptr);
        DefineCustomBoolVariable(
            "shoal.enable_scan", "Lets pg_shoal run its functions in plan nodes of its own.", nullptr,
            &settings.enable_scan, true, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
        DefineCustomBoolVariable(
            "shoal.postgis_joins", "Lets joins on PostGIS's own predicates use ShoalJoin.", nullptr,
            &settings.postgis_joins, false, PGC_USERSET, GUC_EXPLAIN, nullptr, nullptr, nullptr);
        for (const IntegerSetting& setting : integers) {
            DefineCustomIntVariable(setting.name, setting.description, nullptr, setting.value,
                                    setting.initial, setting.minimum, setting.maximum, setting.context,
                                    setting.unit, nullptr, nullptr, nullptr);
        }
        MarkGUCPrefixReserved("shoal");
    });
}

DeviceOptions device_options(int processes) {
    static const int default_threads = std::min(usable_cores(), max_default_threads);
    DeviceOptions options{
        .choice = static_cast<DeviceChoice>(settings.device),
        .threads = std::max((settings.threads != 0 ? settings.threads : default_threads) / processes, 1),
        .gpu = {.id = settings.gpu_id,
                .memory_limit = static_cast<std::size_t>(settings.gpu_memory_limit_kb) * kilobyte,
                .slot_directory = PG_STAT_TMP_DIR,
                .max_sessions = settings.max_gpu_sessions,
                .idle_timeout = std::chrono::milliseconds(settings.gpu_idle_timeout_ms)}};
    // A CUDA context for each worker would leave no slot for other sessions. A worker that does not know how
    // many there are leaves the other cores to them.
    if (IsParallelWorker()) {
        if (processes == 1) options.threads = 1;
        options.choice = DeviceChoice::cpu;
    }
    return options;
}

bool are_plan_nodes_enabled() {
    return settings.enable_scan;
}

bool are_postgis_joins_enabled() {
    return settings.postgis_joins;
}

void apply_memory_limit() {
    host_budget().set_limit(static_cast<std::size_t>(settings.memory_limit_kb) * kilobyte);
}

std::chrono::milliseconds progress_interval() {
    return std::chrono::milliseconds(settings.progress_interval_ms);
}

}  // namespace shoal::pg
