-- Jagged flowers of 256 vertices, about 100 m across on a 100 m grid, and the same moved by up to 20 m.
CREATE UNLOGGED TABLE zones_a (id int PRIMARY KEY, geom geometry);
CREATE UNLOGGED TABLE zones_b (id int PRIMARY KEY, geom geometry);
WITH petals AS (
    SELECT kind, array_agg(ST_Rotate(ST_Point(48 + 8 * sin((3 + kind % 7) * angle) + 3 * random(), 0), angle) ORDER BY angle) AS ring
    FROM generate_series(0, 99) kind, (SELECT 2 * pi() * generate_series(0, 255) / 256) turn (angle)
    GROUP BY kind),
flowers AS MATERIALIZED (SELECT kind, ST_MakePolygon(ST_MakeLine(ring || ring[1])) AS shape FROM petals)
INSERT INTO zones_a
SELECT id, ST_Translate(ST_Rotate(shape, 6 * random()), 100 * (id % 250), 100 * (id / 250))
FROM generate_series(1, (1e5 * :scale)::int) id JOIN flowers ON kind = id % 100;
INSERT INTO zones_b SELECT id, ST_Translate(geom, 40 * random() - 20, 40 * random() - 20) FROM zones_a;

-- Only PostGIS's join uses it.
CREATE INDEX ON zones_b USING gist (geom);
