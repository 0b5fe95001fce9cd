-- A shard stops as in a crash, while the coordinator has fetched only a part of its rows.
SELECT host AS lost_host FROM shards WHERE shard = 1 \gset
\setenv LOST_HOST :lost_host
BEGIN;
DECLARE labels CURSOR FOR TABLE point_clusters;
MOVE 100 IN labels;
\! pid_file=$LOST_HOST/data/postmaster.pid; kill -QUIT "$(head -n 1 "$pid_file")"; while [ -e "$pid_file" ]; do sleep 0.1; done
\set ON_ERROR_STOP off
MOVE ALL IN labels;
\set while_fetching :SQLSTATE
ROLLBACK;
SELECT count(*) FROM point_links;
\set afterwards :SQLSTATE
\set ON_ERROR_STOP on
SELECT expect('a lost shard is an error', :'while_fetching' ~ '^08' AND :'afterwards' ~ '^08');
