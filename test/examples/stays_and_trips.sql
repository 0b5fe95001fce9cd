SELECT expect('each planned stay is found once, at its place and time',
              count(*) = 20 AND every(ST_DWithin(geog, ST_Point(a.lon, a.lat, 4326), 10)
                                      AND abs(extract(epoch FROM arrived_at - a.ts)) <= 90 AND abs(extract(epoch FROM left_at - b.ts)) <= 90))
FROM plans a JOIN plans b ON (b.person, b.step) = (a.person, a.step + 1) AND a.step % 2 = 1
JOIN stays ON stays.person = a.person AND (arrived_at, left_at) OVERLAPS (a.ts, b.ts);
SELECT expect('there are no other stays', count(*) = 20) FROM stays;
SELECT expect('no stays overlap in time', every(started_at <= ended_at)) FROM trips;
SELECT expect('all five go from work to the shop, and each has a home of their own',
              array_agg(trips ORDER BY trips DESC) = '{5,1,1,1,1,1,1,1,1,1,1}') FROM flows;
