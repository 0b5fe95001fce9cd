-- 10,000 sensors with 1,000 readings each, which change between three levels every 70 steps.
CREATE UNLOGGED TABLE readings AS
SELECT sensor, ARRAY(SELECT t / 70 % 3 * 2 + sqrt(-2 * ln(1 - random())) * sin(2 * pi() * random())
                     FROM generate_series(1000 * sensor, 1000 * sensor + 999) t) AS obs
FROM generate_series(0, (1e4 * :scale)::int - 1) sensor;
