-- Pairs of line layers, in metres and without an SRID, and which of their lines are the same thing. Each scene has a
-- projection of its own. `pairs` holds all matches of a labelled line of a, and says nothing of the other lines.
CREATE SCHEMA lines;
CREATE TABLE lines.scenes (scene text PRIMARY KEY, what text, labelled_by text, max_distance float8);
\copy lines.scenes FROM PROGRAM 'zcat lines_scenes.csv.gz' CSV HEADER
CREATE TABLE lines.a (scene text, id int PRIMARY KEY, labelled bool, geom geometry(linestring));
\copy lines.a FROM PROGRAM 'zcat lines_a.csv.gz' CSV HEADER
CREATE TABLE lines.b (scene text, id int PRIMARY KEY, geom geometry(linestring));
\copy lines.b FROM PROGRAM 'zcat lines_b.csv.gz' CSV HEADER
CREATE TABLE lines.pairs (scene text, a_id int, b_id int);
\copy lines.pairs FROM PROGRAM 'zcat lines_pairs.csv.gz' CSV HEADER
ANALYZE;

-- `result` has the columns scene, a_id and b_id.
CREATE FUNCTION lines.f1(result regclass) RETURNS TABLE (scene text, pairs bigint, claimed bigint, hits bigint, f1 float8)
LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY EXECUTE format($sql$
        WITH claims AS (
            SELECT DISTINCT scene, a_id, b_id FROM %s WHERE (scene, a_id) IN (SELECT scene, id FROM lines.a WHERE labelled)),
        counts AS (
            SELECT scene, count(pairs) AS pairs, count(claims) AS claimed, count(pairs.a_id + claims.a_id) AS hits
            FROM lines.pairs FULL JOIN claims USING (scene, a_id, b_id) GROUP BY scene)
        SELECT *, 2 * hits::float8 / (pairs + claimed) FROM counts ORDER BY scene$sql$, result);
END $$;

-- Makes lines.simulated_a, simulated_b and simulated_truth from roads with the columns id and geom. Match them with a
-- max_distance of 15.
--   a: the roads, merged through their junctions and cut anew into lengths of 100 to 400 m.
--   b: the roads, simplified by 2 m and moved smoothly by 3 to 5 m, with up to 1 m of noise. Half are reversed.
-- Each layer loses a twentieth of its lines. Where the true line of b was lost, the truth's b_id is NULL.
CREATE PROCEDURE lines.simulate(roads regclass, metric_srid int, seed int DEFAULT 1) LANGUAGE plpgsql
SET client_min_messages = warning AS $$
BEGIN
    DROP TABLE IF EXISTS lines.simulated_a, lines.simulated_b, lines.simulated_truth, pg_temp.road, pg_temp.street, pg_temp.cut;
    EXECUTE format($sql$
        CREATE OR REPLACE FUNCTION pg_temp.draw(text) RETURNS float8
        RETURN ('x' || left(md5('%s ' || $1), 7))::bit(28)::int / 2 ^ 28;
        CREATE TEMP TABLE road AS
        SELECT min(id) AS id, (array_agg(line ORDER BY id))[1] AS geom
        FROM %s, ST_SetSRID(ST_SnapToGrid(ST_Transform(geom, %s), 0.01), 0) line
        WHERE NOT ST_IsClosed(line) GROUP BY ST_AsBinary(ST_Normalize(line));
        CREATE INDEX ON road USING gist (geom)$sql$, seed, roads, metric_srid);

    -- Roads that run mostly east and west merge apart from the others, so that streets pass through crossings.
    CREATE TEMP TABLE street AS
    SELECT row_number() OVER (ORDER BY ST_AsBinary(line)) AS number, line, ST_Length(line) AS metres
    FROM (SELECT ST_LineMerge(ST_Collect(geom ORDER BY id)) AS merged FROM road
          GROUP BY abs(sin(ST_Azimuth(ST_StartPoint(geom), ST_EndPoint(geom)))) > sqrt(0.5)) halves,
         ST_Dump(merged) part, ST_Normalize(part.geom) line;
    ANALYZE road, street;
    CREATE TEMP TABLE cut AS
    SELECT row_number() OVER (ORDER BY number, i) AS id, number, metres * i / parts AS start, metres / parts AS length,
           ST_LineSubstring(line, i::float8 / parts, (i + 1.0) / parts) AS geom
    FROM street, CAST(ceil(metres / (100 + 300 * pg_temp.draw('cut' || number))) AS int) parts, generate_series(0, parts - 1) i
    WHERE pg_temp.draw(format('a%s %s', number, i)) >= 0.05;

    CREATE TABLE lines.simulated_b (id bigint PRIMARY KEY, geom geometry);
    INSERT INTO lines.simulated_b
    SELECT id, CASE WHEN pg_temp.draw('way' || id) < 0.5 THEN ST_Reverse(moved) ELSE moved END
    FROM road, LATERAL (
        SELECT ST_MakeLine(ST_Point(x + shift * cos(heading) + 2 * pg_temp.draw('x' || place) - 1,
                                    y + shift * sin(heading) + 2 * pg_temp.draw('y' || place) - 1) ORDER BY path) AS moved
        FROM ST_DumpPoints(ST_Simplify(road.geom, 2, true)) vertex, ST_X(vertex.geom) x, ST_Y(vertex.geom) y,
             concat(round(100 * x), ' ', round(100 * y)) place, float8(4 + sin(x / 310 + y / 470 + seed)) shift,
             float8(seed + 2 * sin(x / 900) + 2 * cos(y / 700)) heading) line
    WHERE pg_temp.draw('b' || id) >= 0.05;

    -- The stretches of a few rings and overlapping roads do not add up to their line, which is then left out.
    CREATE TABLE lines.simulated_truth AS
    WITH spans AS (
        SELECT number, road.id, middle - half AS first, middle + half AS last
        FROM street JOIN road ON ST_Covers(line, geom), float8(ST_Length(geom) / 2) half,
             float8(metres * ST_LineLocatePoint(line, ST_LineInterpolatePoint(geom, 0.5))) middle),
    stretches AS (
        SELECT cut.id AS a_id, b.id AS b_id, greatest(0, (first - start) / length) AS a_from,
               least(1, (last - start) / length) AS a_to
        FROM spans JOIN cut USING (number) LEFT JOIN lines.simulated_b b ON b.id = spans.id
        WHERE last - start > 0.001 AND start + length - first > 0.001)
    SELECT a_id, b_id, a_from, a_to
    FROM (SELECT *, sum(a_to - a_from) OVER (PARTITION BY a_id) AS covered FROM stretches) summed WHERE abs(covered - 1) < 1e-4;
    CREATE TABLE lines.simulated_a (id bigint PRIMARY KEY, geom geometry);
    INSERT INTO lines.simulated_a SELECT id, geom FROM cut WHERE id IN (SELECT a_id FROM lines.simulated_truth);
    ANALYZE lines.simulated_a, lines.simulated_b, lines.simulated_truth;
END $$;

-- `result` has a_id, b_id, a_from and a_to. The first three shares are percent of the length that has a true line, and
-- `invented` is percent of the length that has none. The shift moves b's joints along the road, so `slack` metres at
-- each end of a true stretch can be ignored.
CREATE FUNCTION lines.shares(
    result regclass, slack float8 DEFAULT 0, OUT correct float8, OUT wrong float8, OUT missed float8, OUT invented float8)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        WITH truth AS (
            SELECT a_id, b_id, metres, a_from + $1 / metres AS first, a_to - $1 / metres AS last
            FROM lines.simulated_truth JOIN lines.simulated_a ON id = a_id, ST_Length(geom) metres),
        stretches AS (
            SELECT truth.b_id IS NULL AS is_lost, max(metres * (last - first)) AS length,
                   sum(overlap) FILTER (WHERE found.b_id IS NOT NULL) AS claimed,
                   sum(overlap) FILTER (WHERE found.b_id = truth.b_id) AS hit
            FROM truth LEFT JOIN %s found USING (a_id), float8(metres * greatest(0, least(last, a_to) - greatest(first, a_from))) overlap
            WHERE first < last GROUP BY a_id, truth.b_id, first),
        shares AS (
            SELECT is_lost, 100 * coalesce(sum(claimed), 0) / sum(length) AS claimed, 100 * coalesce(sum(hit), 0) / sum(length) AS hit
            FROM stretches GROUP BY is_lost)
        SELECT kept.hit, kept.claimed - kept.hit, 100 - kept.claimed, lost.claimed
        FROM shares kept LEFT JOIN shares lost ON lost.is_lost WHERE NOT kept.is_lost$sql$, result)
    INTO correct, wrong, missed, invented USING slack;
END $$;
