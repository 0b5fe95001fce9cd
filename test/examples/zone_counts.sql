CREATE INDEX ON zones USING gist (geom);
SELECT expect('every zone is there', (SELECT count(*) FROM zone_counts) = (SELECT count(*) FROM zones));
SELECT expect('each zone has the towns that PostGIS finds',
              every(towns = coalesce(by_postgis, 0)) AND sum(towns) > 6000)
FROM zone_counts LEFT JOIN (SELECT zones.id, count(*) AS by_postgis
                            FROM cities JOIN zones ON ST_Intersects(zones.geom, ST_Transform(cities.geom, 3035))
                            GROUP BY zones.id) counted USING (id);
