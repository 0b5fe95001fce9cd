-- gpu_components.
CREATE SCHEMA components;
SET search_path = components, public;

-- There is one set of ids. A NULL end adds the other end, and numbers follow the window's order.
SELECT n, a, b, gpu_components(a, b) OVER (ORDER BY n) AS ascending,
       gpu_components(a, b) OVER (ORDER BY n DESC ROWS CURRENT ROW) AS descending,
       gpu_components(a, b) OVER (PARTITION BY n % 2 ORDER BY n) AS partitioned
FROM (VALUES (1, 1, 2), (2, 7, NULL), (3, NULL, NULL), (4, 2, 3), (5, NULL, 7), (6, -4, -4), (7, 9, 3), (8, NULL, 8))
     v (n, a, b)
ORDER BY n;

-- Random links, as ids of many types, against a recursive query
CREATE TABLE links AS
SELECT n, n % 3 AS part, nullif(abs(hashint4(n)) % 900, 5) AS a, CASE WHEN n % 11 > 0 THEN abs(hashint4(-n)) % 900 END AS b
FROM generate_series(1, 1500) n;
CREATE TABLE expected AS
WITH RECURSIVE edges AS (
    SELECT part, x, y FROM links, LATERAL (VALUES (a, b), (b, a)) ends (x, y) WHERE x + y IS NOT NULL
), reach (n, part, x) AS (
    SELECT n, part, coalesce(a, b) FROM links UNION SELECT n, part, y FROM reach JOIN edges USING (part, x)
), lowest AS (
    SELECT n, part, min(x) AS root FROM reach GROUP BY n, part HAVING min(x) IS NOT NULL
)
SELECT n, dense_rank() OVER (PARTITION BY part ORDER BY first) - 1 AS component
FROM (SELECT n, part, min(n) OVER (PARTITION BY part, root) AS first FROM lowest) firsts;
SELECT count(*), max(component) FROM expected;

CREATE DOMAIN code AS varchar(20);
CREATE FUNCTION mistakes(a text, b text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE mistakes bigint;
BEGIN
    EXECUTE format('SELECT count(*) FILTER (WHERE found IS DISTINCT FROM component)
                    FROM (SELECT n, gpu_components(%s, %s) OVER (PARTITION BY part ORDER BY n) AS found FROM links) l
                    LEFT JOIN expected USING (n)', a, b) INTO mistakes;
    RETURN mistakes;
END $$;
CREATE TABLE forms (a text, b text);
INSERT INTO forms VALUES
    ('a', 'b'), ('-a::int2', '-b::int2'), ('a::int2', 'b::int8'), ('(-a)::oid', '(-b)::text::oid'),
    ('a::text::xid', 'b::text::xid'), ('a::text', 'b::text'), ('a::text::code', 'b::text'),
    ('md5(a::text)::uuid', 'md5(b::text)::uuid'), ('a::numeric(9, 1)', 'b::numeric(9, 3)'),
    ('-a::float8', '(-b)::float4'), ('a::char(9)', 'b::char(4)'), ('a::money', 'b::money'),
    ('date ''2000-01-01'' + a', 'date ''2000-01-01'' + b'), ('a * interval ''1 day''', 'b * interval ''24 hours'''),
    ('nullif(ARRAY[a], ''{NULL}'')', 'nullif(ARRAY[b], ''{NULL}'')'), ('ST_Point(a, 0)', 'ST_Point(b, 0)'),
    ('CASE WHEN a >= 0 THEN (a / 9, a % 9) END', 'CASE WHEN b >= 0 THEN (b / 9, b % 9) END');
SELECT a, b, mistakes(a, b) FROM forms;
SET shoal.enable_scan = off;
SELECT sum(mistakes(a, b)) AS mistakes_under_window_agg FROM forms;
SELECT used_the_expected_device();
RESET shoal.enable_scan;

-- A long id is the same node whether it is stored compressed, out of line or plain
CREATE TABLE long_ids (n int, a text, b text);
ALTER TABLE long_ids ALTER b SET STORAGE EXTERNAL;
INSERT INTO long_ids SELECT n, repeat('x', 9000) || a, repeat('x', 9000) || b
FROM (VALUES (1, 1, 2), (2, 5, 6), (3, 2, 3), (4, 4, 5)) v (n, a, b);
SELECT n, gpu_components(a, b) OVER w AS stored, gpu_components(a || '', b) OVER w AS mixed
FROM long_ids WINDOW w AS (ORDER BY n);

-- Equality is that of the type
CREATE EXTENSION citext;
SELECT a, b, gpu_components(a, b) OVER w AS as_text, gpu_components(a::citext, b::citext) OVER w AS as_citext
FROM (VALUES ('Ann', 'Bob'), ('BOB', 'Cy')) v (a, b) WINDOW w AS (ORDER BY a);

SELECT gpu_components(NULL, NULL) OVER () AS without_ends;
SELECT gpu_components('1'::json, '2'::json) OVER ();

SET client_min_messages = warning;
DROP SCHEMA components CASCADE;
