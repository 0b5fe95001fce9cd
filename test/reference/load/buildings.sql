-- Buildings from three sources, and pairs of them that EUBUCCO's labellers judged.
CREATE SCHEMA eubucco;
CREATE TABLE eubucco.buildings (id text PRIMARY KEY, layer text, neighbourhood text, geom geometry(geometry, 3035));
\copy eubucco.buildings FROM PROGRAM 'zcat eubucco_buildings.csv.gz' CSV HEADER
CREATE TABLE eubucco.pairs (sources text, a_id text, b_id text, votes_for int, votes_against int, is_match bool);
\copy eubucco.pairs FROM PROGRAM 'zcat eubucco_pairs.csv.gz' CSV HEADER
ANALYZE;

-- Each value of `sources` is a pair of layers to match.
CREATE VIEW eubucco.layers AS
SELECT sources, is_b, id, geom
FROM (SELECT DISTINCT sources, side.* FROM eubucco.pairs, LATERAL (VALUES (false, a_id), (true, b_id)) side (is_b, id)) sides
JOIN eubucco.buildings USING (id);

-- A pair is claimed if both buildings have one group_id in `matched`, which also has the columns sources and id.
CREATE FUNCTION eubucco.f1(matched regclass, OUT f1 float8) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format($sql$
        WITH claims AS (
            SELECT pair.* FROM eubucco.pairs pair JOIN %1$s a ON a.sources = pair.sources AND a.id = a_id
                                                  JOIN %1$s b ON b.sources = pair.sources AND b.id = b_id
            WHERE a.group_id = b.group_id)
        SELECT 2.0 * sum(is_match::int) / (count(*) + (SELECT sum(is_match::int) FROM eubucco.pairs)) FROM claims$sql$,
        matched) INTO f1;
END $$;
