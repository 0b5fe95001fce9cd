-- Follows "Upgrade it" of docs/install.md, on a server that has the package of 0.2.0. The environment's
-- INSTALL_NEW_PACKAGE is the command for the first step. The output must be the rows of that release, four times.
SET client_min_messages = warning;
CREATE EXTENSION pg_shoal CASCADE;
\ir ../expect.sql
SELECT expect('the old package is installed', extversion = '0.2.0') FROM pg_extension WHERE extname = 'pg_shoal' \g /dev/null
\ir ../upgrade/0.2.0/database.sql
\ir ../upgrade/rows.sql

-- An open connection goes on with the library that it has loaded.
\! eval "$INSTALL_NEW_PACKAGE" >&2
\ir ../upgrade/rows.sql

\connect
\ir ../upgrade/rows.sql

ALTER EXTENSION pg_shoal UPDATE;
\ir ../upgrade/rows.sql
SELECT expect('a new function reads a stored model', count(*) > 0) FROM models, hmm_states(model) \g /dev/null
SELECT expect('stored records have the new fields', bool_and((m).driven IS NULL)) FROM matches \g /dev/null
