-- Map matching on real drives, against their true routes. One set of defaults serves every case.
SET client_min_messages = warning;

CREATE FUNCTION pg_temp.score(drives text, sample text, OUT mismatch float8, OUT unmatched float8) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($query$
        CREATE TEMP TABLE matches AS
        SELECT trace, ts, st_gpu_mapmatch(geom, ts, %L) OVER (PARTITION BY trace ORDER BY ts) AS m FROM roads.%I WHERE %s$query$,
        'roads.' || drives || '_edges', drives || '_fixes', sample);
    CREATE TEMP TABLE routes AS
    SELECT trace, row_number() OVER (PARTITION BY trace ORDER BY ts, step) AS seq, edge, forward
    FROM matches, unnest((m).route, (m).route_forward) WITH ORDINALITY AS entered (edge, forward, step);
    mismatch := roads.mismatch('routes', ('roads.' || drives || '_truth')::regclass, ('roads.' || drives || '_edges')::regclass);
    unmatched := 100.0 * count(*) FILTER (WHERE m IS NULL) / count(*) FROM matches;
    DROP TABLE matches, routes;
END $$;

-- Each bound on the mismatch is as good as the better of fastmm and Valhalla. Some of Kubička's tracks leave the map.
CREATE TEMP TABLE mapmatch_scores AS
SELECT drives, seconds, round(mismatch::numeric, 3) AS mismatch, most_mismatch, round(unmatched::numeric, 2) AS unmatched, most_unmatched
FROM (VALUES ('seattle', 1, 'true', 0.35, 0.2), ('seattle', 10, 'every_10', 0.35, 0.2), ('seattle', 30, 'every_30', 0.12, 0.2),
             ('kubicka', 1, 'true', 1.2, 1.5), ('kubicka', 10, 'every_10', 1.2, 1.5), ('kubicka', 30, 'every_30', 1.2, 1.5))
         job (drives, seconds, sample, most_mismatch, most_unmatched),
     pg_temp.score(drives, sample);
TABLE mapmatch_scores;
SELECT expect('the drives are matched on the expected device', used_the_expected_device());
SELECT count(expect(format('%s, every %s s, is matched well', drives, seconds), mismatch <= most_mismatch AND unmatched <= most_unmatched))
FROM mapmatch_scores;

-- Porto's taxis have no true routes. They are matched to a view of the car roads, and to the table as it was imported.
CREATE TEMP TABLE porto_matches AS
SELECT roads, trip, ts, (m).*
FROM unnest('{porto.car_roads, porto.lines}'::regclass[]) roads,
     LATERAL (SELECT trip, ts, st_gpu_mapmatch(geom, ts, roads) OVER (PARTITION BY trip ORDER BY ts) AS m FROM porto.fixes) matched;
CREATE TEMP VIEW on_car_roads AS SELECT * FROM porto_matches WHERE roads = 'porto.car_roads'::regclass;
CREATE TEMP TABLE porto_scores AS
SELECT *, (SELECT round(100 * avg((edge_id IN (SELECT osm_id FROM porto.car_roads))::int), 1)
           FROM porto_matches WHERE roads = 'porto.lines'::regclass AND edge_id IS NOT NULL) AS percent_on_car_roads
FROM porto.summary('on_car_roads');
TABLE porto_scores;
SELECT expect('the taxis make no fast detours, and drive about as far as Valhalla says',
              fast_detours = 0 AND within_10_percent >= 379 AND unmatched_fixes <= 250),
       expect('the taxis keep to the car roads', percent_on_car_roads >= 95)
FROM porto_scores;

-- The chance that a fix on a wrong road has a lower confidence than a fix on a right road
CREATE TEMP TABLE confidence_scores AS
WITH rated AS MATERIALIZED (
    SELECT (m).confidence, (trace, (m).edge_id) IN (SELECT trace, edge FROM roads.kubicka_truth) AS is_right
    FROM (SELECT trace, st_gpu_mapmatch(geom, ts, 'roads.kubicka_edges') OVER (PARTITION BY trace ORDER BY ts) AS m
          FROM roads.kubicka_fixes WHERE every_30) matched
    WHERE (m).edge_id IS NOT NULL)
SELECT round(avg((bad.confidence < good.confidence)::int), 3) AS chance FROM rated bad, rated good WHERE good.is_right AND NOT bad.is_right;
TABLE confidence_scores;
SELECT expect('confidence tells wrong roads from right ones', chance >= 0.8) FROM confidence_scores;
