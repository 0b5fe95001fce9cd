SELECT expect('every fix has a position, and no drive breaks', every(piece = 0) AND count(edge_id) = count(*)) FROM matched_drives;
SELECT expect('nearly every fix is on the street that was simulated, or by noise just past its end',
              avg(ST_DWithin(point::geography, way::geography, 15)::int) > 0.98)
FROM matched_drives JOIN drives USING (car, ts) JOIN streets ON osm_id = true_street;
SELECT expect('the speeds are those that were simulated',
              count(*) > 10 AND every(abs(km_per_hour / (0.8 * coalesce(maxspeed, 30)) - 1) < 0.15))
FROM road_speeds JOIN streets USING (osm_id) WHERE seconds >= 60;
SELECT expect('each trip is one line, as long as the distance that was driven',
              count(*) = 30 AND every(GeometryType(geom) = 'LINESTRING' AND abs(ST_Length(geom::geography) - 1000 * km) < 0.01))
FROM trip_lines FULL JOIN car_distances USING (car);
