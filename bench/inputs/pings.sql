-- The points, moved to longitude and latitude in central Europe at about the same scale.
CREATE UNLOGGED TABLE pings AS
SELECT id, ST_Point(ST_X(geom) / 7e4, 48 + ST_Y(geom) / 11e4, 4326)::geometry(point, 4326) AS geom FROM points;
