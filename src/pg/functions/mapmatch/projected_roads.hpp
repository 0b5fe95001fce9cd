// Roads in another SRID than their own. PostGIS projects on one thread, which for a country's roads would
// take far longer than reading them. So nearby roads form groups, and a group is projected when a trace first
// comes near.
#pragma once

#include "pg/functions/mapmatch/road_lines.hpp"
#include "pg/postgis/projection.hpp"

namespace shoal::pg {

class ProjectedRoads {
public:
    // The stored roads must outlive this, and so must the current memory context.
    ProjectedRoads(const Call& call, StoredRoads& stored, int srid, const geometry::Surface& surface);

    mapmatch::RoadMap& map() { return map_; }
    // Adds to the map all roads that the traces can reach. If this throws, the map is unusable.
    void cover(const Call& call, const mapmatch::Traces& traces);

private:
    std::span<const Index> members_of(Index group) const;
    void project(std::span<geometry::Point> points);
    void find_group_boxes(const Call& call);
    mapmatch::Roads project_groups(const Call& call, std::span<const Index> groups);
    void check_projected(const mapmatch::Roads& roads, std::size_t road) const;

    StoredRoads& stored_;
    int srid_;
    Projector projector_;
    Vector<Index> order_;  // Each group is a range of this.
    Vector<geometry::Rectangle>
        group_boxes_;  // They are in the new SRID, and empty once the group is in the map.
    mapmatch::RoadMap map_;
};

}  // namespace shoal::pg
