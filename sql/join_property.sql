-- Every predicate, kind of join and way of running gives the rows of the same statement with PostGIS's function.
CREATE SCHEMA join_property;
SET search_path = join_property, public;
SET shoal.enable_scan = on;
SELECT setseed(0.27) \gset

-- Vertices lie on a coarse grid, so that many shapes touch, share edges or are exactly a distance apart.
-- Triangles and mixed collections are left out, because PostGIS 3.3 answers wrongly for some of them.
CREATE FUNCTION up_to(n int) RETURNS int RETURN floor(random() * (n + 1));
CREATE FUNCTION random_shape(kind int) RETURNS geometry LANGUAGE sql AS $$
SELECT ST_Translate(CASE kind
    WHEN 0 THEN 'POINT(0 0)'
    WHEN 1 THEN ST_Point(random(), random())
    WHEN 2 THEN ST_Collect(ST_Point(0, 0), ST_Point(up_to(3), up_to(3)))
    WHEN 3 THEN ST_MakeLine(ST_Point(0, 0), ST_Point(1 + up_to(3), up_to(6) - 3))
    WHEN 4 THEN ST_MakeLine(ARRAY[ST_Point(0, 0), ST_Point(0, 1 + up_to(2)), ST_Point(4 * random(), 4 * random())])
    WHEN 5 THEN 'MULTILINESTRING((0 0, 2 0), (0 1, 1 2))'
    WHEN 6 THEN ST_MakeEnvelope(0, 0, 1 + up_to(5), 1 + up_to(5))
    WHEN 7 THEN 'POLYGON((0 0, 4 0, 0 4, 0 0))'
    WHEN 8 THEN 'POLYGON((-1 -1, 6 -1, 6 6, -1 6, -1 -1), (1 1, 1 4, 4 4, 4 1, 1 1))'
    WHEN 9 THEN 'MULTIPOLYGON(((0 0, 2 0, 2 2, 0 2, 0 0)), ((2 2, 5 2, 5 4, 2 2)))'
    WHEN 10 THEN ST_Buffer(ST_Point(0, 0), 0.2 + 3 * random(), 5)
    WHEN 11 THEN 'GEOMETRYCOLLECTION(LINESTRING(0 2, 1 3), LINESTRING(0 0, 2 1))'
    WHEN 12 THEN 'CIRCULARSTRING(0 0, 1 1, 2 0)'
    WHEN 13 THEN 'CURVEPOLYGON(CIRCULARSTRING(0 0, 3 0, 0 0))'
    WHEN 14 THEN 'POINT Z(0 0 5)'
    WHEN 15 THEN 'COMPOUNDCURVE((0 0, 2 0), CIRCULARSTRING(2 0, 3 1, 2 2))'
    WHEN 16 THEN (ARRAY['POINT EMPTY', 'POLYGON EMPTY', 'GEOMETRYCOLLECTION EMPTY'])[1 + up_to(2)]::geometry
    END, up_to(9), up_to(9)) $$;

-- The padding lets a small memory limit divide a side into parts.
CREATE TABLE a AS
SELECT id, id % 3 AS tag, random_shape(id % 18) AS geom, (ARRAY[0, 1, 1.5, 5, NULL])[1 + id % 5]::float8 AS reach,
       lpad(id::text, 1500) AS padding
FROM generate_series(1, 126) id;
CREATE TABLE b AS SELECT id, id % 4 AS tag, random_shape(id % 18) AS geom, reach, padding FROM a WHERE id <= 72;
ALTER TABLE a ADD geog geography;
ALTER TABLE b ADD geog geography;
-- These lie around the antimeridian, far north.
UPDATE a SET geog = ST_ShiftLongitude(ST_Translate(geom, 175, 60)) WHERE id % 18 NOT IN (12, 13, 15);
UPDATE b SET geog = ST_ShiftLongitude(ST_Translate(geom, 175, 60)) WHERE id % 18 NOT IN (12, 13, 15);
VACUUM FULL ANALYZE a, b;

CREATE TABLE predicates (call) AS VALUES
    ('intersects(a.geom, b.geom)'), ('contains(a.geom, b.geom)'), ('within(a.geom, b.geom)'),
    ('covers(b.geom, a.geom)'), ('dwithin(a.geom, b.geom, 1)'), ('dwithin(a.geom, b.geom, a.reach)'),
    ('dwithin(b.geom, ST_Translate(a.geom, 1, 0), b.reach / 2)'),
    ('intersects(a.geog, b.geog)'), ('dwithin(a.geog, b.geog, 90000)'), ('dwithin(a.geog, b.geog, b.reach * 5e4)');
CREATE TABLE joins (pattern) AS VALUES
    ('SELECT a.id, b.id AS other, a.padding || b.padding FROM a JOIN b ON %s AND a.tag <> b.tag'),
    ('SELECT a.id, b.id AS other, b.padding FROM a LEFT JOIN b ON %s AND b.tag > a.tag WHERE b.tag IS DISTINCT FROM 2'),
    ('SELECT a.id, b.id AS other, b.padding FROM a RIGHT JOIN b ON %s AND b.tag > 0'),
    ('SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE %s)'),
    ('SELECT id FROM a WHERE EXISTS (SELECT FROM b WHERE %s AND length(b.padding) + a.tag > 1500 + b.tag)'),
    ('SELECT id FROM b WHERE NOT EXISTS (SELECT FROM a WHERE %s)'),
    ('SELECT id FROM a WHERE NOT EXISTS (SELECT FROM b WHERE %s AND length(b.padding) + a.tag > 1500 + b.tag)');

CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    answer text;
BEGIN
    EXECUTE format('SELECT count(*) || '' '' || sum(hashtext(answer::text)) FROM (%s) answer', query) INTO answer;
    RETURN answer;
END $$;
CREATE FUNCTION node_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
    plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, FORMAT json) ' || query INTO plan;
    RETURN jsonb_path_query_first(plan, 'strict $.** ? (@."Custom Plan Provider" == "ShoalJoin")')
           || jsonb_build_object('Gathered', plan @? 'strict $.** ? (@."Node Type" == "Gather").**."Join Cond"');
END $$;
CREATE TABLE cases AS
SELECT format(pattern, 'st_gpu_' || call) AS query, digest(format(pattern, 'ST_' || call)) AS expected
FROM joins, predicates;
SELECT count(*) AS cases, count(expected) AS with_rows FROM cases;

CREATE VIEW differences AS SELECT query, expected, seen FROM cases, digest(query) seen WHERE seen IS DISTINCT FROM expected;
CREATE VIEW plans AS
SELECT node->>'Join Type' AS type, bool_or((node->'Index Parts')::int > 1) IS TRUE AS in_parts, bool_or((node->'Gathered')::bool) AS gathered
FROM cases, node_of(query) node WHERE query ~ 'intersects\(a.geom' GROUP BY 1 ORDER BY 1;

SET shoal.threads = 3;
TABLE differences;
TABLE plans;

BEGIN;
SET LOCAL shoal.memory_limit = '400kB';
TABLE differences;
TABLE plans;
COMMIT;

-- A worker takes longer to start than such a join takes, so the leader stands aside, and fewer cases run.
BEGIN;
DELETE FROM cases WHERE query !~ 'intersects\(a.geom|a.reach';
SET LOCAL shoal.threads = 1;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_leader_participation = off;
TABLE differences;
TABLE plans;
ROLLBACK;

-- Outside a join, each predicate is its namesake
SET shoal.enable_scan = off;
DELETE FROM cases WHERE query !~ 'a JOIN b';
TABLE differences;

SET client_min_messages = warning;
DROP SCHEMA join_property CASCADE;
