-- Roads, GPS traces and the routes that were really driven.
CREATE SCHEMA roads;
CREATE TABLE roads.seattle_edges (
    id bigint PRIMARY KEY, source bigint, target bigint, oneway bool, geom geometry(linestring, 4326));
\copy roads.seattle_edges FROM PROGRAM 'zcat seattle_edges.csv.gz' CSV HEADER
CREATE TABLE roads.seattle_fixes (
    trace int, seconds float8, lon float8, lat float8, every_10 bool, every_30 bool,
    ts timestamptz GENERATED ALWAYS AS (to_timestamp(seconds)) STORED,
    geom geometry(point, 4326) GENERATED ALWAYS AS (ST_Point(lon, lat, 4326)) STORED);
\copy roads.seattle_fixes FROM PROGRAM 'zcat seattle_fixes.csv.gz' CSV HEADER
CREATE TABLE roads.seattle_truth (trace int, seq int, edge bigint, forward bool);
\copy roads.seattle_truth FROM PROGRAM 'zcat seattle_truth.csv.gz' CSV HEADER
CREATE TABLE roads.kubicka_edges (LIKE roads.seattle_edges INCLUDING ALL);
\copy roads.kubicka_edges FROM PROGRAM 'zcat kubicka_edges.csv.gz' CSV HEADER
CREATE TABLE roads.kubicka_fixes (LIKE roads.seattle_fixes INCLUDING ALL);
\copy roads.kubicka_fixes FROM PROGRAM 'zcat kubicka_fixes.csv.gz' CSV HEADER
CREATE TABLE roads.kubicka_truth (LIKE roads.seattle_truth INCLUDING ALL);
\copy roads.kubicka_truth FROM PROGRAM 'zcat kubicka_truth.csv.gz' CSV HEADER
ANALYZE;

-- Newson and Krumm's measure: 100 * (length added + length missed) / true length. A road counts whole, in each direction
-- and for each visit. `matched` and `truth` have the columns trace, seq, edge and forward.
CREATE FUNCTION roads.mismatch(matched regclass, truth regclass, edges regclass, OUT percent float8) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        WITH numbered AS (
            SELECT trace, edge, forward, lag((edge, forward)) OVER (PARTITION BY trace ORDER BY seq) AS before FROM %s),
        claims AS (
            SELECT trace, edge, forward, count(*) AS claimed FROM numbered
            WHERE before IS DISTINCT FROM (edge, forward) GROUP BY 1, 2, 3),
        drives AS (SELECT trace, edge, forward, count(*) AS driven FROM %s GROUP BY 1, 2, 3)
        SELECT 100 * sum(metres * abs(coalesce(claimed, 0) - coalesce(driven, 0))) / sum(metres * driven)
        FROM claims FULL JOIN drives USING (trace, edge, forward)
        JOIN %s road ON road.id = edge, ST_Length(geom::geography) metres$sql$, matched, truth, edges) INTO percent;
END $$;
