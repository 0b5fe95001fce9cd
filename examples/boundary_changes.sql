-- Finds what changed between two editions of a polygon layer, and writes a table that QGIS can open.
-- scripts/with-server psql -f examples/boundary_changes.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- The old layer is coarse: up to two thirds of a small city lies in the county around it, so only a share
-- above that shows a real merger. Areas are square metres of SRID 3968, Virginia Lambert.
CREATE TABLE boundary_changes AS
SELECT cluster_id + 1 AS fid,
       CASE relation
           WHEN '1:1' THEN CASE WHEN iou >= 0.8 THEN 'same' ELSE 'redrawn' END
           WHEN 'n:1' THEN 'merged'
           WHEN '1:n' THEN 'split'
           WHEN 'm:n' THEN 'regrouped'
           WHEN '1:0' THEN 'only old'
           WHEN '0:1' THEN 'only new'
       END AS change,
       before.names AS old_names, after.names AS new_names, iou,
       ST_Multi(coalesce(after.geom, before.geom))::geometry(MultiPolygon, 4326) AS geom
FROM st_gpu_cocluster('counties_old', 'counties_new', min_overlap => 0.7, srid => 3968, a_id => 'id', b_id => 'id'),
     LATERAL (SELECT string_agg(name, ', ' ORDER BY id) AS names, ST_Union(geom) AS geom
              FROM counties_old WHERE id = ANY (a_ids)) AS before,
     LATERAL (SELECT string_agg(name, ', ' ORDER BY id) AS names, ST_Union(geom) AS geom
              FROM counties_new WHERE id = ANY (b_ids)) AS after;

-- QGIS and GeoPackage want a key from 1, and one geometry type and SRID, which the cast above declares.
ALTER TABLE boundary_changes ADD PRIMARY KEY (fid);
CREATE INDEX ON boundary_changes USING gist (geom);

SELECT change, count(*) FROM boundary_changes GROUP BY change ORDER BY count DESC, change;
SELECT old_names, new_names FROM boundary_changes WHERE change = 'merged' ORDER BY fid;
