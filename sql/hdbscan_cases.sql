-- gpu_hdbscan and gpu_hdbscan_detail.
CREATE SCHEMA hdbscan;
SET search_path = hdbscan, public;

-- A tight group, a loose group, an outlier and a NULL. The labels and strengths are those of scikit-learn,
-- and the outlier scores those of the hdbscan package.
CREATE TABLE items AS
SELECT n, x, ST_Point(x, 0) AS geom
FROM unnest('{100,0,1,3,7,110,130,170,NULL,900}'::int[]) WITH ORDINALITY v (x, n);
SELECT n, x, (label).*
FROM (SELECT n, x, gpu_hdbscan_detail(geom, 3, 2) OVER (ORDER BY n) AS label FROM items) labelled;
SELECT function_name, row_count, used_the_expected_device() FROM shoal_last_run();

-- Every kind of value gives those labels.
SELECT DISTINCT labels
FROM (SELECT kind, array_agg(label ORDER BY n) AS labels
      FROM (SELECT n, ARRAY[gpu_hdbscan(geom, 3, 2) OVER w, gpu_hdbscan(ST_Scale(geom, 1e-3, 1)::geography, 3, 2) OVER w,
                            gpu_hdbscan(x, 3, 2) OVER w, gpu_hdbscan(x::numeric, 3, 2, 'EOM', metric => 'manhattan') OVER w,
                            gpu_hdbscan(CASE WHEN x IS NOT NULL THEN array_fill(x::real, '{20}') END, 3, 2) OVER w,
                            gpu_hdbscan(CASE WHEN x IS NOT NULL THEN ARRAY[cosd(x / 10.0), sind(x / 10.0)] END, 3, 2,
                                        metric => 'cosine') OVER w] AS of_kinds
            FROM items WINDOW w AS (ORDER BY n)) labelled, unnest(of_kinds) WITH ORDINALITY k (label, kind)
      GROUP BY kind) kinds;

-- Two close pairs of groups are clusters by excess of mass, and four clusters as leaves, unless eps joins them.
CREATE TABLE groups AS SELECT x FROM unnest('{0,2,4,7,9,11,100,102,104,107,109,111}'::int[]) x;
SELECT x, gpu_hdbscan(x, 3, 1) OVER w AS eom, gpu_hdbscan(x, 3, 1, 'leaf') OVER w AS leaf,
       gpu_hdbscan(x, 3, 1, 'leaf', eps => 3.5) OVER w AS joined, gpu_hdbscan(x, 7) OVER w AS too_few
FROM groups WINDOW w AS (ORDER BY x);

-- eps joins clusters even if they then are the only one, and leaves out the rows that are farther away.
SELECT count(DISTINCT cluster) AS clusters, count(cluster) AS members
FROM (SELECT gpu_hdbscan(x, 3, 1, eps => 1000) OVER () AS cluster FROM groups) labelled;
CREATE TABLE one_group AS SELECT x FROM unnest('{0,1,3,6,10,15,21,28,1000}'::int[]) x;
SELECT x, gpu_hdbscan(x, 5, 2) OVER w AS plain, gpu_hdbscan(x, 5, 2, eps => 10) OVER w AS with_eps,
       gpu_hdbscan(x, 5, 2, single_cluster => true) OVER w AS single,
       gpu_hdbscan(ST_Point(x, 0), 5, 2, 'eom', 5.5, true) OVER w AS single_with_eps,
       (gpu_hdbscan_detail(x, 5, 2) OVER w).outlier_score
FROM one_group WINDOW w AS (ORDER BY x);

-- Five copies of a point do not break up the group around them, and five far from all else are a cluster.
CREATE TABLE stacked AS
SELECT id % 2 AS source, id % 2 * 30 + sqrt(-2 * ln(u)) * cos(v) AS x, sqrt(-2 * ln(u)) * sin(v) AS y
FROM generate_series(1, 600) id, LATERAL (VALUES (0.5 + hashint4(id) / 4.3e9, pi() * hashint4(id + 999) / 2 ^ 31)) draw (u, v)
UNION ALL SELECT source, x, 0.2 FROM (VALUES (0, 0.3), (2, 500)) stack (source, x), generate_series(1, 5);
SELECT source, count(*), count(cluster) AS members, count(DISTINCT cluster) AS clusters, min(cluster)
FROM (SELECT source, gpu_hdbscan(ST_Point(x, y), 5) OVER (ORDER BY source) AS cluster FROM stacked) labelled
GROUP BY source ORDER BY source;

-- Rows that are near nothing are noise, and a whole partition is not one cluster.
SELECT part, array_agg(label ORDER BY n) AS labels
FROM (SELECT part, n, gpu_hdbscan_detail(geom::geometry, 2) OVER (PARTITION BY part ORDER BY n) AS label
      FROM (VALUES (1, 1, 'POINT(0 0)'), (1, 2, 'POINT(0 0)'), (1, 3, 'POINT EMPTY'), (1, 4, 'POINT(5 5)'), (1, 5, 'POINT(5 5)'),
                   (2, 1, 'POINT(0 0)'), (3, 1, NULL), (4, 1, 'POINT(1 1)'), (4, 2, 'POINT(1 1)'), (4, 3, 'POINT(1 1)'),
                   (4, 4, 'POINT(1 1)')) v (part, n, geom)) labelled
GROUP BY part ORDER BY part;

-- On a lattice most edges tie. The row order changes only the clusters' numbers, and minpoints defaults to the size.
CREATE TABLE lattice AS
SELECT id, ST_Point((hashint4(id) & 31) * (1 + id % 3) + id % 3 * 200, (hashint4(-id) & 31) * (1 + id % 3)) AS geom
FROM generate_series(1, 2000) id;
SELECT count(DISTINCT (a).cluster_id) > 10 AS has_clusters,
       count(DISTINCT ((a).cluster_id, (b).cluster_id)) = count(DISTINCT coalesce((a).cluster_id, -1)) AS same_groups,
       count(DISTINCT (a).cluster_id) = count(DISTINCT (b).cluster_id) AS same_count, every((a).strength = (b).strength) AS same_strengths
FROM (SELECT gpu_hdbscan_detail(geom, 6, selection => 'leaf') OVER (ORDER BY id) AS a,
             gpu_hdbscan_detail(geom, 6, 6, 'leaf') OVER (ORDER BY hashint4(id + 5)) AS b FROM lattice) labelled;

CREATE FUNCTION refusal(call text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE hint text;
BEGIN
    EXECUTE format('SELECT %s OVER (ORDER BY n) FROM items', call);
    RETURN 'accepted';
EXCEPTION WHEN OTHERS THEN
    GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    RETURN concat_ws(E'\n  ', call, SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;
\pset format unaligned
\pset tuples_only on
SELECT refusal(call) FROM unnest(ARRAY[
    $$gpu_hdbscan(geom, 1)$$, $$gpu_hdbscan(geom, NULL)$$, $$gpu_hdbscan(geom, 2, 0)$$, $$gpu_hdbscan(geom, 2, 2, 'mass')$$,
    $$gpu_hdbscan(geom, 2, eps => -1)$$, $$gpu_hdbscan(geom, 2, metric => 'cosine')$$, $$gpu_hdbscan(geom, n::int + 1)$$,
    $$gpu_hdbscan(geom, 2, single_cluster => NULL)$$, $$gpu_hdbscan(geom, 2, single_cluster => n > 1)$$,
    $$gpu_hdbscan(geom, 2, nullif(n::int, 1))$$, $$gpu_hdbscan(ST_Expand(geom, 1), 2)$$,
    $$gpu_hdbscan(CASE WHEN n = 4 THEN 'NaN'::float8 ELSE x END, 2)$$]) call;
SELECT count(label) FROM (SELECT gpu_hdbscan(ST_SetSRID(geom, 4326), 3, 2, eps => 20) OVER () AS label FROM items) labelled;

SET client_min_messages = warning;
DROP SCHEMA hdbscan CASCADE;
