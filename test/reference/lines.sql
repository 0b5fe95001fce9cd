-- The accuracy of st_gpu_line_matches. One set of defaults serves every scene.
SET client_min_messages = warning;

CREATE FUNCTION pg_temp.pairs_in(scene text, max_distance float8) RETURNS TABLE (a_id bigint, b_id bigint) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE OR REPLACE TEMP VIEW scene_a AS SELECT * FROM lines.a WHERE scene = %L;
                    CREATE OR REPLACE TEMP VIEW scene_b AS SELECT * FROM lines.b WHERE scene = %1$L', scene);
    RETURN QUERY SELECT m.a_id, m.b_id FROM st_gpu_line_matches('scene_a', 'scene_b', max_distance) m WHERE m.b_id IS NOT NULL;
END $$;
CREATE TEMP TABLE line_pairs AS SELECT scene, a_id, b_id FROM lines.scenes, pg_temp.pairs_in(scene, max_distance);
CREATE TEMP TABLE line_scores AS SELECT * FROM lines.f1('line_pairs') JOIN lines.scenes USING (scene);
SELECT scene, labelled_by, pairs, round(f1::numeric, 3) AS f1 FROM line_scores ORDER BY scene;
SELECT round(f1, 3) AS pooled_f1, expect('F1 on the scenes that people labelled is at least 0.92', f1 >= 0.92)
FROM (SELECT 2.0 * sum(hits) / sum(pairs + claimed) AS f1 FROM line_scores WHERE labelled_by = 'people') pooled;

CALL lines.simulate('roads.seattle_edges', 32610);
CREATE TEMP TABLE stretches AS
SELECT * FROM st_gpu_line_matches('lines.simulated_a', 'lines.simulated_b', 15) WHERE b_id IS NOT NULL;
SELECT expect('the lines are matched on the expected device', used_the_expected_device());
SELECT slack, shares.*, expect('the simulated roads are matched well', correct >= least_correct AND invented <= 13)
FROM (VALUES (0, 97.5), (5, 99.5)) bounds (slack, least_correct), lines.shares('stretches', slack) shares;

DROP TABLE line_pairs, line_scores, stretches;
RESET client_min_messages;
