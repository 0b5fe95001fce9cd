-- Octagons of radius 8 to 14 m on a jittered 30 m grid, and the same turned by up to a radian and moved by up to 3 m.
CREATE UNLOGGED TABLE footprints_a (id int PRIMARY KEY, geom geometry);
CREATE UNLOGGED TABLE footprints_b (id int PRIMARY KEY, geom geometry);
WITH buildings AS MATERIALIZED (
    SELECT id, 30 * (id % 1000) + 8 * random() AS x, 30 * (id / 1000) + 8 * random() AS y,
           ST_Scale(octagon, radius, radius) AS shape
    FROM ST_Buffer(ST_Point(0, 0), 1, 'quad_segs=2') octagon,
         (SELECT id, 8 + 6 * random() AS radius FROM generate_series(1, (1e6 * :scale)::int) id) sized),
first_survey AS (INSERT INTO footprints_a SELECT id, ST_Translate(shape, x, y) FROM buildings)
INSERT INTO footprints_b
SELECT id, ST_Translate(ST_Rotate(shape, random()), x - 3 + 6 * random(), y - 3 + 6 * random()) FROM buildings;

-- Only PostGIS's join uses it.
CREATE INDEX ON footprints_b USING gist (geom);
