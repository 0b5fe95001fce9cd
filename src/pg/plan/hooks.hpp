#pragma once

namespace shoal::pg {

// Lets the planner use pg_shoal's plan nodes. No preloading is needed: the planner loads the library when it
// asks shoal_support() about a function's cost or rows, which is before it calls these hooks.
void install_planner_hooks();

}  // namespace shoal::pg
