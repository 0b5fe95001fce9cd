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
SELECT expect('F1 on the labelled buildings is at least 0.955', eubucco.f1('matched') >= 0.955);

-- Footprints from aerial images are drawn unlike those of governments, and are moved by 12 m here.
CREATE TEMP TABLE unlike AS
SELECT direction, id, (st_gpu_changes_win(ST_Translate(geom, is_b::int * 12 * cos(direction), is_b::int * 12 * sin(direction)),
                                          is_b, max_shift => 15) OVER (PARTITION BY direction ORDER BY id)).group_id
FROM eubucco.layers, generate_series(0, 5) direction WHERE sources = 'gov-msft';
CREATE TEMP TABLE unlike_scores AS
SELECT a.direction, 2.0 * count(*) FILTER (WHERE is_match AND a.group_id = b.group_id)
                    / (count(*) FILTER (WHERE is_match) + count(*) FILTER (WHERE a.group_id = b.group_id)) AS f1
FROM eubucco.pairs JOIN unlike a ON a.id = a_id JOIN unlike b ON b.id = b_id AND b.direction = a.direction
WHERE sources = 'gov-msft' GROUP BY 1;
SELECT round(min(f1), 3) AS least_f1, round(max(f1), 3) AS best_f1, expect('unlike sources are aligned', min(f1) >= 0.94)
FROM unlike_scores;

-- These two French sources are not offset, so aligning can only do harm.
CREATE FUNCTION pg_temp.french_f1(max_shift float8) RETURNS float8 LANGUAGE plpgsql AS $$
BEGIN
    DROP TABLE IF EXISTS french_pairs;
    CREATE TEMP TABLE french_pairs AS
    SELECT a_id, b_id FROM st_gpu_changes('france.bdtopo', 'france.cadastre', max_shift), unnest(a_ids) a_id, unnest(b_ids) b_id;
    RETURN f1 FROM france.f1('french_pairs');
END $$;
SELECT max_shift, f1, expect('the French buildings are matched as GeOxygene matches them', f1 >= least_f1)
FROM (VALUES (0, 0.98), (10, 0.97)) bounds (max_shift, least_f1), pg_temp.french_f1(max_shift) f1;

DROP TABLE well_matched, displaced, recovered, matched, unlike, unlike_scores, french_pairs;
DROP FUNCTION pg_temp.share_that_comes_back;
RESET client_min_messages;
