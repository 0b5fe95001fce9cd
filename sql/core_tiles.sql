-- shoal_tiles.
\set SHOW_CONTEXT never
CREATE FUNCTION pg_temp.cells(geom geometry, size float8, margin float8 DEFAULT 0) RETURNS text
RETURN (SELECT string_agg(format('(%s %s)%s', (tile >> 31) - 2 ^ 30, tile % (1::bigint << 31) - 2 ^ 30, repeat('*', is_own::int)), ' ')
        FROM shoal_tiles(geom, size, margin));

-- Squares are half open, and a star marks the row's own
SELECT wkt, margin, pg_temp.cells(wkt, 10, margin) FROM (VALUES
    ('POINT(0 10)', 0), ('POINT(-0.5 9.5)', 0), ('POINT(1 5)', 1), ('POINT(9 5)', 1), ('POINT Z(0.5 0.5 99)', 1),
    ('LINESTRING(25 5, 5 10)', 0), ('GEOMETRYCOLLECTION(POINT EMPTY, POINT(15 15))', 0),
    ('CIRCULARSTRING(1 8, 2 9.9, 9 8)', 0), ('POINT EMPTY', 99), ('MULTIPOLYGON EMPTY', 0), (NULL, 99)) given (wkt, margin);

-- Random boxes meet the squares that a search of the whole grid finds
SELECT setseed(0.19);
CREATE TEMP TABLE boxes AS
SELECT id, x, y, x + floor(random() * 9) AS right_x, y + floor(random() * 9) AS top_y, floor(random() * 6) AS margin
FROM (SELECT id, floor(random() * 40) - 20 AS x, floor(random() * 40) - 20 AS y FROM generate_series(1, 300) id) corners;
SELECT count(*) AS boxes, count(*) FILTER (WHERE pg_temp.cells(ST_MakeLine(ST_Point(x, y), ST_Point(right_x, top_y)), 4, margin) = (
    SELECT string_agg(format('(%s %s)%s', i, j, CASE WHEN x - 4 * i BETWEEN 0 AND 3 AND y - 4 * j BETWEEN 0 AND 3 THEN '*' END), ' ' ORDER BY i, j)
    FROM generate_series(-9, 9) i, generate_series(-9, 9) j
    WHERE 4 * i - margin <= right_x AND x < 4 * i + 4 + margin AND 4 * j - margin <= top_y AND y < 4 * j + 4 + margin)) AS agree
FROM boxes;

-- Errors
SELECT * FROM shoal_tiles('POINT(0 0)', 0);
SELECT * FROM shoal_tiles('POINT(0 0)', 'NaN');
SELECT * FROM shoal_tiles('POINT(0 0)', NULL);
SELECT * FROM shoal_tiles('POINT(0 0)', 1, -1);
SELECT * FROM shoal_tiles(ST_Point('Infinity', 0), 1);
SELECT * FROM shoal_tiles('POINT(0 -2e9)', 1);
SELECT * FROM shoal_tiles('POINT(0 0)', 1, 500);
