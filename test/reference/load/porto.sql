-- Taxis in Porto in 2013, on OpenStreetMap's lines of 2020. Their true routes are not known, and the fixes show that
-- many turns which the later map forbids were really made.
CREATE SCHEMA porto;
-- These are all rows of osm2pgsql's planet_osm_line, whether they are roads or not.
CREATE TABLE porto.lines (
    osm_id bigint, highway text, oneway text, junction text, access text, maxspeed text, bicycle text, foot text,
    railway text, waterway text, geom geometry(linestring, 4326));
\copy porto.lines FROM PROGRAM 'zcat porto_lines.csv.gz' CSV HEADER
CREATE TABLE porto.restrictions (from_id bigint, to_id bigint, kind text, via geometry(point, 4326));
\copy porto.restrictions FROM PROGRAM 'zcat porto_restrictions.csv.gz' CSV HEADER
CREATE TABLE porto.fixes (
    trip int, taxi int, seconds bigint, lon float8, lat float8,
    ts timestamptz GENERATED ALWAYS AS (to_timestamp(seconds)) STORED,
    geom geometry(point, 4326) GENERATED ALWAYS AS (ST_Point(lon, lat, 4326)) STORED);
\copy porto.fixes FROM PROGRAM 'zcat porto_fixes.csv.gz' CSV HEADER
-- Valhalla 3.9.1 found these lengths, with and without the restrictions (costing taxi, search_radius 50, gps_accuracy
-- 10). A trip is whole if no fix was dropped and the route has no gap.
CREATE TABLE porto.valhalla (trip int, restricted bool, metres float8, whole bool);
\copy porto.valhalla FROM PROGRAM 'zcat porto_valhalla.csv.gz' CSV HEADER
ANALYZE;

CREATE VIEW porto.car_roads AS
SELECT osm_id, geom, CASE WHEN oneway IS NULL AND junction = 'roundabout' THEN 'yes' ELSE oneway END AS oneway
FROM porto.lines
WHERE replace(highway, '_link', '') = ANY ('{motorway,trunk,primary,secondary,tertiary,unclassified,residential,living_street,service}');

-- `matches` has trip, ts and the fields of a road_match. A fast step needs over 150 km/h along its path, and is a detour
-- if the straight line between its fixes does not. Lengths are compared on those trips of 200 m or more that Valhalla
-- matched whole, and alike in both of its runs.
CREATE FUNCTION porto.summary(
    matches regclass, OUT fast_steps bigint, OUT fast_detours bigint, OUT unmatched_fixes bigint, OUT broken_trips bigint,
    OUT compared_trips bigint, OUT within_10_percent bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        WITH steps AS (
            SELECT trip, piece, ST_Length(path::geography) AS metres, (seconds - lag(seconds) OVER w) * 150 / 3.6 AS reach,
                   ST_Distance(fix.geom::geography, lag(fix.geom::geography) OVER w) AS straight
            FROM %s JOIN porto.fixes fix USING (trip, ts) WHERE edge_id IS NOT NULL WINDOW w AS (PARTITION BY trip ORDER BY ts)),
        trips AS (
            SELECT trip, count(*) AS fixes, max(piece) AS last_piece, sum(metres) AS metres, sum((metres > reach)::int) AS fast,
                   sum((metres > reach AND straight <= reach)::int) AS detours
            FROM steps GROUP BY trip),
        agreed AS (
            SELECT trip, metres AS theirs FROM porto.valhalla WHERE whole AND restricted AND metres >= 200
            INTERSECT SELECT trip, metres FROM porto.valhalla WHERE whole AND NOT restricted)
        SELECT sum(fast), sum(detours), (SELECT count(*) FROM porto.fixes) - sum(fixes), sum((last_piece > 0)::int),
               count(theirs), sum((abs(metres - theirs) <= 0.1 * theirs)::int)
        FROM trips FULL JOIN agreed USING (trip)$sql$, matches)
    INTO fast_steps, fast_detours, unmatched_fixes, broken_trips, compared_trips, within_10_percent;
END $$;
