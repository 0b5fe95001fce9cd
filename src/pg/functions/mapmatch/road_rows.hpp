// The rows of a road table, whichever importer made it.
#pragma once

#include "pg/functions/mapmatch/coordinate_systems.hpp"
#include "pg/functions/mapmatch/road_tags.hpp"
#include "pg/functions/mapmatch/selected_columns.hpp"
#include "pg/input/table_query.hpp"

namespace shoal::pg {

// These are the arguments that say which roads to read.
struct RoadSource {
    using Name = std::optional<std::string>;

    Oid relation;
    Name oneway;
    Name road_id;
    Name road_geom;
    Oid restrictions;  // This is invalid if there are none.

    auto operator<=>(const RoadSource&) const = default;
};

// The columns that are read. Make this in a memory context that lasts as long as it does.
struct RoadColumns {
    RoadColumns(const RoadSource& source, const Postgis& postgis);

    bool has_costs() const { return costs[0] || costs[1]; }

    Table table;
    SelectList list;
    SelectedColumn key;
    TableColumn line_column;
    SelectedColumn lines;
    std::optional<std::array<SelectedColumn, 2>> nodes;  // These are the source and the target.
    std::optional<SelectedColumn> oneway;
    std::array<std::optional<SelectedColumn>, 2> costs;
    std::vector<std::pair<RoadTags::Tag, SelectedColumn>> tags;  // Each has one tag.
    std::vector<SelectedColumn> tag_sets;                        // Each has all other tags.
};

// The functions that take a row are safe on any thread. They throw for a bad value.
class RoadRows {
public:
    // Reads the table as the caller.
    RoadRows(Call& call, const RoadColumns& columns, const RowFilter& filter);

    // Returns true if the table's other rows could change what these mean.
    bool depends_on_other_rows() const;

    std::size_t size() const { return rows_.rows(); }
    std::int64_t id(std::size_t row) const;
    // Returns a name such as "osm_id 7 of roads".
    std::string describe(std::size_t row) const {
        return concat(columns_.key.name, " ", id(row), " of ", columns_.table.name());
    }
    NullableDatum geometry(std::size_t row) const { return columns_.lines.value(rows_, row); }
    // Returns the source and the target.
    std::array<std::int64_t, 2> nodes(std::size_t row) const;

    struct Reading {
        mapmatch::RoadRules rules;
        std::string_view unknown_direction;  // The road has this value, and is taken as open both ways.
    };
    // Returns nothing for a row that is no road.
    std::optional<Reading> read(std::size_t row) const;

private:
    // Geofabrik writes F for forward, T for backward and B for both. But F and T may be false and true.
    struct Letters {
        bool has_both = false;
        bool may_be_boolean = false;
    };

    RoadTags tags(std::size_t row) const;
    Letters find_letters() const;
    bool find_highways() const;
    std::optional<mapmatch::Directions> directions_by_cost(std::size_t row) const;
    std::optional<mapmatch::Directions> directions_lettered(std::string_view letter, std::size_t row) const;

    const RoadColumns& columns_;
    ColumnSet rows_;
    Letters letters_;
    bool has_highways_;
};

// Roads in their own SRID.
struct StoredRoads {
    std::optional<int> srid;  // There is none if no road has a geometry.
    mapmatch::Roads roads;
};

// Rows that are no roads, or whose geometry is NULL or empty, get no line. Curves are stroked.
StoredRoads roads_of(Call& call, const RoadColumns& columns, const RoadRows& rows,
                     CoordinateSystems& systems);

}  // namespace shoal::pg
