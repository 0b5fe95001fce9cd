SELECT expect('the squares hold all of the streets',
              abs(sum(metres) - (SELECT sum(ST_Length(geom)) FROM lines)) < 0.01)
FROM street_lengths;

SELECT expect('the pieces are the overlaps that st_gpu_overlaps measures',
              every(abs(coalesce(ST_Area(geom), 0) - coalesce(shared_area, 0)) < 1e-9) AND count(geom) > 133)
FROM pieces FULL JOIN st_gpu_overlaps('counties_old', 'counties_new', a_id => 'id', b_id => 'id')
     ON (old_id, new_id) = (a_id, b_id);
