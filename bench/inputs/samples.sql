-- The project's real samples, which keep their size at any scale.
\i examples/data/load.sql
CREATE INDEX ON counties_new USING gist (geom);
CREATE TABLE phage AS
SELECT 1 AS id, string_to_array(translate(upper(bases), 'ACGT', '1234'), NULL)::int[] AS obs FROM genomes;
