#include "pg/plan/hooks.hpp"
#include "pg/server/guard.hpp"
#include "pg/server/settings.hpp"

extern "C" {

PG_MODULE_MAGIC;

// The postmaster may run this before it forks, so it must neither touch CUDA nor start a thread.
PGDLLEXPORT void _PG_init() {  // NOLINT(bugprone-reserved-identifier)
    shoal::pg::entry(shoal::pg::define_settings);
    shoal::pg::entry(shoal::pg::install_planner_hooks);
}
}
