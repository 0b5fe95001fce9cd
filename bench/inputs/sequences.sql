-- Uniform draws of 8 symbols: 512 rows of 512 steps, 100,000 of 100, and one of ten million.
CREATE UNLOGGED TABLE wide (id int, obs int[]);
CREATE UNLOGGED TABLE many (LIKE wide);
CREATE UNLOGGED TABLE long (LIKE wide);
ALTER TABLE long ALTER obs SET STORAGE EXTERNAL;
CREATE FUNCTION pg_temp.sequences(rows numeric, steps numeric) RETURNS SETOF wide LANGUAGE sql AS $$
    SELECT id, (SELECT array_agg(ceil(8 * (1 - random()))::int) FROM generate_series(id, id + steps::int - 1))
    FROM generate_series(1, ceil(rows)::int) id $$;
INSERT INTO wide SELECT * FROM pg_temp.sequences(512 * :scale, 512);
INSERT INTO many SELECT * FROM pg_temp.sequences(1e5 * :scale, 100);
INSERT INTO long SELECT * FROM pg_temp.sequences(1, 1e7 * :scale);
