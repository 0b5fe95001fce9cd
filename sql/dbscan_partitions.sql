-- Partitions of middle size are clustered together, and each still gets the labels that it would get alone.
-- With this many threads, the CPU joins them as the GPU does.
SET shoal.threads = 16;
CREATE TEMP TABLE visits AS
SELECT id, id % 4 AS day, CASE WHEN id % 101 > 0 THEN ST_Point(x, y, 4326) END AS geom, id % 7 / 3.0 AS weight
FROM generate_series(1, 136000) id,
     LATERAL (SELECT hashint4(id) % 100000 / 1e6 AS x, hashint4(-id) % 100000 / 1e6 AS y) place;

CREATE FUNCTION pg_temp.outcome(call text, use_nodes bool) RETURNS text LANGUAGE plpgsql SET shoal.enable_scan = on AS $$
DECLARE
    found text;
BEGIN
    PERFORM set_config('shoal.enable_scan', use_nodes::text, true);
    EXECUTE format('SELECT count(DISTINCT label) || '' labels '' || sum(hashtext(id || '':'' || label::text))
                    FROM (SELECT id, %s OVER (PARTITION BY day ORDER BY id) AS label FROM visits) labelled', call) INTO found;
    RETURN found;
EXCEPTION WHEN data_exception THEN
    RETURN SQLERRM;
END $$;

SELECT call, regexp_replace(together, '[0-9]{3,} labels .*', 'many labels') AS outcome, together = pg_temp.outcome(call, false) AS agrees
FROM unnest(ARRAY[
    'gpu_dbscan(geom::geography, 120, 4)',
    'gpu_dbscan_detail(geom, 0.001, 4, weight)',
    'gpu_dbscan(CASE WHEN day <> 2 THEN geom END, 0.001, 3)',
    'gpu_dbscan(geom, 0.001 + day / 1e4, 4)',
    'gpu_dbscan(geom, 0.001, 4, CASE WHEN id = 4002 THEN -1 ELSE 1 END)']) call,
    pg_temp.outcome(call, true) together;
