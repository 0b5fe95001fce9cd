-- Loads the samples that README.md in this folder describes. Run psql from the root of the repository.
SET client_min_messages = warning;
CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE;
RESET client_min_messages;

CREATE TABLE counties_old (id int PRIMARY KEY, name text, geom geometry(MultiPolygon, 4326));
CREATE TABLE counties_2010 (id int PRIMARY KEY, name text, geom geometry(MultiPolygon, 4326));
CREATE TABLE counties_new (id int PRIMARY KEY, name text, geom geometry(MultiPolygon, 4326));
CREATE TABLE georgia (id int PRIMARY KEY, population int, percent_poor float8, geom geometry(MultiPolygon, 26916));
CREATE TABLE buildings (id int PRIMARY KEY, geom geometry(Polygon, 3067));
CREATE TABLE streets (osm_id bigint PRIMARY KEY, name text, oneway text, maxspeed int, way geometry(LineString, 4326));
CREATE TABLE cycleways (osm_id bigint PRIMARY KEY, surface text, way geometry(LineString, 4326));
CREATE TABLE drives (car int, ts timestamptz, geom geometry(Point, 4326), true_street bigint);
CREATE TABLE cities (id int PRIMARY KEY, name text, country text, population int, geom geometry(Point, 4326));
CREATE TABLE cases (id int PRIMARY KEY, day date, geom geometry(Point));
CREATE TABLE digits (id int PRIMARY KEY, digit int, pixels real[]);
CREATE TABLE weather (day date PRIMARY KEY, precipitation float8, temp_max float8, temp_min float8, wind float8);
CREATE TABLE genomes (name text PRIMARY KEY, bases text);

\copy counties_old FROM 'examples/data/counties_old.csv' (FORMAT csv, HEADER)
\copy counties_2010 FROM 'examples/data/counties_2010.csv' (FORMAT csv, HEADER)
\copy counties_new FROM 'examples/data/counties_new.csv' (FORMAT csv, HEADER)
\copy georgia FROM 'examples/data/georgia.csv' (FORMAT csv, HEADER)
\copy buildings FROM 'examples/data/buildings.csv' (FORMAT csv, HEADER)
\copy streets FROM 'examples/data/streets.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy cycleways FROM 'examples/data/cycleways.csv' (FORMAT csv, HEADER)
\copy drives FROM 'examples/data/drives.csv' (FORMAT csv, HEADER)
\copy cities FROM 'examples/data/cities.csv' (FORMAT csv, HEADER, ENCODING 'UTF8')
\copy cases FROM 'examples/data/cases.csv' (FORMAT csv, HEADER)
\copy digits FROM 'examples/data/digits.csv' (FORMAT csv, HEADER)
\copy weather FROM 'examples/data/weather.csv' (FORMAT csv, HEADER)
\copy genomes FROM 'examples/data/genomes.csv' (FORMAT csv, HEADER)
\ir survey.sql
