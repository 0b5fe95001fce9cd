-- A grid of squares, and the same moved by about half a square. All of them form one connected set.
CREATE UNLOGGED TABLE squares_a (id int PRIMARY KEY, geom geometry);
CREATE UNLOGGED TABLE squares_b (id int PRIMARY KEY, geom geometry);
INSERT INTO squares_a
SELECT id, ST_MakeEnvelope(id % 1000, id / 1000, id % 1000 + 1, id / 1000 + 1)
FROM generate_series(0, (5e5 * :scale)::int - 1) id;
INSERT INTO squares_b SELECT id, ST_Translate(geom, 0.5, 0.4) FROM squares_a;
