-- Compares the buildings of two sources that are offset by some metres, and writes the changes for QGIS.
-- scripts/with-server psql -f examples/building_changes.sql
-- For two tables of your own, with the columns id and geom in metres, add: -v a=first_table -v b=second_table
\set ON_ERROR_STOP on
\if :{?a}
\else
    \ir data/load.sql
    \set a buildings
    \set b surveyed_buildings
\endif

CREATE TABLE changes AS SELECT * FROM st_gpu_changes(:'a', :'b', max_shift => 15);

-- A group is drawn as the second source has it, moved back onto the first. What is gone is drawn as it was.
CREATE TABLE building_changes AS
SELECT group_id + 1 AS fid, change, a_ids, b_ids, iou, dx, dy, moved_by,
       ST_Multi(coalesce(ST_Translate(after.geom, -dx, -dy), before.geom)) AS geom
FROM changes,
     LATERAL (SELECT ST_Union(geom) AS geom FROM :a WHERE id = ANY (a_ids)) AS before,
     LATERAL (SELECT ST_Union(geom) AS geom FROM :b WHERE id = ANY (b_ids)) AS after
WHERE change <> 'unusable';

-- QGIS and GeoPackage want a key from 1, and a column that declares its geometry type and SRID.
ALTER TABLE building_changes ADD PRIMARY KEY (fid);
SELECT Populate_Geometry_Columns('building_changes'::regclass) AS declared \gset

SELECT change, count(*) FROM changes GROUP BY change ORDER BY count DESC, change;

-- An offset that comes close to max_shift is a sign that max_shift is too small.
SELECT round(min(offset_length)::numeric, 1) AS least_offset, round(max(offset_length)::numeric, 1) AS largest_offset
FROM changes, sqrt(dx * dx + dy * dy) AS offset_length;
