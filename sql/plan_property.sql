-- Random statements give the same rows, in the same order, or the same error, with the plan nodes and without them.
CREATE SCHEMA plans;
SET search_path = plans, public;
\set ECHO none
\o /dev/null
\i test/plans/worn_tables.sql
\i test/plans/random_statements.sql
\o
\set ECHO all
SET shoal.threads = 4;
SELECT setseed(0.13);
-- Under shoal.device = gpu, each tiny partition takes a trip to the card.
CREATE TABLE compared AS
SELECT * FROM compare_plans(CASE current_setting('shoal.device') WHEN 'gpu' THEN 60 ELSE 250 END, writes => true);
SELECT * FROM compared WHERE seen <> expected;
SELECT count(*) FILTER (WHERE expected ~ '^rows [0-9a-f]{32}') > 0.55 * count(*) AS most_give_rows,
       count(*) FILTER (WHERE expected ~ '^22') > 0.02 * count(*) AS some_fail,
       count(*) FILTER (WHERE only_workers_read) > 0.05 * count(*) AS workers_read_some
FROM compared;

SET client_min_messages = warning;
DROP SCHEMA plans CASCADE;
