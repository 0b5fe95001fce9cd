\ir ../expect.sql

CREATE FUNCTION needs_more_memory(query text) RETURNS bool LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
    RETURN false;
EXCEPTION WHEN out_of_memory THEN
    RETURN true;
END $$;

CREATE FUNCTION shards_asked_at_once(query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    plan text;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO plan;
    RETURN regexp_count(plan, '"Async Capable": true');
END $$;

CREATE FUNCTION have_the_same_rows(a text, b text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    result bool;
BEGIN
    EXECUTE format('WITH a AS MATERIALIZED (%s), b AS MATERIALIZED (%s)
                    SELECT NOT EXISTS ((TABLE a EXCEPT ALL TABLE b) UNION ALL (TABLE b EXCEPT ALL TABLE a))', a, b) INTO result;
    RETURN result;
END $$;
