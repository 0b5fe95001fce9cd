-- The accuracy of st_gpu_changes on real buildings.
SET client_min_messages = warning;

-- Bonn's cadastre is moved as a whole, or in a direction that turns from place to place.
CREATE TEMP TABLE well_matched AS
SELECT a_ids, b_ids FROM st_gpu_changes('sample.auerberg_osm', 'sample.auerberg_alkis') WHERE iou > 0.8;
CREATE TEMP TABLE displaced (id int, geom geometry);
CREATE FUNCTION pg_temp.share_that_comes_back(metres float8, turns bool, max_shift float8) RETURNS float8 LANGUAGE sql AS $$
    TRUNCATE displaced;
    INSERT INTO displaced
    SELECT id, ST_Translate(geom, metres * cos(angle), metres * sin(angle))
    FROM sample.auerberg_alkis, ST_Centroid(geom) centre,
         LATERAL (SELECT CASE WHEN turns THEN ST_X(centre) / 300 + ST_Y(centre) / 450 ELSE atan2(0.6, 0.8) END) turned (angle);
    SELECT avg((group_id IS NOT NULL)::int)
    FROM well_matched LEFT JOIN st_gpu_changes('sample.auerberg_osm', 'displaced', max_shift) USING (a_ids, b_ids);
$$;
CREATE TEMP TABLE recovered AS
SELECT *, pg_temp.share_that_comes_back(metres, turns, max_shift) AS share
FROM (VALUES (0, false, 15), (3, false, 15), (8, false, 15), (12, false, 15), (3, true, 15), (8, true, 15), (12, true, 15)) moves (metres, turns, max_shift);
SELECT *, (SELECT count(*) FROM well_matched) AS of_groups FROM recovered;
SELECT expect('99% of the well matched groups come back after each move', min(share) >= 0.99) FROM recovered;

-- A max_shift that spans thousands of buildings still finds the offset.
SELECT expect('99% come back after a move of 500 m', pg_temp.share_that_comes_back(500, false, 1000) >= 0.99);

-- The EUBUCCO project's labellers voted on which pairs are the same building.
CREATE TEMP TABLE matched AS
SELECT sources, id, (st_gpu_changes_win(geom, is_b, max_shift => 5) OVER (PARTITION BY sources ORDER BY id)).group_id
FROM eubucco.layers;
SELECT eubucco.f1('matched');
SELECT expect('F1 on the labelled buildings is at least 0.95', eubucco.f1('matched') >= 0.95);

DROP TABLE well_matched, displaced, recovered, matched;
DROP FUNCTION pg_temp.share_that_comes_back;
RESET client_min_messages;
