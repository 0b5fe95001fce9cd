-- The second survey of the terraces, with one rectangle for each five houses. No polygon looks like one of the first.
CREATE UNLOGGED TABLE blocks AS SELECT id / 5 AS id, ST_Extent(geom)::geometry AS geom FROM terraces_b GROUP BY 1;
