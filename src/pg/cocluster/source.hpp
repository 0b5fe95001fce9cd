// One table of a match, and the expression that reads its polygons.
#pragma once

#include "pg/input/rows.hpp"

namespace shoal::pg {

struct Source {
    Source(Oid relation, const ColumnArgument& key, const ColumnArgument& geometry, const Postgis& postgis)
        : table(relation), key(table.key_column(key)), geometry(table.geometry_column(geometry, postgis)) {}

    // The SRID that the column's type declares, or 0.
    int declared_srid(const Postgis& postgis) const;

    // Stroking and projecting a row cost far more than matching it. Where the column's type shows that they
    // are needed, the workers that read the table do them. `srid` is the one wanted, or 0 if that is not yet
    // known.
    ValueExpression polygons(const Call& call, const Postgis& postgis, int srid) const;

    Table table;
    Column key;
    Column geometry;
};

}  // namespace shoal::pg
