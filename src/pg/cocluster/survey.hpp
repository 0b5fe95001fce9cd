// The forms of all rows of a side.
#pragma once

#include <optional>

#include "pg/cocluster/form.hpp"
#include "pg/cocluster/shapes.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

struct Survey {
    Vector<Form> forms;
    // The first row that has vertices, and each later one that is not a plain polygon in the same SRID. Any
    // objection to a row applies to one of these, and there is most often just one.
    Vector<Index> samples;
};

// Throws for the first row that is a point or a line.
Survey survey(const Call& call, const Shapes& shapes);

// The SRID of all rows that have vertices, if any has. Throws, with this hint, if they differ.
std::optional<int> only_srid(const Shapes& shapes, const Survey& survey, const std::string& hint);

}  // namespace shoal::pg
