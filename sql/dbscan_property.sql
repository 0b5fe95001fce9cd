-- Random inputs against ST_ClusterDBSCAN, and against DBSCAN's definition written in SQL.
CREATE SCHEMA property;
SET search_path = property, public;

-- Uniform in [0, 1), and the same on every server.
CREATE FUNCTION draw(a int, b int) RETURNS float8 IMMUTABLE RETURN (hashint8(a * 100003::bigint + b) & 1048575) / 1048576.0::float8;

CREATE TABLE items (id int PRIMARY KEY, weight float8, ts timestamptz, geom geometry, geog geography, vec float8[]);
CREATE TABLE distances (a int, b int, distance float8);

-- The labels by definition, from the distances.
CREATE FUNCTION by_definition(eps float8, minpoints int, is_weighted bool, eps_time interval)
RETURNS TABLE (id int, label dbscan_label) LANGUAGE sql AS $$
    WITH RECURSIVE near AS MATERIALIZED (
        SELECT a, b, CASE WHEN is_weighted THEN y.weight ELSE 1 END AS weight
        FROM distances JOIN items x ON x.id = a JOIN items y ON y.id = b
        WHERE distance <= eps AND (eps_time IS NULL OR x.ts BETWEEN y.ts - eps_time AND y.ts + eps_time)
    ), cores AS MATERIALIZED (
        SELECT a FROM near GROUP BY a HAVING sum(weight) >= minpoints
    ), to_core AS MATERIALIZED (
        SELECT a, b, a IN (TABLE cores) AS is_core FROM near WHERE b IN (TABLE cores)
    ), reached (root, b) AS (
        SELECT a, a FROM to_core WHERE is_core GROUP BY a HAVING a = min(b)
        UNION SELECT root, a FROM reached JOIN to_core USING (b) WHERE is_core
    ), members AS (
        SELECT a, is_core, min(a) OVER (PARTITION BY root) AS first_row
        FROM (SELECT a, is_core, min(b) AS b FROM to_core GROUP BY 1, 2) anchors
        JOIN (SELECT b, min(root) AS root FROM reached GROUP BY b) roots USING (b)
    )
    SELECT id, (cluster, coalesce(is_core, false))::dbscan_label
    FROM items LEFT JOIN (SELECT a AS id, is_core, dense_rank() OVER (ORDER BY first_row) - 1 AS cluster FROM members) m USING (id)
$$;

-- The counts of each kind of row show that the input is no trivial one.
CREATE FUNCTION compare(col text, eps float8, minpoints int, metric text DEFAULT NULL, is_weighted bool DEFAULT false,
                        eps_time interval DEFAULT NULL, OUT clusters int, OUT core int, OUT border int, OUT noise int,
                        OUT wrong int, OUT on_device bool) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        SELECT max((found).cluster_id) + 1, count(*) FILTER (WHERE (found).is_core),
               count((found).cluster_id) FILTER (WHERE NOT (found).is_core), count(*) - count((found).cluster_id),
               count(*) FILTER (WHERE found IS DISTINCT FROM label)
        FROM (SELECT id, gpu_dbscan_detail(%I, $1, $2 %s %s %s) OVER (ORDER BY id) AS found FROM items) labelled
        JOIN by_definition($1, $2, $3, $4) USING (id)$query$,
        col, ', metric => ' || quote_literal(metric), CASE WHEN is_weighted THEN ', weight => weight' END,
        CASE WHEN eps_time IS NOT NULL THEN ', ts => ts, eps_time => $4' END)
    INTO clusters, core, border, noise, wrong USING eps, minpoints, is_weighted, eps_time;
    on_device := used_the_expected_device();
END $$;

CREATE FUNCTION wrong_k_distances(col text, k int, metric text DEFAULT NULL, tolerance float8 DEFAULT 0, OUT wrong int)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        SELECT count(*) FILTER (WHERE (abs(found - expected) <= $2 * expected) IS NOT TRUE)
        FROM (SELECT id, gpu_kdistance(%I, $1 %s) OVER () AS found FROM items) measured
        JOIN (SELECT a AS id, (array_agg(distance ORDER BY distance))[$1] AS expected FROM distances GROUP BY a) sorted USING (id)$query$,
        col, ', ' || quote_literal(metric))
    INTO wrong USING k, tolerance;
END $$;

-- Points and vectors lie on grids, so ties and duplicates abound. Every 60th is an outlier.
INSERT INTO items
SELECT id, floor(draw(id, 1) * 9) / 4, to_timestamp(floor(draw(id, 2) * 10) * 60),
       ST_Point(floor(draw(id, 3) * 24) * 0.1 * far, floor(draw(id, 4) * 24) * 0.1),
       CASE id % 3 WHEN 0 THEN ST_Point(floor(draw(id, 5) * 90) * 4 - 180, 90 - floor(draw(id, 6) * 20) / 20)
                   WHEN 1 THEN ST_Point(sign(draw(id, 5) - 0.5) * (180 - draw(id, 7)), draw(id, 6) - 40)
                   ELSE ST_Point(draw(id, 5), draw(id, 6) * 2 - 1) END,
       ARRAY(SELECT (floor(draw(id % 9, d) * 5) + floor(draw(id, d) ^ 6 * 3)) * 0.1 * far FROM generate_series(10, 19) d)
FROM generate_series(1, 240) id, LATERAL (VALUES (CASE WHEN id % 60 = 0 THEN -1e30::float8 ELSE 1 END)) v (far);
ANALYZE items;

-- Points
INSERT INTO distances
SELECT x.id, y.id, sqrt(dx * dx + dy * dy)
FROM items x, items y, LATERAL (VALUES (ST_X(x.geom) - ST_X(y.geom), ST_Y(x.geom) - ST_Y(y.geom))) v (dx, dy);
ANALYZE distances;
SELECT * FROM (VALUES (0, 2, false, NULL), (0.1, 3, false, NULL), (0.2, 7, false, NULL), (0.2, 6, true, NULL),
                      (0.3, 4, false, interval '1 min'), (0.5, 5, true, '0')) v (eps, minpoints, is_weighted, eps_time),
              compare('geom', eps, minpoints, NULL, is_weighted, eps_time);
SELECT k, wrong_k_distances('geom', k) FROM unnest('{2,7,240}'::int[]) k;

-- Geography: at a pole, on the antimeridian and on the equator
TRUNCATE distances;
INSERT INTO distances SELECT x.id, y.id, ST_Distance(x.geog, y.geog) FROM items x, items y;
SELECT * FROM (VALUES (12000, 3, false, NULL), (20000, 6, true, NULL), (30000, 4, false, interval '1 min'))
                  v (eps, minpoints, is_weighted, eps_time),
              compare('geog', eps, minpoints, NULL, is_weighted, eps_time);
SELECT wrong_k_distances('geog', 5, tolerance => 1e-6);

-- Distances from a micrometre to the antipode, in all directions and at all latitudes
CREATE TABLE far_pairs AS
SELECT i, a, b, ST_Distance(a, b) AS expected
FROM generate_series(1, 1200) i,
     LATERAL (VALUES (draw(i, 1) * 360 - 180, CASE WHEN i % 7 > 0 THEN draw(i, 2) * 180 - 90 ELSE 0 END)) v (x, y),
     CAST(ST_Point(x, y) AS geography) a,
     ST_Project(CASE WHEN i % 3 > 0 THEN a ELSE ST_Point(x - sign(x) * 180, -y)::geography END,
                CASE i % 2 WHEN 0 THEN 10 ^ (draw(i, 3) * 12 - 6) ELSE draw(i, 3) * 1.999e7 END, (i % 11) * pi() / 4) b;
SELECT count(*) FILTER (WHERE expected > 1.995e7) > 100 AS has_antipodes, max(abs(found - expected)) < 1e-3 AS within_a_millimetre,
       count(just_within) AS just_within, count(just_beyond) FILTER (WHERE expected > 1e-3) AS just_beyond
FROM (SELECT expected, gpu_kdistance(geog, 2) OVER w AS found, gpu_dbscan(geog, expected + 1e-3, 2) OVER w AS just_within,
             gpu_dbscan(geog, greatest(expected - 1e-3, 0), 2) OVER w AS just_beyond
      FROM far_pairs, LATERAL (VALUES (a), (b)) pair (geog) WINDOW w AS (PARTITION BY i)) measured;

-- Vectors, in the dimensions of each method
CREATE PROCEDURE measure(metric text) LANGUAGE sql AS $$
    TRUNCATE distances;
    INSERT INTO distances
    SELECT x.id, y.id, (SELECT CASE metric WHEN 'euclidean' THEN sqrt(sum((a - b) * (a - b))) WHEN 'manhattan' THEN sum(abs(a - b))
                                           ELSE least(greatest(1 - sum(a * b) / sqrt(sum(a * a) * sum(b * b)), 0), 2) END
                        FROM (SELECT unnest(x.vec), unnest(y.vec)) elements (a, b))
    FROM items x, items y;
$$;
CREATE FUNCTION compare_vectors(metric text, eps float8)
RETURNS TABLE (is_weighted bool, clusters int, core int, border int, noise int, wrong int, on_device bool, wrong_k_distances int)
LANGUAGE sql AS $$
    CALL measure(metric);
    SELECT is_weighted, compared.*, wrong_k_distances('vec', 6, metric)
    FROM unnest('{f,t}'::bool[]) is_weighted, compare('vec', eps, 6, metric, is_weighted) compared
$$;
SELECT * FROM (VALUES ('euclidean', 0.2), ('manhattan', 0.2), ('cosine', 0.02)) v (metric, eps), compare_vectors(metric, eps);
UPDATE items SET vec = vec[1:4] || 0.1::float8;
SELECT * FROM (VALUES ('euclidean', 0.1), ('manhattan', 0.1), ('cosine', 0.005)) v (metric, eps), compare_vectors(metric, eps);

-- Mixed types, some of them twice
UPDATE items SET geom = ST_Translate(ST_Rotate(ST_Scale(shapes[1 + twin % 9], 0.5 + draw(twin, 1), 0.5 + draw(twin, 1)), draw(twin, 2) * 7),
                                     draw(twin, 3) * 70 * CASE WHEN twin % 60 = 0 THEN 1e6 ELSE 1 END, draw(twin, 4) * 70)
FROM (SELECT ARRAY['POINT(0 0)', 'MULTIPOINT(0 0,3 1)', 'LINESTRING(0 0,2 1,0 2,3 3)', 'MULTILINESTRING((0 0,1 0),(0 2,2 3))',
                   'POLYGON((0 0,6 0,6 6,0 6,0 0),(1 1,5 1,5 5,1 5,1 1))', 'MULTIPOLYGON(((0 0,3 0,0 3,0 0)),((4 4,5 4,4 5,4 4)))',
                   'GEOMETRYCOLLECTION(POINT(3 3),LINESTRING(0 2,1 3),POLYGON((0 0,2 0,1 1,0 0)))',
                   'CIRCULARSTRING(0 0,1 1,2 0,3 -2,4 0)', 'POINT Z (0 0 50)']::geometry[] AS shapes) kinds,
     (SELECT id, id % 230 AS twin FROM items) twins
WHERE twins.id = items.id;
TRUNCATE distances;
INSERT INTO distances SELECT x.id, y.id, ST_Distance(x.geom, y.geom) FROM items x, items y;
SELECT * FROM (VALUES (0.001, 2, false, NULL), (1, 4, false, NULL), (2, 5, true, NULL), (4, 4, false, interval '1 min'))
                  v (eps, minpoints, is_weighted, eps_time),
              compare('geom', eps, minpoints, NULL, is_weighted, eps_time);

-- The same noise and the same rows together as by ST_ClusterDBSCAN
SELECT eps, minpoints, count(*) FILTER (WHERE ((label).cluster_id IS NULL) <> (theirs IS NULL)) AS other_noise,
       count(DISTINCT (label).cluster_id) AS clusters, count(*) FILTER (WHERE first_row <> their_first_row) AS elsewhere
FROM (VALUES (0.5, 1), (1, 2), (1, 4), (2, 6)) v (eps, minpoints),
     LATERAL (SELECT *, min(id) OVER (PARTITION BY (label).cluster_id) AS first_row, min(id) OVER (PARTITION BY theirs) AS their_first_row
              FROM (SELECT id, gpu_dbscan_detail(geom, eps, minpoints) OVER w AS label, ST_ClusterDBSCAN(geom, eps, minpoints) OVER w AS theirs
                    FROM items WINDOW w AS (ORDER BY id)) labelled) grouped
GROUP BY 1, 2 ORDER BY 1, 2;

SET client_min_messages = warning;
DROP SCHEMA property CASCADE;
