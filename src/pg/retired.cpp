#include "pg/server/guard.hpp"

namespace shoal::pg {

// The catalog of 0.1.0 names this symbol, so it must exist until ALTER EXTENSION UPDATE drops the function,
// and for pg_upgrade. Nothing calls it.
SHOAL_FUNCTION(shoal_spool_row) {
    throw Error(sqlstate::feature_not_supported, "shoal_spool is for pg_shoal's own use");
}

}  // namespace shoal::pg
