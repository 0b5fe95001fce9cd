#include "pg/server/settings.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "core/machine.hpp"
#include "pg/server/guard.hpp"

extern "C" {
#include "access/parallel.h"
#include "pgstat.h"
#include "utils/guc.h"
}

namespace shoal::pg {
namespace {

constexpr int most_default_threads = 16;
constexpr std::size_t kilobyte = 1024;

constexpr std::array<config_enum_entry, 4> device_names{{
    {"auto", static_cast<int>(DeviceChoice::automatic), false},
    {"cpu", static_cast<int>(DeviceChoice::cpu), false},
    {"gpu", static_cast<int>(DeviceChoice::gpu), false},
    {nullptr, 0, false},
}};

struct Settings {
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
    int least;
    int most;
    GucContext context;
    int unit;
};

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
        {"shoal.gpu_idle_timeout", "How long a backend keeps an unused CUDA context; 0 is until it exits.",
         &settings.gpu_idle_timeout_ms, 10'000, 0, INT_MAX, PGC_SUSET, GUC_UNIT_MS},
        {"shoal.progress_interval", "How often a long call raises a NOTICE of its progress; 0 is never.",
         &settings.progress_interval_ms, 10'000, 0, INT_MAX, PGC_USERSET, GUC_UNIT_MS},
    }};
    server([&] {
        DefineCustomEnumVariable("shoal.device", "Where pg_shoal computes: auto, cpu or gpu.", nullptr,
                                 &settings.device, static_cast<int>(DeviceChoice::automatic),
                                 device_names.data(), PGC_USERSET, 0, nullptr, nullptr, nullptr);
        for (const IntegerSetting& setting : integers) {
            DefineCustomIntVariable(setting.name, setting.description, nullptr, setting.value,
                                    setting.initial, setting.least, setting.most, setting.context,
                                    setting.unit, nullptr, nullptr, nullptr);
        }
        MarkGUCPrefixReserved("shoal");
    });
}

DeviceOptions device_options() {
    static const int default_threads = std::min(usable_cores(), most_default_threads);
    DeviceOptions options{
        .choice = static_cast<DeviceChoice>(settings.device),
        .threads = settings.threads != 0 ? settings.threads : default_threads,
        .gpu = {.id = settings.gpu_id,
                .memory_limit = static_cast<std::size_t>(settings.gpu_memory_limit_kb) * kilobyte,
                .slot_directory = PG_STAT_TMP_DIR,
                .max_sessions = settings.max_gpu_sessions,
                .idle_timeout = std::chrono::milliseconds(settings.gpu_idle_timeout_ms)}};
    // A worker gets here only through a user's function marked PARALLEL SAFE. Its siblings have the other
    // cores, and a context each would crowd out other sessions.
    if (IsParallelWorker()) {
        options.threads = 1;
        options.choice = DeviceChoice::cpu;
    }
    return options;
}

void apply_memory_limit() {
    host_budget().set_limit(static_cast<std::size_t>(settings.memory_limit_kb) * kilobyte);
}

std::chrono::milliseconds progress_interval() {
    return std::chrono::milliseconds(settings.progress_interval_ms);
}

}  // namespace shoal::pg
