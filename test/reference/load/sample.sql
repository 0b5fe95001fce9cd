-- Polygon layers, points, vectors and sequences. README.md in the folder above says where each is published.
CREATE SCHEMA sample;
CREATE TABLE sample.auerberg_osm (id int PRIMARY KEY, name text, geom geometry);
\copy sample.auerberg_osm FROM PROGRAM 'zcat auerberg_osm.csv.gz' CSV HEADER
CREATE TABLE sample.auerberg_alkis (id int PRIMARY KEY, name text, geom geometry);
\copy sample.auerberg_alkis FROM PROGRAM 'zcat auerberg_alkis.csv.gz' CSV HEADER
CREATE TABLE sample.nyc_tracts_2010 (id int PRIMARY KEY, name text, geom geometry);
\copy sample.nyc_tracts_2010 FROM PROGRAM 'zcat nyc_tracts_2010.csv.gz' CSV HEADER
CREATE TABLE sample.nyc_tracts_2020 (id int PRIMARY KEY, name text, geom geometry);
\copy sample.nyc_tracts_2020 FROM PROGRAM 'zcat nyc_tracts_2020.csv.gz' CSV HEADER
CREATE TABLE sample.vancouver_polls_2015 (id int PRIMARY KEY, name text, geom geometry);
\copy sample.vancouver_polls_2015 FROM PROGRAM 'zcat vancouver_polls_2015.csv.gz' CSV HEADER
CREATE TABLE sample.vancouver_polls_2019 (id int PRIMARY KEY, name text, geom geometry);
\copy sample.vancouver_polls_2019 FROM PROGRAM 'zcat vancouver_polls_2019.csv.gz' CSV HEADER
CREATE TABLE sample.ne_110m_countries (id int PRIMARY KEY, name text, geom geometry);
\copy sample.ne_110m_countries FROM PROGRAM 'zcat ne_110m_countries.csv.gz' CSV HEADER
CREATE TABLE sample.ne_50m_countries (id int PRIMARY KEY, name text, geom geometry);
\copy sample.ne_50m_countries FROM PROGRAM 'zcat ne_50m_countries.csv.gz' CSV HEADER
CREATE TABLE sample.ref_nyc_tracts_census (a_id int, b_id int, land_m2 float8, water_m2 float8);
\copy sample.ref_nyc_tracts_census FROM PROGRAM 'zcat ref_nyc_tracts_census.csv.gz' CSV HEADER
CREATE TABLE sample.jts_overlay_pairs (id text PRIMARY KEY, a geometry, b geometry);
\copy sample.jts_overlay_pairs FROM PROGRAM 'zcat jts_overlay_pairs.csv.gz' CSV HEADER
CREATE TABLE sample.jts_overlay_areas (id text PRIMARY KEY, area_rational float8, area_geos float8);
\copy sample.jts_overlay_areas FROM PROGRAM 'zcat jts_overlay_areas.csv.gz' CSV HEADER

CREATE TABLE sample.geonames_cities (
    id int PRIMARY KEY, name text, country text, lon float8, lat float8, population bigint,
    geom geometry(point, 4326) GENERATED ALWAYS AS (ST_Point(lon, lat, 4326)) STORED);
\copy sample.geonames_cities FROM PROGRAM 'zcat geonames_cities.csv.gz' CSV HEADER
CREATE TABLE sample.us_zipcodes (
    zip text, state text, lon float8, lat float8, geom geometry(point, 4326)
    GENERATED ALWAYS AS (ST_Point(lon, lat, 4326)) STORED);
\copy sample.us_zipcodes FROM PROGRAM 'zcat us_zipcodes.csv.gz' CSV HEADER
CREATE TABLE sample.quakes_1965_2016 (
    id int PRIMARY KEY, day date, lon float8, lat float8, mag float8,
    geom geometry(point, 4326) GENERATED ALWAYS AS (ST_Point(lon, lat, 4326)) STORED);
\copy sample.quakes_1965_2016 FROM PROGRAM 'zcat quakes_1965_2016.csv.gz' CSV HEADER

CREATE TABLE sample.lambda_phage (accession text, start int, bases text);
\copy sample.lambda_phage FROM PROGRAM 'zcat lambda_phage.csv.gz' CSV HEADER
CREATE TABLE sample.ud_ewt_pos (split text, sentence int, position int, word text, upos text, xpos text);
\copy sample.ud_ewt_pos FROM PROGRAM 'zcat ud_ewt_pos.csv.gz' CSV HEADER
CREATE TABLE sample.alice_letters (chapter int, text text);
\copy sample.alice_letters FROM PROGRAM 'zcat alice_letters.csv.gz' CSV HEADER
CREATE TABLE sample.earthquakes (year int, count int);
\copy sample.earthquakes FROM PROGRAM 'zcat earthquakes.csv.gz' CSV HEADER

-- The file has an id, a label and 64 numbers in each line.
CREATE TEMP TABLE digit_lines (line text);
\copy digit_lines FROM PROGRAM 'zcat digits_64d.csv.gz' (HEADER)
CREATE TABLE sample.digits_64d AS
SELECT fields[1]::int AS id, fields[2]::int AS label, fields[3:]::real[] AS v
FROM digit_lines, string_to_array(line, ',') fields;
ALTER TABLE sample.digits_64d ADD PRIMARY KEY (id);
ANALYZE;
