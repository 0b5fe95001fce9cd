// The rows of a road table, whichever importer made it.
#pragma once

#include <array>

#include "pg/input/column_set.hpp"
#include "pg/input/table.hpp"

namespace shoal::pg {

// These are the arguments that say which roads to read.
struct RoadSource {
    using Name = std::optional<std::string>;

    Oid relation;
    Name oneway;
    Name road_id;
    Name road_geom;

    auto operator<=>(const RoadSource&) const = default;
};

// The functions that take a row are safe on any thread. They throw for a bad value.
class RoadRows {
public:
    // Reads the table as the caller.
    RoadRows(Call& call, const RoadSource& source, const Postgis& postgis);

    const std::string& table_name() const { return table_.name(); }
    std::size_t size() const { return rows_.rows(); }
    bool have_nodes() const { return source_.has_value(); }

    std::int64_t id(std::size_t row) const;
    // Returns a name such as "osm_id 7 of roads".
    std::string describe(std::int64_t id) const { return concat(key_.name, " ", id, " of ", table_.name()); }
    NullableDatum geometry(std::size_t row) const { return rows_[geometry_.position][row]; }
    // Returns the source and the target.
    std::array<std::int64_t, 2> nodes(std::size_t row) const;
    // Returns whether the road may be driven forward and backward.
    std::array<bool, 2> open_directions(std::size_t row) const;

private:
    // A column of the query.
    struct Field {
        std::string name;
        Oid type = InvalidOid;
        std::size_t position = 0;
    };

    Field select(const TableColumn& column, Oid type);
    Field select_as_text(const TableColumn& column);
    Field select_as_integer_or_text(const TableColumn& column);
    List* choose_columns(const RoadSource& source, const Postgis& postgis);
    void choose_directions(const RoadSource& source);
    bool find_lettered_directions() const;
    std::optional<std::int64_t> integer(const Field& field, std::size_t row) const;
    std::array<bool, 2> directions_of(std::string_view word, std::size_t row) const;
    std::string text(const Field& field, std::size_t row) const;

    Table table_;
    List* selected_ = NIL;
    Field key_;
    Field geometry_;
    std::optional<Field> source_;
    std::optional<Field> target_;
    // The directions come from at most one of these three.
    std::optional<Field> oneway_;
    std::array<std::optional<Field>, 2> costs_;
    std::optional<Field> tags_;
    ColumnSet rows_;  // Its initialiser sets the members above.
    bool has_lettered_directions_;
};

}  // namespace shoal::pg
