#pragma once

#include <functional>
#include <string>

#include "core/memory.hpp"
#include "pg/input/stored_geometry.hpp"
#include "pg/server/datum.hpp"

namespace shoal::pg {

// The geometries of one layer. They are detoasted and aligned, so that any thread may read them.
class GeometryValues {
public:
    // Names a row for messages, as in "id 7 of parcels".
    using Describe = std::function<std::string(std::size_t row)>;

    // The values are borrowed, and 0 stands for NULL.
    GeometryValues(Describe describe, bool is_geography, Vector<Datum> values = {})
        : describe_(std::move(describe)), is_geography_(is_geography), values_(std::move(values)) {}

    std::size_t size() const { return values_.size(); }
    bool is_geography() const { return is_geography_; }
    std::string describe(std::size_t row) const { return describe_(row); }

    bool is_null(std::size_t row) const { return values_[row] == 0; }
    Datum value(std::size_t row) const { return values_[row]; }
    StoredGeometry geometry(std::size_t row) const { return StoredGeometry(payload(values_[row])); }

    void add_copy(NullableDatum value) { values_.push_back(keep(value)); }
    void replace(std::size_t row, NullableDatum value) { values_[row] = keep(value); }

private:
    Datum keep(NullableDatum value);

    Describe describe_;
    bool is_geography_;
    Vector<Datum> values_;
    Vector<Vector<std::byte>> copies_;
};

}  // namespace shoal::pg
