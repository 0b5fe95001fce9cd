SELECT expect('every building of either source is listed once',
              (SELECT array_agg(id::int ORDER BY id) FROM changes, unnest(a_ids) AS id) = ARRAY(SELECT id FROM buildings ORDER BY id)
              AND (SELECT array_agg(id::int ORDER BY id) FROM changes, unnest(b_ids) AS id) = ARRAY(SELECT id FROM surveyed_buildings ORDER BY id));

-- The survey's small errors are enough to make a tiny shed count as moved.
SELECT expect('the changes are those that the survey made',
              every(change = made_as OR (made_as, change) = ('same', 'moved')) AND avg((change = made_as)::int) >= 0.99),
       expect('each building is matched to its own original', every(a_ids = ARRAY[id % 10000]::bigint[] OR made_as = 'new'))
FROM changes JOIN surveyed_buildings ON id = ANY (b_ids);

SELECT expect('the buildings that the survey left out are gone',
              array_agg(a_ids[1]::int ORDER BY a_ids) = ARRAY(SELECT id FROM buildings WHERE id % 60 = 0 ORDER BY id))
FROM changes WHERE change = 'gone';

SELECT expect('iou and moved_by are what PostGIS finds after moving b back',
              max(abs(iou - ST_Area(ST_Intersection(a.geom, b.geom)) / ST_Area(ST_Union(a.geom, b.geom)))) < 1e-6
              AND max(abs(moved_by - ST_Distance(ST_Centroid(a.geom), ST_Centroid(b.geom)))) < 1e-6)
FROM building_changes AS b JOIN buildings AS a ON a.id = a_ids[1] WHERE moved_by IS NOT NULL;

SELECT expect('QGIS finds the layer, with its type and SRID', count(*) = 1)
FROM geometry_columns WHERE f_table_name = 'building_changes' AND type = 'MULTIPOLYGON' AND srid = 3067;
