-- Sequences for hidden Markov models: the steps of four elk, one person's answers, and the sensors of an office.
CREATE SCHEMA series;
CREATE TABLE series.elk (animal text, n int, step_km float8, angle float8);
\copy series.elk FROM PROGRAM 'zcat elk.csv.gz' CSV HEADER
CREATE TABLE series.speed (block int, n int, log_rt float8, correct int, payoff float8);
\copy series.speed FROM PROGRAM 'zcat speed.csv.gz' CSV HEADER
CREATE TABLE series.occupancy (part text, ts timestamp, light float8, co2 float8, temperature float8, occupied int);
\copy series.occupancy FROM PROGRAM 'zcat occupancy.csv.gz' CSV HEADER
