#pragma once

#include <cstdint>

#include "pg/server/postgres.hpp"

namespace shoal::pg {

// Returns a bit for each field of a call's record that the statement may read. The call is in this query
// level's select list. Ask only once all paths are made, when each level knows its subqueries. This calls the
// server without a guard.
std::uint32_t used_fields(const PlannerInfo* root, const Expr* call);

}  // namespace shoal::pg
