-- 10,000 sensors with 1,000 readings each, which change between three levels every 70 steps.
CREATE UNLOGGED TABLE readings AS
SELECT t / 1000 AS sensor, t, t / 70 % 3 * 2 + sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random()) AS x
FROM generate_series(0, (1e7 * :scale)::int - 1) t;

CREATE TABLE levels AS
SELECT hmm_gaussian('{0.4,0.3,0.3}', '{{0.98,0.01,0.01},{0.01,0.98,0.01},{0.01,0.01,0.98}}', '{0,2,4}', '{1,1,1}') AS model;
