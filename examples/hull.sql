-- Defines hull_of(points, metres), which other examples use. It returns the convex hull of points in longitude
-- and latitude, widened by a margin. The points may lie on both sides of the antimeridian or around a pole.
--
-- ST_ConvexHull works in a plane, where 179°E and 179°W are far apart. So the points are first projected onto a
-- plane that touches the Earth at their centre. In this gnomonic projection, a straight line is a great circle.
CREATE FUNCTION hull_of(points geometry, metres float8) RETURNS geography
RETURN (
    SELECT ST_Transform(ST_Buffer(ST_ConvexHull(ST_Transform(points, plane)), metres), plane, 4326)::geography
    FROM CAST(ST_Centroid(points::geography) AS geometry) AS centre,
         format('+proj=gnom +R=6371000 +lon_0=%s +lat_0=%s', ST_X(centre), ST_Y(centre)) AS plane);
