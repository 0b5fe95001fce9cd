#pragma once

#include <array>
#include <optional>

#include "pg/input/column.hpp"

namespace shoal::pg {

// Applies PostGIS's cast from geometry to geography to many values.
//
// For a point whose coordinates are in range, the cast changes only the stored header. So PostGIS casts one
// such point, and threads give its new header to all points that had the same old one. Every other value goes
// to PostGIS, with its errors and notices.
class GeographyCast {
public:
    // Returns true if the function is that cast. This calls the server without a guard.
    static bool is_cast(Oid function);

    explicit GeographyCast(Oid function);

    // The result lasts until the next call, or until clear().
    Values apply(const Call& call, Values geometries, std::size_t rows);
    void clear() { geographies_ = Column(varlena_layout); }

private:
    // A stored point without a box has its SRID and flags, its type and its number of vertices before them.
    using Header = std::array<std::byte, 12>;
    struct HeaderChange {
        Header before;
        Header after;
    };

    void cast_with_postgis(std::size_t row, Datum geometry);
    bool only_header_changes(Datum geometry) const;

    FmgrInfo function_{};
    std::optional<HeaderChange> known_;
    Column geographies_{varlena_layout};
};

}  // namespace shoal::pg
