-- One commune's buildings from two sources. The links are the answer of a program, GeOxygene, and not a person's.
CREATE SCHEMA france;
CREATE TABLE france.bdtopo (id int PRIMARY KEY, geom geometry(polygon, 2154));
\copy france.bdtopo FROM PROGRAM 'zcat france_bdtopo.csv.gz' CSV HEADER
CREATE TABLE france.cadastre (id int PRIMARY KEY, light bool, geom geometry(polygon, 2154));
\copy france.cadastre FROM PROGRAM 'zcat france_cadastre.csv.gz' CSV HEADER
CREATE TABLE france.links (a_id int, b_id int);
\copy france.links FROM PROGRAM 'zcat france_links.csv.gz' CSV HEADER
ANALYZE;

-- `result` has the columns a_id, from bdtopo, and b_id, from cadastre.
CREATE FUNCTION france.f1(result regclass, OUT links bigint, OUT claimed bigint, OUT hits bigint, OUT f1 float8)
LANGUAGE plpgsql AS $$
BEGIN
    links := count(*) FROM france.links;
    EXECUTE format($sql$
        SELECT count(*), count(*) FILTER (WHERE (a_id, b_id) IN (TABLE france.links))
        FROM (SELECT DISTINCT a_id, b_id FROM %s) claims$sql$, result) INTO claimed, hits;
    f1 := 2.0 * hits / (links + claimed);
END $$;
