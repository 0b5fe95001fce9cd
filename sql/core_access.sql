-- Tables are read as the caller, and nothing that another user planted is ever called.
\set SHOW_CONTEXT never
CREATE ROLE regress_shoal_reader;
CREATE SCHEMA access;
GRANT USAGE, CREATE ON SCHEMA access TO regress_shoal_reader;
SET search_path = access, public;
CREATE TABLE plots (id int PRIMARY KEY, owner text, geom geometry, v real[]);
INSERT INTO plots
SELECT id, CASE WHEN id = 2 THEN 'hidden' ELSE 'open' END, ST_MakeEnvelope(id, 0, id + 1.5, 1), ARRAY[id]
FROM generate_series(1, 3) id;
CREATE VIEW answers WITH (security_invoker) AS
SELECT (SELECT array_agg(a_ids::text) FROM st_gpu_cocluster('plots', 'plots')) AS matched,
       (SELECT array_agg(ids::text) FROM gpu_dbscan_clusters('plots', 0.1, 1)) AS clustered;
GRANT SELECT ON answers TO regress_shoal_reader;
TABLE answers;

-- Grants and column privileges
SET ROLE regress_shoal_reader;
SELECT * FROM st_gpu_cocluster('plots', 'plots');
SELECT * FROM gpu_dbscan_clusters('plots', 1, 1);
RESET ROLE;
GRANT SELECT (id, geom) ON plots TO regress_shoal_reader;
SET ROLE regress_shoal_reader;
TABLE answers;
SELECT * FROM gpu_dbscan_clusters('plots', 1, 1, col => 'v');
SELECT * FROM st_gpu_overlaps_text('plots', 'plots', a_id => 'owner');
RESET ROLE;

-- Row-level security: row 2 joins the others, and row 4 would be an error that names it
GRANT SELECT ON plots TO regress_shoal_reader;
INSERT INTO plots VALUES (4, 'hidden', 'SRID=4326;POINT(0 0)', '{1,2}');
ALTER TABLE plots ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_open ON plots USING (owner = 'open');
SELECT sqlstate_of('TABLE answers');
SET ROLE regress_shoal_reader;
TABLE answers;
BEGIN READ ONLY;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
SELECT * FROM gpu_dbscan_clusters('plots', 1, 1, col => 'v');
COMMIT;
RESET ROLE;
DELETE FROM plots WHERE id = 4;

-- The statement's snapshot
WITH removed AS (DELETE FROM plots WHERE id = 2 RETURNING id)
SELECT ids FROM removed, gpu_dbscan_clusters('plots', 0.1, removed.id - 1);

-- Any name is just a name
CREATE TABLE "a""; DROP TABLE plots; --" AS
SELECT id::text AS "key"") --", geom AS source, id AS key, v AS value FROM plots;
SELECT a_id, b_id FROM st_gpu_overlaps_text('"a""; DROP TABLE plots; --"', 'plots', a_id => 'key") --');
SELECT * FROM gpu_dbscan_clusters('"a""; DROP TABLE plots; --"', 2, 1, 'key', 'value');

-- Planted objects, ahead of pg_catalog
BEGIN;
CREATE FUNCTION trap() RETURNS bool LANGUAGE plpgsql AS $$ BEGIN RAISE 'a planted object was called'; END $$;
CREATE DOMAIN access.text AS pg_catalog.text CHECK (access.trap());
CREATE DOMAIN access.int8 AS pg_catalog.int8 CHECK (access.trap());
CREATE DOMAIN access.geometry AS public.geometry CHECK (access.trap());
CREATE FUNCTION st_makevalid(public.geometry, pg_catalog.text) RETURNS bool RETURN access.trap();
CREATE FUNCTION less(pg_catalog.text, pg_catalog.text) RETURNS bool RETURN access.trap();
CREATE OPERATOR < (LEFTARG = pg_catalog.text, RIGHTARG = pg_catalog.text, FUNCTION = less);
CREATE VIEW bow_tie AS SELECT 'x' AS id, 'POLYGON((1 0,2 1,2 0,1 1,1 0))'::public.geometry AS geom;
SET LOCAL search_path = access, pg_catalog, public;
SELECT a_id, b_id, shared_area FROM st_gpu_overlaps_text('bow_tie', 'plots');
SELECT * FROM gpu_dbscan_clusters_text('"a""; DROP TABLE plots; --"', 1, 1, 'key") --');
ROLLBACK;

-- Limits are the superuser's
SET ROLE regress_shoal_reader;
SELECT name, sqlstate_of(format('SET LOCAL %s = %L', name, setting))
FROM pg_settings WHERE name LIKE 'shoal.%' ORDER BY name COLLATE "C";
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA access CASCADE;
DROP ROLE regress_shoal_reader;
SELECT used_the_expected_device();
