-- Cuts lines and polygons at the borders of zones: the length of street in each square of Helsinki, and the
-- pieces that Virginia's old and new counties have in common.
-- scripts/with-server psql -f examples/overlay.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE TABLE lines AS SELECT ST_Transform(way, 3067) AS geom FROM streets;
CREATE TABLE squares AS
SELECT row_number() OVER (ORDER BY i, j) AS id, geom
FROM ST_SquareGrid(250, (SELECT ST_Collect(geom) FROM lines));

-- pg_shoal finds the pairs, and PostGIS cuts them. On large tables, both happen in parallel workers.
CREATE TABLE street_lengths AS
SELECT squares.id, sum(ST_Length(ST_Intersection(lines.geom, squares.geom))) AS metres
FROM lines JOIN squares ON st_gpu_intersects(lines.geom, squares.geom)
GROUP BY squares.id;

SELECT count(*) AS squares, round(sum(metres)) AS metres, round(max(metres)) AS most_metres FROM street_lengths;

-- Polygons that only touch intersect too, so keep the pieces that have an area.
CREATE TABLE pieces AS
SELECT old.id AS old_id, new.id AS new_id, piece AS geom
FROM counties_old AS old JOIN counties_new AS new ON st_gpu_intersects(old.geom, new.geom),
     ST_CollectionExtract(ST_Intersection(ST_MakeValid(old.geom), ST_MakeValid(new.geom)), 3) AS piece
WHERE NOT ST_IsEmpty(piece);

SELECT count(*) AS pieces, count(*) FILTER (WHERE old_id <> new_id) AS in_another_county FROM pieces;
