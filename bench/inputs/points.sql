-- 100 Gaussian towns, 200 m to 2 km in sigma, and 10% background, on 100 km x 100 km. The scale narrows the area.
CREATE UNLOGGED TABLE points AS
WITH towns AS (
    SELECT array_agg(1e5 * :scale * random()) AS x, array_agg(1e5 * random()) AS y,
           array_agg(200 + 1800 * random()) AS sigma, count(*) AS size
    FROM generate_series(1, ceil(100 * :scale)::int)),
draws AS MATERIALIZED (
    SELECT id, 1 + floor(size * random())::int AS town, random() < 0.1 AS is_background,
           sqrt(-2 * ln(1 - random())) AS radius, 2 * pi() * random() AS angle
    FROM towns, generate_series(1, (1e7 * :scale)::int) id)
SELECT id, CASE WHEN is_background THEN ST_Point(1e5 * :scale * random(), 1e5 * random())
                ELSE ST_Point(x[town] + sigma[town] * radius * cos(angle), y[town] + sigma[town] * radius * sin(angle))
           END AS geom
FROM towns, draws;

CREATE UNLOGGED TABLE points_1m AS SELECT * FROM points WHERE id % 10 = 0;
