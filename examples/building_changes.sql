-- Compares the buildings of two sources that are offset by some metres, and writes the changes for QGIS.
-- scripts/with-server psql -f examples/building_changes.sql
-- For two tables of your own, with a column geom in one SRID in metres, add: -v a=first_table -v b=second_table
-- To export the result: ogr2ogr changes.gpkg PG:dbname=your_database building_changes
\set ON_ERROR_STOP on
\if :{?a}
\else
    \ir data/load.sql
    \set a buildings
    \set b surveyed_buildings
\endif

-- The window form puts the answer beside each row, so the tables need no key, and nothing is joined back.
CREATE TABLE compared AS
SELECT is_b, attributes, geom, (c).*
FROM (SELECT *, st_gpu_changes_win(geom, is_b, max_shift => 15) OVER (ORDER BY is_b, geom, attributes) AS c
      FROM (SELECT false AS is_b, to_jsonb(a.*) - 'geom' AS attributes, geom FROM :a AS a
            UNION ALL SELECT true, to_jsonb(b.*) - 'geom', geom FROM :b AS b) AS layers) AS labelled;

-- A group is drawn where the second source has it, and what is gone where the first had it.
-- group_id changes with the data. The name does not: it is a hash of the group's outlines in the first source,
-- or in the second if the group is new, with a number that tells copies of one outline apart.
CREATE TABLE building_changes AS
SELECT row_number() OVER (ORDER BY hash, group_id)::int AS fid,
       hash || '-' || row_number() OVER (PARTITION BY hash ORDER BY group_id) AS name,
       change, iou, dx, dy, moved_by, outline_distance,
       (SELECT string_agg(key, ', ' ORDER BY key) FROM jsonb_each(before) AS old JOIN jsonb_each(after) AS new USING (key)
        WHERE old.value <> new.value AND moved_by IS NOT NULL) AS changed_attributes,
       ST_Multi(ST_CollectionExtract(geom, 3)) AS geom
FROM (SELECT group_id, change, iou, dx, dy, moved_by, outline_distance,
             md5(string_agg(ST_AsBinary(geom), '' ORDER BY geom) FILTER (WHERE is_b = (change = 'new'))) AS hash,
             jsonb_agg(attributes) FILTER (WHERE NOT is_b) -> 0 AS before,
             jsonb_agg(attributes) FILTER (WHERE is_b) -> 0 AS after,
             ST_Union(ST_MakeValid(geom)) FILTER (WHERE is_b = (change <> 'gone')) AS geom
      FROM compared WHERE change <> 'unusable' GROUP BY group_id, change, iou, dx, dy, moved_by, outline_distance) AS groups;

-- QGIS and GeoPackage want an integer key, and a column that declares its geometry type and SRID.
ALTER TABLE building_changes ADD PRIMARY KEY (fid);
SELECT Populate_Geometry_Columns('building_changes'::regclass) AS declared \gset

SELECT change, count(*) FROM building_changes GROUP BY change ORDER BY count DESC, change;

-- An offset that comes close to max_shift is a sign that max_shift is too small.
SELECT round(min(offset_length)::numeric, 1) AS least_offset, round(max(offset_length)::numeric, 1) AS largest_offset
FROM building_changes, sqrt(dx * dx + dy * dy) AS offset_length;
