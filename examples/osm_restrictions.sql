-- Makes the table for st_gpu_mapmatch(..., 'osm_roads', restrictions => 'osm_restrictions'), after an import with
-- osm_roads.lua. A restriction's node is at one end of its first road. Those that lead along a way have none.
CREATE TABLE osm_restrictions AS
SELECT from_id, to_id, kind, CASE via_node WHEN first_node THEN ST_StartPoint(geom) ELSE ST_EndPoint(geom) END AS via
FROM osm_turns JOIN osm_roads ON way_id = from_id
WHERE via_node IN (first_node, last_node) AND kind ~ '^(no|only)_';
