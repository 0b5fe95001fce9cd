CREATE TABLE clusters AS
SELECT run, stable_id, array_agg(case_id ORDER BY case_id) AS members FROM history GROUP BY run, stable_id;

SELECT expect('each run has the clusters that PostGIS finds', every(ours IS NOT DISTINCT FROM theirs))
FROM (SELECT DISTINCT run FROM history) AS runs,
     LATERAL (SELECT count(*) AS clusters, sum(cardinality(members)) AS cases FROM clusters WHERE run = runs.run) AS ours,
     LATERAL (SELECT count(DISTINCT cluster_id), count(cluster_id)
              FROM (SELECT ST_ClusterDBSCAN(geom, 8, 4) OVER () AS cluster_id FROM cases
                    WHERE day > run - interval '4 years' AND day <= run) AS labelled) AS theirs;

SELECT expect('an id lasts only while its cluster shares rows with the run before', every(members && earlier))
FROM (SELECT members, lag(members) OVER (PARTITION BY stable_id ORDER BY run) AS earlier FROM clusters) AS steps
WHERE earlier IS NOT NULL;

SELECT expect('a cluster that neither splits nor merges keeps its id', every(new_id = old_id)),
       expect('there are such clusters', count(*) > 5)
FROM (SELECT new.stable_id AS new_id, old.stable_id AS old_id, count(*) OVER (PARTITION BY new) AS parents,
             count(*) OVER (PARTITION BY old) AS children
      FROM clusters AS new JOIN clusters AS old ON old.run = new.run - interval '1 year' AND old.members && new.members) AS links
WHERE parents = 1 AND children = 1;
