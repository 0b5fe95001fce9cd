-- Rows of ten adjoining houses, and a second survey of them. Its walls are up to 15 cm off, and all of it lies 8 m
-- away, in a direction that turns. Each house then overlaps its neighbour more than itself.
CREATE UNLOGGED TABLE terraces_a (id int PRIMARY KEY, geom geometry);
CREATE UNLOGGED TABLE terraces_b (id int PRIMARY KEY, geom geometry);
WITH houses AS MATERIALIZED (
    SELECT id, 90 * (id / 10 % 100) + sum(width) OVER (PARTITION BY id / 10 ORDER BY id) - width AS x,
           30 * (id / 1000) + 5 * sin(id / 10) AS y, width, depth
    FROM (SELECT id, 5 + 2 * random() AS width, 8 + 4 * random() AS depth
          FROM generate_series(0, (1e6 * :scale)::int - 1) id) sized),
first_survey AS (INSERT INTO terraces_a SELECT id, ST_MakeEnvelope(x, y, x + width, y + depth) FROM houses)
INSERT INTO terraces_b
SELECT id, ST_Translate(ST_MakeEnvelope(x + 0.3 * random(), y + 0.3 * random(),
                                        x + width + 0.3 * random(), y + depth + 0.3 * random()),
                        8 * cos(x / 300 + y / 450), 8 * sin(x / 300 + y / 450))
FROM houses;
