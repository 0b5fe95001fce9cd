-- A jittered grid of streets, and a thousand cars with a fix a minute. Kubička's roads are narrow corridors, and a
-- city's route searches are larger, most of all where fixes are rare.
CREATE FUNCTION pg_temp.corner(x int, y int) RETURNS geometry
RETURN ST_Point(100 * x + hashint4(1000 * x + y) % 20, 100 * y + hashint4(1000 * y - x) % 20);

CREATE UNLOGGED TABLE city_roads AS
SELECT row_number() OVER () AS id, ST_MakeLine(pg_temp.corner(x, y), pg_temp.corner(x + east, y + 1 - east)) AS geom
FROM generate_series(0, 199) x, generate_series(0, 199) y, generate_series(0, 1) east;

CREATE UNLOGGED TABLE city_fixes AS
SELECT trace, to_timestamp(60 * i) AS ts, ST_Translate(pg_temp.corner(x, y), 20 * random(), 5 * random()) AS geom
FROM generate_series(1, ceil(1000 * :scale)::int) trace, generate_series(1, 100) i,
     CAST(100 + 90 * sin(trace + i / 20.0) AS int) x, CAST(100 + 90 * sin(7 * trace + i / 25.0) AS int) y;
