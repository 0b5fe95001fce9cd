-- Each kind of job on the samples: scripts/with-server psql -f examples/demo.sql
\set QUIET on
\set ON_ERROR_STOP on
\pset pager off
\pset footer off
\ir data/load.sql

-- Left at auto, shoal.device would keep samples this small on the CPU.
SELECT bool_and(usable) AS has_gpu FROM shoal_devices() WHERE device = 'gpu' \gset
\if :has_gpu
SET shoal.device = gpu;
\endif

-- Reports on the statement before it.
\set say_device 'SELECT upper(device) AS device FROM shoal_last_run() \\gset \\echo Ran on the :device.'

\echo
\echo '1. Polygon matching. Which of Virginia''s counties and cities have merged since the early 1990s?'
\echo
SELECT relation,
       (SELECT string_agg(name, ' + ' ORDER BY id) FROM counties_old WHERE id = ANY (a_ids)) AS was,
       (SELECT string_agg(name, ' + ' ORDER BY id) FROM counties_new WHERE id = ANY (b_ids)) AS is_now,
       round(iou::numeric, 2) AS iou
FROM st_gpu_cocluster('counties_old', 'counties_new', min_overlap => 0.7, srid => 3968, a_id => 'id', b_id => 'id')
WHERE relation = 'n:1'
ORDER BY cluster_id;
:say_device

\echo
\echo '2. Changes. How does a simulated survey differ from the map of Kotka''s buildings, once its offset is removed?'
\echo
SELECT change, count(*) AS groups
FROM st_gpu_changes('buildings', 'surveyed_buildings', max_shift => 15)
GROUP BY change
ORDER BY groups DESC, change;
:say_device

\echo
\echo '3. Line matching. Which of Helsinki''s streets have the most cycleway along them?'
\echo
SELECT name, round(sum(length)) AS metres
FROM st_gpu_line_matches('cycleways', 'streets', max_distance => 15, b_id => 'osm_id') JOIN streets ON osm_id = b_id
WHERE name IS NOT NULL
GROUP BY name
ORDER BY metres DESC, name
LIMIT 3;
:say_device

\echo
\echo '4. A spatial join. Which hexagons of a grid over Europe hold the most towns?'
\echo
SELECT (array_agg(name ORDER BY population DESC, id))[1] AS around, count(*) AS towns
FROM ST_HexagonGrid(60000, ST_MakeEnvelope(2.6e6, 1.4e6, 7.4e6, 5.2e6, 3035)) AS zones
JOIN cities ON st_gpu_intersects(zones.geom, ST_Transform(cities.geom, 3035))
GROUP BY i, j
ORDER BY towns DESC, around
LIMIT 3;
:say_device

\echo
\echo '5. DBSCAN. Where in Europe do towns crowd together, with ten or more within 15 km?'
\echo
SELECT (array_agg(name ORDER BY population DESC, id))[1] AS around, count(*) AS towns
FROM (SELECT id, name, population,
             gpu_dbscan(ST_Transform(geom, 3035), eps => 15000, minpoints => 10) OVER (ORDER BY id) AS cluster_id
      FROM cities) AS labelled
WHERE cluster_id IS NOT NULL
GROUP BY cluster_id
ORDER BY towns DESC, around
LIMIT 5;
:say_device

\echo
\echo '6. HDBSCAN. Where do Sweden''s towns crowd together, with no distance given?'
\echo
SELECT (array_agg(name ORDER BY population DESC, id))[1] AS around, count(*) AS towns
FROM (SELECT id, name, population, gpu_hdbscan(geom::geography, min_cluster_size => 5) OVER () AS cluster_id
      FROM cities WHERE country = 'SE') AS labelled
WHERE cluster_id IS NOT NULL
GROUP BY cluster_id
ORDER BY towns DESC, around;
:say_device

\echo
\echo '7. Nearest neighbours. Which towns are farthest from any other?'
\echo
CREATE VIEW towns AS SELECT id, geom::geography FROM cities;
SELECT town.name AS town, nearest.name AS nearest, round(distance / 1000) AS km
FROM gpu_knn('towns', a_id => 'id')
JOIN cities AS town ON town.id = a_id JOIN cities AS nearest ON nearest.id = b_id
ORDER BY distance DESC, a_id
LIMIT 3;
:say_device

\echo
\echo '8. Hidden Markov models. Which stretches of the genome of phage lambda are rich in G and C?'
\echo
SELECT (ARRAY['AT-rich', 'GC-rich'])[state] AS state, first_step, last_step
FROM genomes,
     hmm_categorical(start => '{0.5, 0.5}',
                     transition => '{{0.9998, 0.0002}, {0.0001, 0.9999}}',
                     emission => '{{0.28, 0.21, 0.22, 0.29}, {0.24, 0.25, 0.29, 0.22}}',
                     symbols => ARRAY['A', 'C', 'G', 'T']) AS model,
     hmm_segments(hmm_viterbi(string_to_array(bases, NULL), model))
ORDER BY first_step;
:say_device

\echo
\echo '9. Forecasts. How warm will Seattle be after the last day of 2015, in degrees Celsius?'
\echo
WITH series AS (SELECT array_agg(temp_max ORDER BY day) AS obs FROM weather),
     fitted AS (SELECT hmm_fit(temp_max, 3 ORDER BY day) AS model FROM weather)
SELECT step AS days_ahead, round(mean[1]) AS mean, round(sqrt(variance[1])) AS deviation
FROM series, fitted, hmm_forecast(hmm_advance(obs, model), 90)
WHERE step IN (1, 7, 90);
:say_device

\echo
\echo '10. Map matching. Which of Helsinki''s streets did most of 30 simulated cars drive on?'
\echo
SELECT name, count(DISTINCT car) AS cars
FROM (SELECT car, st_gpu_mapmatch(geom, ts, 'streets', road_id => 'osm_id') OVER (PARTITION BY car ORDER BY ts) AS m
      FROM drives) AS matched,
     unnest((m).route) AS entered (osm_id) JOIN streets USING (osm_id)
GROUP BY name
ORDER BY cars DESC, name
LIMIT 3;
:say_device

\echo
\echo 'Devices:'
\echo
SELECT device, name, usable, detail FROM shoal_devices();
