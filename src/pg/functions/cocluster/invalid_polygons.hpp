#pragma once

#include <optional>
#include <string>

#include "pg/postgis/geometry_tools.hpp"
#include "pg/server/call.hpp"

namespace shoal::pg {

enum class OnInvalid : std::uint8_t { repair, skip, error };

OnInvalid read_on_invalid(NullableDatum argument);

// Applies on_invalid to the polygons of one match, and counts what it did.
class InvalidPolygons {
public:
    explicit InvalidPolygons(OnInvalid on_invalid) : on_invalid_(on_invalid) {}

    // Returns the value that takes the place of an invalid geometry, or nothing if the geometry is valid.
    // `row` counts through both layers.
    std::optional<NullableDatum> replacement(GeometryTools& tools, Datum geometry, std::size_t row,
                                             GeometryTools::RowName name);

    void report(Call& call) const;

private:
    struct RowCount {
        std::size_t rows = 0;
        std::size_t first_row = 0;
        std::string first_name;

        void add(std::size_t row, GeometryTools::RowName name);
        void report(Call& call, const char* topic, const char* action) const;
    };

    OnInvalid on_invalid_;
    RowCount invalid_;
    RowCount left_without_area_;
};

}  // namespace shoal::pg
