-- Follows districts over three dates, and finds the smallest areas whose figures can be compared across all of them.
-- scripts/with-server psql -f examples/lineage.sql
\set ON_ERROR_STOP on
\ir data/load.sql

CREATE TABLE districts AS
SELECT 1990 AS year, * FROM counties_old UNION ALL SELECT 2010, * FROM counties_2010 UNION ALL SELECT 2016, * FROM counties_new;

-- Compare each date with the next. SRID 3968 is Virginia Lambert, in metres.
CREATE TABLE steps AS
SELECT a_year, b_year, changes.*
FROM (VALUES (1990, 'counties_old'::regclass, 2010, 'counties_2010'::regclass),
             (2010, 'counties_2010', 2016, 'counties_new')) AS dates (a_year, a, b_year, b),
     st_gpu_changes(a, b, srid => 3968, a_id => 'id', b_id => 'id') AS changes;

-- A node is a district at one date. Each is linked to the first member of each group that it is in.
CREATE TABLE lineages AS
SELECT DISTINCT year, id, gpu_components((year, id), first) OVER (ORDER BY year, id) AS lineage
FROM (SELECT year, id, first_value((year, id)) OVER (PARTITION BY a_year, group_id ORDER BY year, id) AS first
      FROM steps, LATERAL (SELECT a_year, unnest(a_ids) UNION ALL SELECT b_year, unnest(b_ids)) AS members (year, id)
     ) AS links;

CREATE TABLE histories AS
SELECT lineage,
       string_agg(name, ', ' ORDER BY id) FILTER (WHERE year = 1990) AS in_1990,
       string_agg(name, ', ' ORDER BY id) FILTER (WHERE year = 2010) AS in_2010,
       string_agg(name, ', ' ORDER BY id) FILTER (WHERE year = 2016) AS in_2016,
       count(*) <> 3 AS has_changed
FROM lineages JOIN districts USING (year, id)
GROUP BY lineage;

SELECT in_1990, in_2010, in_2016 FROM histories WHERE has_changed ORDER BY lineage;
