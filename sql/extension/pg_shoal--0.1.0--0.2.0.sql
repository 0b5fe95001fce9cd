\echo Use "ALTER EXTENSION pg_shoal UPDATE TO '0.2.0'" to load this file. \quit
