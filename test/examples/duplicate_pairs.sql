SELECT expect('no original is removed', count(*) > 100 AND every(original_id NOT IN (SELECT id FROM copies))) FROM copies;

CREATE FUNCTION cosine_distance(a float8[], b float8[]) RETURNS float8
RETURN (SELECT 1 - sum(x * y) / sqrt(sum(x * x) * sum(y * y)) FROM unnest(a, b) AS pixel(x, y));

SELECT expect('each copy is like its original', every(cosine_distance(copy.pixels, original.pixels) <= 0.03))
FROM copies JOIN digits AS copy USING (id) JOIN digits AS original ON original.id = original_id;

-- Every pair would take plain SQL too long, so this takes the pairs among the first rows.
SELECT expect('the pairs are those that plain SQL finds',
              ARRAY(SELECT (earlier_id::int, later_id::int) FROM pairs WHERE later_id <= 200 ORDER BY 1)
              = ARRAY(SELECT (a.id, b.id) FROM digits AS a JOIN digits AS b ON a.id < b.id
                      WHERE b.id <= 200 AND cosine_distance(a.pixels, b.pixels) <= 0.03 ORDER BY 1));
