CREATE VIEW groups AS
SELECT change, array_agg(id) FILTER (WHERE NOT is_b) AS a_ids, array_agg(id) FILTER (WHERE is_b) AS b_ids
FROM compared, CAST(attributes -> 'id' AS int) AS id GROUP BY group_id, change;

-- The survey's small errors are enough to make a tiny shed count as moved.
SELECT expect('the changes are those that the survey made',
              every(change = made_as OR (made_as, change) = ('same', 'moved')) AND avg((change = made_as)::int) >= 0.99),
       expect('each building is matched to its own original', every(a_ids = ARRAY[id % 10000] OR made_as = 'new'))
FROM groups JOIN surveyed_buildings ON id = ANY (b_ids);

SELECT expect('the buildings that the survey left out are drawn as they were',
              array_agg(id ORDER BY id) = ARRAY(SELECT id FROM buildings WHERE id % 60 = 0 ORDER BY id))
FROM building_changes AS drawn LEFT JOIN buildings ON ST_Equals(drawn.geom, buildings.geom) WHERE change = 'gone';

CREATE TABLE pairs AS
SELECT drawn.*, a.geom AS a, ST_Translate(b.geom, -dx, -dy) AS b, to_jsonb(a.*) -> 'ogc_fid' <> to_jsonb(b.*) -> 'ogc_fid' AS is_renumbered
FROM building_changes AS drawn JOIN surveyed_buildings AS b ON ST_Equals(drawn.geom, b.geom) JOIN buildings AS a USING (id)
WHERE moved_by IS NOT NULL;

SELECT expect('every pair is drawn where the survey has it', count(*) = (SELECT count(moved_by) FROM building_changes)),
       expect('iou and moved_by are what PostGIS finds after moving b back',
              max(abs(iou - ST_Area(ST_Intersection(a, b)) / ST_Area(ST_Union(a, b)))) < 1e-6
              AND max(abs(moved_by - ST_Distance(ST_Centroid(a), ST_Centroid(b)))) < 1e-6),
       expect('so is outline_distance', max(abs(outline_distance - ST_HausdorffDistance(a, b))) < 1e-6),
       expect('a name depends on the first source alone', every(name = md5(ST_AsBinary(a)) || '-1')),
       expect('the attributes that differ are listed',
              every(changed_attributes IS NOT DISTINCT FROM CASE WHEN is_renumbered THEN 'ogc_fid' END))
FROM pairs;

SELECT expect('each group has a name of its own', count(DISTINCT name) = (SELECT count(*) FROM groups)) FROM building_changes;

SELECT expect('QGIS finds the layer, with its type and SRID', count(*) = 1)
FROM geometry_columns WHERE f_table_name = 'building_changes' AND type = 'MULTIPOLYGON' AND srid = 3067;
