-- Carries attributes from one layer of roads to another, and lists what each layer lacks. Helsinki's cycleways get
-- the name and the speed limit of the street that they follow.
-- scripts/with-server psql -f examples/line_attributes.sql
\set ON_ERROR_STOP on
\ir data/load.sql

-- The layer that is to get the attributes comes first. Each of its lines is cut where its match changes.
CREATE TABLE cycleway_stretches AS
SELECT row_number() OVER (ORDER BY a_id, a_from)::int AS fid, a_id AS cycleway_id, b_id AS street_id,
       streets.name, streets.maxspeed, length,
       ST_LineSubstring(cycleways.way, a_from, a_to)::geometry(LineString, 4326) AS geom
FROM st_gpu_line_matches('cycleways', 'streets', max_distance => 15, a_id => 'osm_id', b_id => 'osm_id')
JOIN cycleways ON cycleways.osm_id = a_id
LEFT JOIN streets ON streets.osm_id = b_id;

-- To keep the lines whole instead, give each the name that covers most of it, if that is at least half.
CREATE TABLE named_cycleways AS
SELECT DISTINCT ON (cycleway_id) cycleway_id, name
FROM (SELECT cycleway_id, name, sum(length) / sum(sum(length)) OVER (PARTITION BY cycleway_id) AS share
      FROM cycleway_stretches GROUP BY cycleway_id, name) AS shares
WHERE name IS NOT NULL AND share >= 0.5
ORDER BY cycleway_id, share DESC, name;

-- The rows cover only the first layer. So swap the layers to see what the other one lacks.
CREATE TABLE streets_without_cycleway AS
SELECT row_number() OVER (ORDER BY a_id, a_from)::int AS fid, a_id AS street_id, name, length,
       ST_LineSubstring(way, a_from, a_to)::geometry(LineString, 4326) AS geom
FROM st_gpu_line_matches('streets', 'cycleways', max_distance => 15, a_id => 'osm_id', b_id => 'osm_id')
JOIN streets ON osm_id = a_id
WHERE b_id IS NULL;

SELECT coalesce('beside traffic at ' || maxspeed || ' km/h', CASE WHEN street_id IS NULL THEN 'along no street' END,
                'beside traffic without a known limit') AS cycleways, round(sum(length)) AS metres
FROM cycleway_stretches GROUP BY 1 ORDER BY 1;

SELECT name AS street_without_cycleway, round(sum(length)) AS metres
FROM streets_without_cycleway WHERE name IS NOT NULL GROUP BY name ORDER BY metres DESC, name LIMIT 3;
