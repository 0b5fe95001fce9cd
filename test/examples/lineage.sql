-- Clifton Forge, Bedford and South Boston became towns of their counties in 2001, 2013 and 1995.
SELECT expect('the mergers are those on record, each in its period',
              array_agg(concat_ws(' > ', in_1990, in_2010, in_2016) ORDER BY in_1990)
              = ARRAY['Alleghany, Clifton Forge > Alleghany > Alleghany',
                      'Bedford, Bedford City > Bedford, Bedford > Bedford',
                      'Halifax, South Boston > Halifax > Halifax'])
FROM histories WHERE has_changed;

SELECT expect('every district of every date is in one lineage',
              count(*) = (SELECT count(*) FROM districts) AND count(DISTINCT (year, id)) = count(*))
FROM lineages;

SELECT expect('a lineage without a change keeps its FIPS code', max(codes) = 1)
FROM (SELECT count(DISTINCT id) AS codes FROM lineages JOIN histories USING (lineage) WHERE NOT has_changed GROUP BY lineage) AS counted;
