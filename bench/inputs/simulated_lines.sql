-- Seattle's roads as two sources would draw them, repeated side by side until the first has a million lines.
CALL lines.simulate('roads.seattle_edges', 32610);
CREATE TEMP TABLE copies AS
SELECT copy, 2e5 * (copy % 8) AS x, 2e5 * (copy / 8) AS y
FROM generate_series(0, ceil(1e6 * :scale / (SELECT count(*) FROM lines.simulated_a))::int - 1) copy;
CREATE UNLOGGED TABLE lines_a AS
SELECT row_number() OVER (ORDER BY copy, id) AS id, ST_Translate(geom, x, y) AS geom FROM copies, lines.simulated_a;
CREATE UNLOGGED TABLE lines_b AS
SELECT row_number() OVER (ORDER BY copy, id) AS id, ST_Translate(geom, x, y) AS geom FROM copies, lines.simulated_b;
