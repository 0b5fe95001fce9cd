SELECT expect('the links are the pairs that PostGIS finds',
              every((entrance IS NOT NULL AND e IS NOT NULL) IS TRUE) AND count(*) > 500)
FROM (SELECT * FROM links WHERE building IS NOT NULL) linked
     FULL JOIN (SELECT e.id AS e, b.id AS b FROM entrances e JOIN buildings b ON ST_DWithin(e.geom, b.geom, 8)) near
     ON (entrance, building) = (e, b);

SELECT expect('links that share an end are in one group', every(x.group_id = y.group_id))
FROM links x JOIN links y ON x.entrance = y.entrance OR x.building = y.building;
SELECT expect('every entrance has a group', count(DISTINCT entrance) = (SELECT count(*) FROM entrances))
FROM links WHERE group_id IS NOT NULL;
