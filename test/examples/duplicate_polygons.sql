-- Bedford was still a city in 2010.
SELECT expect('each unit of either edition is kept once',
              array_agg(name ORDER BY name) = ARRAY(SELECT name FROM counties_2010 ORDER BY name)),
       expect('the newer edition is kept', array_agg(name) FILTER (WHERE edition = 2010) = '{Bedford}')
FROM distinct_districts;

SELECT expect('the copies of a place have one name', max(names) = 1)
FROM (SELECT count(DISTINCT name) AS names FROM districts JOIN copies USING (id) GROUP BY place) AS named;
