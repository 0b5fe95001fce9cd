-- Reads EXPLAIN in a form that is the same on every version of the server.
CREATE FUNCTION plan_of(query text, setting text DEFAULT 'SELECT') RETURNS jsonb LANGUAGE plpgsql
SET shoal.enable_scan = on SET max_parallel_workers_per_gather = 0 AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE setting;
    EXECUTE 'EXPLAIN (ANALYZE, VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan;
END $$;

-- Lists the nodes that compute windows, sort or call functions, from the top down.
CREATE FUNCTION nodes(query text, setting text DEFAULT 'SELECT') RETURNS text
RETURN (SELECT string_agg(name, ' < ')
        FROM jsonb_path_query(plan_of(query, setting), 'strict $.** ? (exists (@."Node Type"))') node,
             coalesce(node ->> 'Custom Plan Provider', node ->> 'Node Type') name
        WHERE name ~ 'Shoal|Window|Sort|Function');

-- Returns a line of the first of pg_shoal's nodes.
CREATE FUNCTION detail(query text, key text) RETURNS text
RETURN jsonb_path_query_first(plan_of(query), 'strict $.** ? (exists (@."Custom Plan Provider"))') ->> key;
