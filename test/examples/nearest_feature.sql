SELECT expect('each town has one city', count(*) = (SELECT count(*) FROM towns) AND count(DISTINCT town_id) = count(*))
FROM nearest_city;

-- PostGIS would take too long for all towns.
SELECT expect('PostGIS finds the same cities', every(city_id = nearest.id AND abs(distance / metres - 1) < 1e-3))
FROM nearest_city JOIN towns ON id = town_id,
     LATERAL (SELECT id, ST_Distance(towns.geom, geom) AS metres FROM large_cities ORDER BY metres LIMIT 1) AS nearest
WHERE town_id % 20 = 0;

SELECT expect('PostGIS finds the same counties',
              every(urban_id IS NOT DISTINCT FROM nearest.id AND abs(distance - metres) < 1e-6 IS NOT FALSE)),
       expect('some counties have none', count(urban_id) BETWEEN 1 AND count(*) - 1)
FROM nearest_urban_county JOIN rural_counties AS rural USING (id)
LEFT JOIN LATERAL (SELECT id, ST_Distance(rural.geom, geom) AS metres FROM urban_counties
                   WHERE ST_DWithin(rural.geom, geom, 50000) ORDER BY metres, id LIMIT 1) AS nearest ON true;
