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
FROM (VALUES ('seattle', 1, 'true', 0.5, 0.2), ('seattle', 10, 'every_10', 0.35, 0.2), ('seattle', 30, 'every_30', 0.12, 0.2),
             ('kubicka', 1, 'true', 1.4, 1), ('kubicka', 10, 'every_10', 1.4, 1), ('kubicka', 30, 'every_30', 1.4, 1))
         job (drives, seconds, sample, most_mismatch, most_unmatched),
     pg_temp.score(drives, sample);
TABLE mapmatch_scores;
SELECT expect('the drives are matched on the expected device', used_the_expected_device());
SELECT count(expect(format('%s, every %s s, is matched well', drives, seconds), mismatch <= most_mismatch AND unmatched <= most_unmatched))
FROM mapmatch_scores;
