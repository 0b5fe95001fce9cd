-- Tables with the marks of long use: dead rows, dropped and added columns, NULLs, and values in every stored form.
CREATE FUNCTION noise(id int, stream int, choices int) RETURNS int IMMUTABLE
RETURN (hashint8extended(id * 64::bigint + stream, 0) & 2147483647) % choices;

CREATE DOMAIN rating AS smallint;
CREATE TYPE colour AS ENUM ('red', 'green', 'blue');
CREATE TABLE worn (
    gone text, id int, flag bool, grp int, label text, also_gone bigint, code uuid, amount numeric, day date,
    score float8, stars rating, tint colour, span interval, geom geometry, lonlat geometry, shape geometry, v real[],
    obs int[], note text) WITH (autovacuum_enabled = off);

CREATE FUNCTION add_rows(first int, last int) RETURNS void LANGUAGE sql AS $$
    INSERT INTO worn (id, flag, grp, label, code, amount, day, score, stars, tint, span, geom, lonlat, shape, v, obs, note)
    SELECT id, noise(id, 0, 2) = 0, nullif(noise(id, 1, 150), 7) - 70,
           (ARRAY['a', 'A', 'b ', 'b', 'ß', '', NULL, repeat('long prefix ', 400) || noise(id, 2, 3)])[1 + noise(id, 3, 8)],
           md5(noise(id, 4, 500)::text)::uuid, round(noise(id, 5, 40) / 4.0 - 3, 2 + noise(id, 6, 2)),
           date '2024-01-01' + nullif(noise(id, 7, 60), 0),
           (ARRAY[noise(id, 8, 9) - 4.5, 0, '-0', 'NaN', '-Infinity', NULL]::float8[])[1 + noise(id, 9, 6)],
           nullif(noise(id, 10, 6), 0) - 2, (enum_range(NULL::colour))[noise(id, 11, 4)],
           (ARRAY['1 day', '24 hours', '1 hour']::interval[])[1 + noise(id, 12, 3)],
           CASE WHEN noise(id, 13, 20) > 0 THEN ST_Point(x, y) END,
           CASE WHEN noise(id, 14, 20) > 0 THEN ST_Point(x / 100 + 179, y / 100, 4326) END,
           CASE WHEN noise(id, 15, 40) = 0 THEN ST_Segmentize(ST_MakeEnvelope(x, y, x + 2, y + 2), 1 / 2 ^ (4 + id % 4))
                WHEN noise(id, 15, 40) > 1 THEN ST_MakeEnvelope(x, y, x + 1.5, y + 1) END,
           CASE WHEN noise(id, 16, 20) > 0 THEN ARRAY[x, y, id % 3] END,
           CASE WHEN noise(id, 17, 20) > 0 THEN array_fill(1 + id % 3, ARRAY[(1 + noise(id, 18, 50) / 49 * 900)]) || 2 END,
           CASE noise(id, 19, 60) WHEN 0 THEN (SELECT string_agg(md5(id || ':' || i), '') FROM generate_series(1, 300) i)
                                  WHEN 1 THEN repeat('compressed', 900) ELSE left('short', noise(id, 20, 6)) END
    FROM generate_series(first, last) id, LATERAL (SELECT noise(id, 21, 990) / 10.0 AS x, noise(id, 22, 990) / 10.0 AS y) place
$$;

SELECT add_rows(1, 1500);
ALTER TABLE worn DROP gone, DROP also_gone, ADD weight float8 DEFAULT 1.5, ADD origin text DEFAULT 'old';
ALTER TABLE worn ALTER weight SET DEFAULT 0.5, ALTER origin SET DEFAULT 'new';
SELECT add_rows(1501, 2500);
DELETE FROM worn WHERE noise(id, 23, 8) = 0 OR id BETWEEN 300 AND 500;
UPDATE worn SET weight = NULL WHERE noise(id, 24, 30) = 0;
VACUUM worn;
SELECT add_rows(2501, 3000);
UPDATE worn SET flag = NOT flag WHERE id > 2000 AND noise(id, 25, 6) = 0;
BEGIN;
SELECT add_rows(3001, 3100);
ROLLBACK;

-- One partition has its columns in another order, and one is empty.
CREATE TABLE parted (LIKE worn) PARTITION BY RANGE (id);
CREATE TABLE parted_low PARTITION OF parted FOR VALUES FROM (MINVALUE) TO (300);
CREATE TABLE parted_none PARTITION OF parted FOR VALUES FROM (300) TO (500);
CREATE TABLE parted_high AS
SELECT origin, weight, note, obs, v, shape, lonlat, geom, span, tint, stars, score, day, amount, code, label, grp, flag, id
FROM worn WITH NO DATA;
ALTER TABLE parted ATTACH PARTITION parted_high DEFAULT;
INSERT INTO parted SELECT * FROM worn;
CREATE VIEW united AS SELECT * FROM parted_low UNION ALL SELECT * FROM worn WHERE id >= 1000;

CREATE TABLE models AS
SELECT kind, hmm_categorical('{0.5,0.5}', ARRAY[[0.9, 0.1], [0.3, 0.7]], ARRAY[[0.6 - p, 0.3, 0.1 + p], [0.1, 0.3, 0.6]]) AS model
FROM generate_series(0, 11) kind, LATERAL (SELECT kind / 50.0 AS p) shift;
ANALYZE worn, parted, models;
