CREATE TABLE judged AS
SELECT id, digit = usual_digit AS is_right
FROM topics JOIN digits USING (id)
JOIN (SELECT topic, mode() WITHIN GROUP (ORDER BY digit) AS usual_digit FROM topics JOIN digits USING (id) GROUP BY topic) AS usual
    USING (topic);
SELECT expect('each image has one topic', count(*) = (SELECT count(*) FROM digits) AND count(*) = count(DISTINCT id)),
       expect('most images are of the usual digit of their topic', avg(is_right::int) > 0.8),
       expect('so is most of what was noise', avg(is_right::int) FILTER (WHERE cluster_id IS NULL) > 0.6),
       expect('the others have higher outlier scores',
              avg(outlier_score) FILTER (WHERE NOT is_right) > avg(outlier_score) FILTER (WHERE is_right))
FROM judged JOIN clustered USING (id);
