#pragma once

#include <functional>
#include <optional>
#include <string>

#include "pg/input/table_rows.hpp"
#include "pg/postgis/geometry_tools.hpp"

namespace shoal::pg {

// The geometries of one layer. They are detoasted and aligned, so that any thread may read them.
class GeometryValues {
public:
    // Names a row for messages, as in "id 7 of parcels".
    using Describe = std::function<std::string(std::size_t row)>;

    GeometryValues(Column values, Describe describe, bool is_geography)
        : values_(std::move(values)), describe_(std::move(describe)), is_geography_(is_geography) {}

    std::size_t size() const { return values_.size(); }
    bool is_geography() const { return is_geography_; }
    std::string describe(std::size_t row) const { return describe_(row); }

    bool is_null(std::size_t row) const { return values_[row].isnull; }
    Datum value(std::size_t row) const { return values_[row].value; }
    StoredGeometry geometry(std::size_t row) const { return StoredGeometry(payload(value(row))); }

    void replace(std::size_t row, NullableDatum value) { values_.replace(row, value); }

private:
    Column values_;
    Describe describe_;
    bool is_geography_;
};

// A table with a key and a column of geometries.
struct LayerTable {
    LayerTable(Oid relation, const ColumnArgument& key, const ColumnArgument& geometry,
               const Postgis& postgis)
        : table(relation),
          key(table.key_column(key)),
          geometry(table.geometry_column(geometry, postgis)),
          is_geography(this->geometry.type == postgis.geography_type) {}

    struct Content {
        std::shared_ptr<const Ids> ids;
        GeometryValues geometries;
    };
    // `value` is the geometry's column, or an expression of it that has the same type.
    Content read(Call& call, IdType id_type, Expr* value) const;

    Table table;
    TableColumn key;
    TableColumn geometry;
    bool is_geography;
};

struct LayerTraits {
    Vector<GeometryTraits> of_row;
    // These are the first row that has vertices, and each later row that is not usual, or not in the same
    // SRID. A check of these rows covers the whole layer, and there is usually only one.
    Vector<Index> notable_rows;
};

LayerTraits traits_of(const Call& call, const GeometryValues& geometries,
                      bool (*is_usual)(const GeometryTraits&));

// Returns the SRID of the rows that have vertices, if there are any. Throws with this hint if they differ.
std::optional<int> only_srid(const GeometryValues& geometries, const LayerTraits& traits,
                             const std::string& hint);

}  // namespace shoal::pg
