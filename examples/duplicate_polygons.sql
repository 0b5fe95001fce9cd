-- Finds the polygons that one layer holds more than once, even if they are drawn differently, and keeps the newest.
-- scripts/with-server psql -f examples/duplicate_polygons.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- Two editions of the counties were loaded into one table, and one of them twice.
CREATE TABLE districts (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, edition int, name text, geom geometry(MultiPolygon, 3968));
INSERT INTO districts (edition, name, geom)
SELECT edition, name, ST_Transform(geom, 3968)
FROM (SELECT 2010 AS edition, * FROM counties_2010
      UNION ALL SELECT 2016, * FROM counties_new
      UNION ALL SELECT 2016, * FROM counties_new) AS loaded;

-- Match the layer with itself. Each polygon then links to itself too, so one without a duplicate still gets a row.
-- If 1 is like 2 and 2 is like 3, gpu_components puts all three together.
CREATE TABLE copies AS
SELECT DISTINCT a_id AS id, gpu_components(a_id, b_id) OVER (ORDER BY a_id) AS place
FROM st_gpu_overlaps('districts', 'districts', min_overlap => 0.7, a_id => 'id', b_id => 'id')
WHERE iou >= 0.7;

CREATE TABLE distinct_districts AS
SELECT DISTINCT ON (place) districts.* FROM districts JOIN copies USING (id) ORDER BY place, edition DESC, id;

SELECT copies, count(*) AS places
FROM (SELECT count(*) AS copies FROM copies GROUP BY place) AS counted GROUP BY copies ORDER BY copies;
SELECT name AS only_in_2010 FROM distinct_districts WHERE edition = 2010;
