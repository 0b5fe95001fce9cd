-- Prints the rows of every view of a database.sql, in a fixed order.
\pset format unaligned
\pset tuples_only on
SELECT format('REFRESH MATERIALIZED VIEW %I', matviewname) FROM pg_matviews \gexec
SELECT format('SELECT %L, v::text FROM %I v ORDER BY 2', viewname, viewname)
FROM pg_views WHERE schemaname = 'public' AND viewname LIKE 'uses\_%' ORDER BY viewname \gexec
