-- Random statements over worn_tables.sql, and a comparison of pg_shoal's plan nodes with the server's own.
CREATE FUNCTION pick(VARIADIC choices text[]) RETURNS text
RETURN choices[1 + floor(random() * cardinality(choices))::int];

CREATE FUNCTION random_key() RETURNS text
RETURN pick('flag', 'grp', 'label', 'label COLLATE "C"', 'code', 'amount', 'day', 'score', 'stars', 'tint', 'span', 'origin',
            'id / 40', 'label::char(3)', 'hashint8extended(id % 90, 0)', 'ARRAY[grp % 3]');

-- The order always ends with a unique key, since SQL leaves the order of ties open.
CREATE FUNCTION random_window(OUT clause text, OUT model_kind text) LANGUAGE plpgsql AS $$
DECLARE
    direction text := pick('', '', ' DESC', ' NULLS FIRST', ' DESC NULLS LAST');
    keys text := pick('', random_key(), random_key(), random_key() || ', ' || random_key(), 'id / 10');
BEGIN
    model_kind := CASE WHEN keys = 'id / 10' THEN 'id / 10 % 12' ELSE '3' END;
    clause := CASE WHEN keys <> '' THEN 'PARTITION BY ' || keys ELSE '' END
        || ' ORDER BY ' || pick('', random_key() || direction || ', ') || 'id' || pick('', ' DESC');
END $$;

CREATE FUNCTION random_call(model_kind text) RETURNS text
RETURN pick(
    'gpu_dbscan(geom, 6, 2)', 'gpu_dbscan_detail(geom, 9, 3, weight)', 'gpu_dbscan(lonlat::geography, 7000, 2)',
    'gpu_dbscan(ST_Translate(geom, id % 2, 0), (SELECT 8), 2, ts => day::timestamp AT TIME ZONE ''UTC'', eps_time => ''20 days'')',
    'gpu_dbscan(CASE WHEN id % 700 = 0 THEN shape ELSE geom END, 5, 2)', 'gpu_dbscan(v, 9, 2, ''manhattan'')',
    'gpu_dbscan(amount, 0.3, 3)', 'gpu_kdistance(geom, 2)', 'gpu_kdistance(v, 3)', 'gpu_cocluster(id / 3, grp)',
    'st_gpu_cocluster_win(shape, flag, 0.05)', 'row_number()', 'lag(note)',
    format('hmm_state(obs[1], (SELECT model FROM models WHERE kind = %s))', model_kind),
    'hmm_viterbi_batch(obs, (SELECT model FROM models WHERE kind = id % 12))',
    -- These two fail in some partitions.
    'gpu_dbscan(geom, 6, 2, id % 2000 - 1)', 'gpu_kdistance(geom, 1 + id / 2900)');

CREATE FUNCTION random_statement() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    source text := pick('worn', 'worn', 'parted', 'united');
    first record := random_window();
    second record := random_window();
    calls text := random_call(first.model_kind) || ' OVER w';
BEGIN
    IF random() < 0.12 THEN
        RETURN format(pick('SELECT * FROM gpu_dbscan_clusters(%L, 2, 3, col => ''geom'')',
                           'SELECT size, ids FROM gpu_dbscan_clusters_text(%L, 3, 2, col => ''v'') WHERE size > 2',
                           'SELECT relation, b_ids, iou FROM st_gpu_cocluster(%L, ''parted'', a_geom => ''shape'', b_geom => ''shape'')'),
                      source);
    END IF;
    IF random() < 0.1 THEN
        RETURN format('SELECT id, %s OVER () FROM %s', replace(random_call('3'), 'lag(note)', 'count(*)'), source);
    END IF;
    IF random() < 0.4 THEN calls := calls || ', ' || random_call(first.model_kind) || ' OVER w'; END IF;
    IF random() < 0.3 THEN calls := calls || format(', %s OVER (%s)', random_call(second.model_kind), second.clause); END IF;
    RETURN format('SELECT %s, %s FROM %s %s WINDOW w AS (%s) %s',
                  pick('id', 'id, note, origin', 'code, shape, score', 'id + grp, label'), calls, source,
                  pick('', '', '', 'WHERE id % 3 > 0', 'WHERE id < 0', 'JOIN generate_series(1, 2000) id USING (id)',
                       'WHERE amount > (SELECT 1)', 'LEFT JOIN (SELECT kind AS grp FROM models) kinds USING (grp)'), first.clause,
                  pick('', '', '', 'LIMIT 40', 'ORDER BY id DESC'));
END $$;

-- Returns a digest of the rows in their order, or the error. `readers` is backend, workers or both.
CREATE FUNCTION outcome(statement text, use_nodes bool, memory_limit text, readers text) RETURNS text LANGUAGE plpgsql
SET shoal.enable_scan = on SET shoal.memory_limit = '1GB' SET max_parallel_workers_per_gather = 0
SET parallel_leader_participation = on SET min_parallel_table_scan_size = 0 SET parallel_setup_cost = 1e10
SET synchronize_seqscans = off SET client_min_messages = warning AS $$
DECLARE
    digest text;
BEGIN
    PERFORM set_config('shoal.enable_scan', use_nodes::text, true), set_config('shoal.memory_limit', memory_limit, true),
            set_config('max_parallel_workers_per_gather', (readers <> 'backend')::int::text, true),
            set_config('parallel_leader_participation', (readers <> 'workers')::text, true);
    EXECUTE format('SELECT md5(string_agg(answer::text, %L)) FROM (%s) answer', ';', statement) INTO digest;
    RETURN 'rows ' || coalesce(digest, 'none');
EXCEPTION WHEN data_exception OR out_of_memory THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

-- Changes some rows in the caller's transaction, and changes others in a subtransaction that fails.
CREATE FUNCTION write_rows(seed int) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE worn SET grp = grp + 1 WHERE id % 89 = seed % 89;
    UPDATE parted SET flag = NOT flag WHERE id % 89 = seed % 89;
    BEGIN
        DELETE FROM worn WHERE id % 7 = seed % 7;
        RAISE division_by_zero;
    EXCEPTION WHEN division_by_zero THEN
    END;
END $$;

CREATE FUNCTION rows_read_by_backend() RETURNS bigint
RETURN pg_stat_get_xact_tuples_returned('worn'::regclass) + pg_stat_get_xact_tuples_returned('parted_high'::regclass);

-- Runs each statement under both plans. A small memory limit makes the nodes spill, and then the statements that
-- WindowAgg cannot run either are left out.
CREATE FUNCTION compare_plans(statements int, writes bool DEFAULT false)
RETURNS TABLE (statement text, expected text, seen text, only_workers_read bool) LANGUAGE plpgsql AS $$
DECLARE
    memory_limit text;
    readers text;
    read_before bigint;
BEGIN
    FOR i IN 1..statements LOOP
        IF writes AND i % 10 = 0 THEN PERFORM write_rows(i); END IF;
        statement := random_statement();
        memory_limit := pick('1GB', '1GB', '400kB');
        readers := pick('backend', 'backend', 'workers', 'both');
        expected := outcome(statement, false, memory_limit, 'backend');
        CONTINUE WHEN expected LIKE '53200%';
        read_before := rows_read_by_backend();
        seen := outcome(statement, true, memory_limit, readers);
        only_workers_read := readers = 'workers' AND rows_read_by_backend() = read_before;
        RETURN NEXT;
    END LOOP;
END $$;
