// Reads a table of lines, and brings them into the space in which they are measured.
#pragma once

#include "engines/lines/lines.hpp"
#include "pg/input/geometry_values.hpp"

namespace shoal::pg {

class LineTable {
public:
    // Throws for a row that is a point or a polygon. Of a collection, only the lines count.
    LineTable(Call& call, const LayerTable& table, IdType id_type);

    const std::shared_ptr<const Ids>& ids() const { return rows_.ids; }

    // Returns the SRID of the rows that have vertices, if there are any. Throws if they differ.
    std::optional<int> only_srid() const;

    // This frees the geometries, so call it once.
    lines::MeasuredLines measure(int srid, double max_distance);

private:
    // Returns true if any of the notable rows passes the test.
    bool any_notable(FunctionRef<bool(const GeometryTraits&)> test) const;
    void stroke_curves();
    Vector<geometry::Point> project(const geometry::Shapes& stored, int srid) const;
    void check_coordinates(Cpu& cpu, const geometry::Shapes& shapes, const geometry::Surface& surface) const;

    Call& call_;
    LayerTable::Content rows_;
    LayerTraits traits_;
};

}  // namespace shoal::pg
