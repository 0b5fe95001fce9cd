-- Groups points with polygons: which entrances belong to which buildings. An entrance between two buildings puts
-- them in one group.
-- scripts/with-server psql -f examples/linked_groups.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- The samples have no entrances, so the first and third corners of the second survey stand in for them.
CREATE TABLE entrances AS
SELECT row_number() OVER (ORDER BY id, corner) AS id, ST_PointN(ST_ExteriorRing(ST_GeometryN(geom, 1)), corner) AS geom
FROM surveyed_buildings, unnest('{1,3}'::int[]) AS corner;

-- The join gives the links, and gpu_cocluster connects them. The left join keeps entrances without a building.
CREATE TABLE links AS
SELECT entrances.id AS entrance, buildings.id AS building,
       gpu_cocluster(entrances.id, buildings.id) OVER (ORDER BY entrances.id, buildings.id) AS group_id
FROM entrances LEFT JOIN buildings ON st_gpu_dwithin(entrances.geom, buildings.geom, 8);

SELECT buildings, count(*) AS groups
FROM (SELECT count(DISTINCT building) AS buildings FROM links GROUP BY group_id) AS sizes
GROUP BY buildings ORDER BY buildings LIMIT 4;
