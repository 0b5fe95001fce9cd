SELECT expect('the stretches are as long as PostGIS finds', max(abs(length - ST_Length(geom::geography))) < 0.01),
       expect('they add up to the cycleways',
              abs(sum(length) - (SELECT sum(ST_Length(way::geography)) FROM cycleways)) < 0.1)
FROM cycleway_stretches;

-- The ends of a stretch lie up to a few metres beyond its last samples.
SELECT expect('each stretch lies beside its street', count(*) > 50 AND every(ST_Covers(ST_Buffer(way::geography, 17), geom)))
FROM cycleway_stretches JOIN streets ON osm_id = street_id;

SELECT expect('a cycleway that is far from all streets has none', count(*) > 5 AND every(street_id IS NULL))
FROM cycleway_stretches JOIN cycleways ON osm_id = cycleway_id
WHERE NOT EXISTS (SELECT FROM streets WHERE ST_DWithin(streets.way::geography, cycleways.way::geography, 15));

SELECT expect('a street that is far from all cycleways is listed whole',
              count(*) > 100 AND every(abs(length - ST_Length(way::geography)) < 0.01 IS TRUE))
FROM streets LEFT JOIN streets_without_cycleway ON street_id = osm_id
WHERE NOT EXISTS (SELECT FROM cycleways WHERE ST_DWithin(streets.way::geography, cycleways.way::geography, 15));

SELECT expect('a whole cycleway is named after a street beside it', count(*) > 20 AND every(EXISTS (
    SELECT FROM streets WHERE streets.name = named.name AND ST_DWithin(streets.way::geography, cycleways.way::geography, 15))))
FROM named_cycleways AS named JOIN cycleways ON osm_id = cycleway_id;
