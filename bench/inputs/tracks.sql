-- 10,000 tracks with 1,000 steps each, as lengths and turning angles. The animals rest, forage or travel.
CREATE UNLOGGED TABLE tracks AS
SELECT track, numbers AS obs
FROM hmm_columns('{0.4, 0.3, 0.3}', '{{0.94, 0.04, 0.02}, {0.03, 0.94, 0.03}, {0.02, 0.04, 0.94}}', '[
         {"family": "gamma", "mean": [0.1, 0.6, 3], "variance": [0.008, 0.2, 3], "zero": [0.05, 0, 0]},
         {"family": "von_mises", "mean": [3.14, 0, 0], "concentration": [0.4, 1, 5]}]') AS model,
     generate_series(1, (1e4 * :scale)::int) AS track, hmm_sample(model, 1000, track);
