SELECT expect('all shards match at once', shards_asked_at_once('TABLE matches') = 3),
       expect('the pairs are those of PostGIS', have_the_same_rows('TABLE nearby_fixes', $$
           SELECT car, osm_id, count(*) FROM drives JOIN streets ON ST_DWithin(geom::geography, way::geography, 10) GROUP BY 1, 2$$));
CREATE VIEW plain_streets AS SELECT osm_id, oneway, way FROM streets;
SELECT expect('the matches are those of one server', have_the_same_rows('TABLE matches', $$
    SELECT car, ts, (m).edge_id, (m).driven
    FROM (SELECT *, st_gpu_mapmatch(geom, ts, 'plain_streets', road_id => 'osm_id') OVER (PARTITION BY car ORDER BY ts) AS m
          FROM drives) matched$$));
