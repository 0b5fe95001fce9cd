-- Simulates a second survey of the buildings. Each is drawn a little differently, and all lie 4 to 8 m away,
-- in a direction that turns across the town. The column made_as says what else was done to a building.
CREATE TABLE surveyed_buildings AS
WITH planned AS (
    SELECT id, geom, centre, ST_X(centre) AS x, ST_Y(centre) AS y,
           CASE id % 60 WHEN 0 THEN 'gone' WHEN 15 THEN 'moved' WHEN 30 THEN 'reshaped' WHEN 45 THEN 'split'
                        ELSE 'same' END AS made_as
    FROM buildings, ST_Centroid(geom) AS centre
), changed AS (
    SELECT id, made_as, x, y, CASE made_as
               WHEN 'moved' THEN ST_Translate(geom, 0.3 * sqrt(ST_Area(geom)), 0)
               WHEN 'reshaped' THEN ST_Scale(geom, ST_Point(0.6, 1), centre)
               ELSE ST_Translate(ST_Rotate(geom, 0.02 * sin(id), centre), 0.15 * sin(2 * id), 0.15 * sin(3 * id)) END AS geom
    FROM planned WHERE made_as IN ('same', 'moved', 'reshaped')
    UNION ALL
    SELECT id + 10000 * side, made_as, x, y,
           ST_Intersection(geom, ST_MakeEnvelope(x + 500 * (side - 1), y - 500, x + 500 * side, y + 500, 3067))
    FROM planned, generate_series(0, 1) AS side WHERE made_as = 'split'
    UNION ALL
    SELECT id + 10000, 'new', x, y, shed
    FROM planned, ST_Expand(ST_Translate(centre, 0, 25), 4) AS shed
    WHERE id % 30 = 7 AND NOT EXISTS (SELECT FROM buildings WHERE ST_DWithin(geom, shed, 5)))
SELECT id, made_as,
       ST_Multi(ST_Translate(geom, (7 + 3 * sin(y / 400)) * cos(x / 700), (7 + 3 * sin(y / 400)) * sin(x / 700)))::geometry(MultiPolygon, 3067) AS geom
FROM changed;
ALTER TABLE surveyed_buildings ADD PRIMARY KEY (id);
