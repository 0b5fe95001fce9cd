#pragma once

#include "pg/functions/points/geometry_input.hpp"
#include "pg/functions/points/vector_input.hpp"
#include "pg/input/table_rows.hpp"

namespace shoal::pg {

// A table with a key and a column of geometries, geographies or vectors, on its way into the engine.
class PointTable {
public:
    enum class Kind : std::uint8_t { geometry, geography, vectors };

    // Finds the two columns. Throws unless the metric suits the values.
    PointTable(Table table, const ColumnArgument& key, const ColumnArgument& values, spatial::Metric metric);

    Kind kind() const { return kind_; }
    bool is_spatial() const { return kind_ != Kind::vectors; }
    // Returns a text such as 'column "geom" of parcels is of type geometry'.
    std::string describe_values() const;

    // Announces a job on the table, so that the GPU can open while it is read.
    void forecast(const Call& call) const;

    // Call one of these two, as is_spatial() says.
    GeometryInput read_geometries(Call& call, IdType id_type, SridCache& srids);
    VectorInput read_vectors(Call& call, IdType id_type);

    // These two describe the rows that were read. Those whose value is NULL are not selected.
    const std::shared_ptr<const Ids>& ids() const { return ids_; }
    const RowSelection& selection() const { return selection_; }

private:
    template <class Input>
    Input read(Call& call, IdType id_type, Input input);

    Table table_;
    TableColumn key_;
    TableColumn column_;
    spatial::Metric metric_;
    Kind kind_;
    Expr* value_;
    std::shared_ptr<const Ids> ids_;
    RowSelection selection_;
};

}  // namespace shoal::pg
