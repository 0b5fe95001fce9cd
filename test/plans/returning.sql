-- Runs a query into a table, under the session's settings, and returns a digest of its rows or of its error.
CREATE FUNCTION digest_of(query text, use_nodes bool) RETURNS text LANGUAGE plpgsql
SET shoal.enable_scan = on SET client_min_messages = warning AS $$
DECLARE
    digest text;
BEGIN
    PERFORM set_config('shoal.enable_scan', use_nodes::text, true);
    EXECUTE 'CREATE UNLOGGED TABLE answer AS ' || query;
    SELECT count(*) || ' ' || coalesce(sum(hashtextextended(whole::text, 0)), 0) INTO digest FROM answer whole;
    DROP TABLE answer;
    RETURN digest;
EXCEPTION WHEN data_exception THEN
    RETURN 'error ' || SQLERRM;
END $$;

-- Returns the number of rows, or the word "error", if the server's own nodes give the same as ours.
CREATE FUNCTION agreed(query text) RETURNS text
RETURN (SELECT CASE WHEN ours = theirs THEN split_part(ours, ' ', 1) ELSE format('%s, not %s', ours, theirs) END
        FROM digest_of(query, true) ours, digest_of(query, false) theirs);

-- Returns those of a plan's nodes that are ours, from the top down.
CREATE FUNCTION our_nodes(query text, options text DEFAULT '') RETURNS SETOF jsonb LANGUAGE plpgsql
SET shoal.enable_scan = on AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE format('EXPLAIN (%s VERBOSE, FORMAT JSON) %s', options, query) INTO plan;
    RETURN QUERY SELECT jsonb_path_query(plan::jsonb, 'strict $.** ? (exists (@."Custom Plan Provider"))');
END $$;

CREATE FUNCTION uses(query text, node text) RETURNS bool
RETURN EXISTS (SELECT FROM our_nodes(query) found WHERE found ->> 'Custom Plan Provider' = node);
