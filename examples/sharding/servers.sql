-- Makes this server the coordinator of the shards in the psql variable `hosts`, such as '{gpu1.example,gpu2.example}'.
CREATE EXTENSION postgres_fdw;
CREATE EXTENSION dblink;

CREATE TABLE shards AS
SELECT (n - 1)::int AS shard, 'shard_' || n - 1 AS server, host FROM unnest(:'hosts'::text[]) WITH ORDINALITY AS given (host, n);

-- With async_capable, the shards work at the same time.
SELECT format($$CREATE SERVER %I FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host %L, dbname %L, async_capable 'true', fetch_size '10000', batch_size '1000')$$,
              server, host, current_database()),
       format('CREATE USER MAPPING FOR CURRENT_USER SERVER %I', server)
FROM shards \gexec

-- Runs a command on every shard. postgres_fdw itself sends only queries and rows.
CREATE PROCEDURE on_shards(command text) LANGUAGE sql AS $$
    SELECT count(dblink_exec(server, command)) FROM shards
$$;

-- Makes a table here whose partitions are the shards' tables or views of that name. Rows with the same key are on
-- the same shard, in all such tables.
CREATE PROCEDURE distribute(relation text, key text, columns text) LANGUAGE plpgsql AS $$
DECLARE
    part shards;
BEGIN
    EXECUTE format('CREATE TABLE %I (%s) PARTITION BY HASH (%I)', relation, columns, key);
    FOR part IN TABLE shards LOOP
        EXECUTE format('CREATE FOREIGN TABLE %I PARTITION OF %I FOR VALUES WITH (MODULUS %s, REMAINDER %s)
                        SERVER %I OPTIONS (table_name %L)',
                       relation || '_' || part.shard, relation, (SELECT count(*) FROM shards), part.shard, part.server, relation);
    END LOOP;
END $$;

CALL on_shards('SET client_min_messages = warning; CREATE EXTENSION pg_shoal CASCADE');
