-- Enlarges the samples, until each job needs more memory than one server allows.
SELECT setseed(0.19) \gset
INSERT INTO cities (id, geom)
SELECT -id, ST_Transform(ST_Point(3.3e6 + 2.1e6 * random(), 2e6 + 2.1e6 * random(), 3035), 4326) FROM generate_series(1, 50000) id;
INSERT INTO cities (id, geom) VALUES (0, NULL), (-50001, 'SRID=4326;POINT EMPTY');

CREATE FUNCTION pg_temp.random_square() RETURNS geometry VOLATILE
RETURN ST_Multi(ST_Expand(ST_Point(-83 + 8 * random(), 32 + 8 * random(), 4326), 0.01 + 0.045 * random()));
INSERT INTO counties_old (id, geom) SELECT -id, pg_temp.random_square() FROM generate_series(1, 8000) id;
INSERT INTO counties_new (id, geom) SELECT -id, pg_temp.random_square() FROM generate_series(1, 8000) id;
INSERT INTO counties_new (id, geom) VALUES (0, NULL);

INSERT INTO weather (day, temp_max)
SELECT day + 1461 * copy, temp_max + 4 * random() FROM weather, generate_series(1, 150) copy;
