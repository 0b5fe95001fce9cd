"""What users type: filters, expressions and results that go into a table, on logged tables just loaded."""

from dataclasses import replace
from functools import partial
from importlib import import_module

import numpy as np
from psycopg import Connection

from database import arrays, execute, fill, row
from workload import Input, Peer, PeerRun, Target, Workload, clocked, cluster_counts, rows_of, values_of
from workloads._common import ROADS
from workloads.dbscan import cluster_in_postgis


def loaded(
    table: str, columns: str, rows: float, select: str, *finish: str, needs: tuple[Input, ...] = ()
) -> Input:
    """Nothing vacuums the table, as in a job that loads and then computes. `select` sees `i` and {scale}."""

    def make(scale: float) -> None:
        execute(f"CREATE TABLE {table} ({columns}) WITH (autovacuum_enabled = off)")
        fill(table, rows * scale, select.replace("{scale}", str(scale)))
        execute(*finish, f"ANALYZE {table}", f"SELECT count(*) FROM {table}")

    return Input(table, needs=needs, make=make)


def hashed(number: str) -> str:
    """Returns SQL for a repeatable number from 0 to 1."""
    return f"(hashint4({number}) / 2::float8 ^ 32 + 0.5)"


NORMAL = "sqrt(-2 * ln(1 - random())) * cos(2 * pi() * random())"
# Trips start around 400 places in Brooklyn and Queens.
TRIPS = loaded(
    "trips",
    """id bigint, vendor text, ts timestamptz, fare numeric(8, 2), lon float8, lat float8,
       geom geometry(point, 4326)""",
    1e7,
    f"""SELECT i, 'vendor ' || i % 7, to_timestamp(1767225600 + i / 4.0), 60 * random(),
               x, y, ST_Point(x, y, 4326)
        FROM (SELECT -74 + 0.25 * {hashed("place")} + 0.004 * {NORMAL} AS x,
                     40.6 + 0.16 * {hashed("-place")} + 0.003 * {NORMAL} AS y
              FROM CAST(1 + floor(400 * {hashed("i")}) AS int) place OFFSET 0) start""",
    "CREATE TABLE trips_1m AS SELECT * FROM trips WHERE id % 10 = 0; ANALYZE trips_1m",
)
HOUSE = f"""ST_Buffer(ST_Point(58e4 + i % 1000 * 30 + 8 * {hashed("i")},
                               449e4 + i / 1000 * 30 + 8 * {hashed("-i")}, 32618),
                      8 + 6 * {hashed("i + 7")}, 2)"""
CADASTRE = loaded(
    "cadastre",
    "id int, kind text, geom geometry(polygon, 32618)",
    1e6,
    f"SELECT i, 'kind ' || i % 5, {HOUSE}",
    "ALTER TABLE cadastre ADD PRIMARY KEY (id)",
    "CREATE VIEW homes AS SELECT id, geom FROM cadastre WHERE kind <> 'kind 0'",
)
SURVEY = loaded(
    "survey",
    "id int, kind text, geom geometry(polygon, 4326)",
    1e6,
    f"SELECT i, 'kind ' || i % 5, ST_Transform(ST_Translate({HOUSE}, 4 * random(), 4 * random()), 4326)",
    """CREATE TABLE survey_utm AS
       SELECT id, ST_Transform(geom, 32618)::geometry(polygon, 32618) AS geom FROM survey;
       ALTER TABLE survey_utm ADD PRIMARY KEY (id);
       CREATE INDEX ON survey_utm USING gist (geom); ANALYZE survey_utm""",
)
MODEL = loaded(
    "model",
    "m hmm_model",
    0,
    "SELECT hmm_gaussian('{.4,.3,.3}', '{{.98,.01,.01},{.01,.98,.01},{.01,.01,.98}}', '{0,2,4}', '{1,1,1}')",
)
# The sensors report in turn, so each one's rows are spread over the whole table.
SENSORS = loaded(
    "sensors",
    "sensor int, ts timestamptz, x float8",
    1e7,
    f"""SELECT i % n, to_timestamp(i / n * 60), i / n / 70 % 3 * 2 + {NORMAL}
        FROM CAST(1e4 * {{scale}} AS int) n""",
)
SERIES = loaded(
    "series",
    "id int, obs float8[]",
    1e5,
    f"SELECT i, ARRAY(SELECT (i + t / 20) % 3 * 2 + {NORMAL} FROM generate_series(1, 100) t)",
)
TEXTS = loaded(
    "texts",
    "id int, v real[]",
    1e5,
    f"""SELECT i, ARRAY(SELECT ({hashed("i % 997 * 768 + d")} - random())::real
                        FROM generate_series(1, 768) d)""",
)
FIXES = loaded(
    "fixes",
    "trace int, ts timestamptz, geom geometry(point, 4326)",
    96,
    """SELECT 1000 * i + trace, ts,
              ST_Point(lon + 7e-5 * (random() - random()), lat + 7e-5 * (random() - random()), 4326)
       FROM roads.kubicka_fixes""",
    needs=(ROADS,),
)
MANY_POINTS = loaded(
    "many_points",
    "geom geometry(point)",
    1e8,
    "SELECT ST_Point(3e5 * {scale} * random(), 3e5 * random() ^ 2)",
)


def statement(
    name: str, inputs: tuple[Input, ...], sql: str, factor: float = 0, of: Workload | None = None
) -> Workload:
    return Workload(name, inputs, sql, {"auto": [Target(factor, of)] if factor else []}, ("auto", "cpu"))


def floor(name: str, inputs: tuple[Input, ...], sql: str, workers: int = 2) -> Workload:
    """What PostgreSQL needs without pg_shoal."""
    return Workload(
        name, inputs, sql, devices=("auto",), settings={"max_parallel_workers_per_gather": workers}
    )


def into_table(query: str) -> str:
    return f"CREATE TABLE result AS {query}"


COUNT = floor("floor, one process counts", (TRIPS,), "SELECT count(geom) FROM trips", workers=0)
COPY = floor("floor, copy two columns", (TRIPS,), into_table("SELECT id, 1 AS c FROM trips"))
COPY_ALL = floor("floor, copy all columns", (TRIPS,), into_table("SELECT *, 1 AS c FROM trips"))
LAYERS = (CADASTRE, SURVEY)
PIECES = "SELECT a.id AS a, b.id AS b, ST_Intersection(a.geom, b.geom) FROM "
PIECES_BY_POSTGIS = floor(
    "floor, a fifth of the pieces by PostGIS",
    LAYERS,
    into_table(
        PIECES + "cadastre a JOIN survey_utm b ON ST_Intersects(a.geom, b.geom) WHERE kind = 'kind 0'"
    ),
)
VITERBI_BATCH = statement(
    "viterbi, batch", (SERIES, MODEL), values_of("hmm_viterbi_batch(obs, m)", "series, model")
)
DBSCAN = "gpu_dbscan(geom::geography, 5, 10)"
MATCHED = """(SELECT *, st_gpu_mapmatch(geom, ts, 'roads.kubicka_edges')
                        OVER (PARTITION BY trace ORDER BY ts) AS m
              FROM fixes) matched"""


def on_trips(name: str, sql: str, factor: float = 0, of: Workload = COUNT) -> Workload:
    return statement(name, (TRIPS,), sql, factor, of)


def decode_in_hmmlearn(db: Connection) -> PeerRun:
    source = "(SELECT obs::real[] FROM series) rounded"
    series = arrays(db, "obs", source, "f4").astype("f8")
    query = "SELECT start, transition, means, covariances FROM model, hmm_parameters(m)"
    start, transition, means, variances = map(np.array, row(db, query))
    model = import_module("hmmlearn.hmm").GaussianHMM(len(start))
    model.startprob_, model.transmat_ = start, transition
    model.means_, model.covars_ = means.reshape(-1, 1), variances.reshape(-1, 1)
    seconds, (score, _) = clocked(lambda: model.decode(series.reshape(-1, 1), list(map(len, series))))
    check = f"SELECT sum(hmm_path_log_prob(obs, m, hmm_viterbi(obs, m))) FROM {source}, model"
    return PeerRun(seconds, (check, (score,)))


PROJECTED = "(SELECT ST_Transform(geom, 32618) AS geom FROM trips) projected"
POSTGIS_DBSCAN = Peer(
    "ST_ClusterDBSCAN", partial(cluster_in_postgis, table=PROJECTED, arguments="5, 10"), is_serial=True
)
HMMLEARN = Peer("hmmlearn", decode_in_hmmlearn, "hmmlearn", is_serial=True)

WORKLOADS = [
    COUNT,
    COPY,
    COPY_ALL,
    PIECES_BY_POSTGIS,
    on_trips("dbscan, plain column", cluster_counts(DBSCAN, "trips"), 0.6),
    on_trips("dbscan, filter", cluster_counts(DBSCAN, "trips WHERE fare > 30"), 0.6),
    on_trips(
        "dbscan, lon and lat",
        cluster_counts("gpu_dbscan(ST_Point(lon, lat, 4326)::geography, 5, 10)", "trips"),
        0.8,
    ),
    replace(
        on_trips(
            "dbscan, transform", cluster_counts("gpu_dbscan(ST_Transform(geom, 32618), 5, 10)", "trips"), 1.3
        ),
        peers=(POSTGIS_DBSCAN,),
    ),
    on_trips(
        "dbscan, each day",
        cluster_counts("gpu_dbscan(geom::geography, 25, 10)", "trips", "PARTITION BY ts::date"),
        1.3,
    ),
    on_trips(
        "dbscan, each hour",
        cluster_counts("gpu_dbscan(geom::geography, 100, 5)", "trips", "PARTITION BY date_trunc('hour', ts)"),
    ),
    on_trips(
        "dbscan, summary",
        f"""SELECT c, count(*), avg(fare), avg(lon), avg(lat)
            FROM (SELECT *, {DBSCAN} OVER () AS c FROM trips) labelled GROUP BY c""",
        1.5,
    ),
    on_trips(
        "dbscan, two columns into a table", into_table(f"SELECT id, {DBSCAN} OVER () FROM trips"), 0.45, COPY
    ),
    on_trips(
        "dbscan, all columns into a table",
        into_table(f"SELECT *, {DBSCAN} OVER () FROM trips"),
        0.65,
        COPY_ALL,
    ),
    on_trips(
        "dbscan, insert with a filter",
        f"""CREATE TABLE result (id bigint, c int);
            INSERT INTO result SELECT id, {DBSCAN} OVER () FROM trips WHERE fare > 30""",
        0.7,
        COPY,
    ),
    on_trips("dbscan, 1,000 points", cluster_counts(DBSCAN, "(SELECT * FROM trips_1m LIMIT 1000) few")),
    on_trips("hdbscan", cluster_counts("gpu_hdbscan(geom::geography, 500, 10)", "trips")),
    on_trips(
        "knn, ten each into a table", into_table("SELECT * FROM gpu_knn('trips_1m', k => 10)"), 0.5, COPY
    ),
    statement(
        "knn, 768 dimensions",
        (TEXTS,),
        rows_of("gpu_knn('texts', k => 10, metric => 'cosine', a_col => 'v')"),
        0.8,
        COUNT,
    ),
    statement("polygons, one SRID", LAYERS, rows_of("st_gpu_cocluster('cadastre', 'survey_utm')")),
    statement("polygons, two SRIDs", LAYERS, rows_of("st_gpu_cocluster('cadastre', 'survey')"), 0.7, COUNT),
    statement("polygons, a view", LAYERS, rows_of("st_gpu_cocluster('homes', 'survey_utm')")),
    statement(
        "polygons, changes into a table",
        LAYERS,
        into_table("SELECT * FROM st_gpu_changes('cadastre', 'survey_utm', 10)"),
        0.9,
        COUNT,
    ),
    statement(
        "polygons, pieces into a table",
        LAYERS,
        into_table(
            f"""{PIECES} st_gpu_overlaps('cadastre', 'survey_utm')
                JOIN cadastre a ON a.id = a_id JOIN survey_utm b ON b.id = b_id"""
        ),
        5,
        PIECES_BY_POSTGIS,
    ),
    VITERBI_BATCH,
    replace(
        statement(
            "viterbi, row by row",
            (SERIES, MODEL),
            "SELECT count(hmm_viterbi(obs, m)) FROM series, model",
            1.5,
            VITERBI_BATCH,
        ),
        peers=(HMMLEARN,),
    ),
    statement(
        "states of rows",
        (SENSORS, MODEL),
        values_of("hmm_state(x, m)", "sensors, model", "PARTITION BY sensor ORDER BY ts"),
        1,
        COUNT,
    ),
    statement(
        "a model for each sensor",
        (SENSORS,),
        "SELECT count(m) FROM (SELECT hmm_fit(x, 3 ORDER BY ts) AS m FROM sensors GROUP BY sensor) fitted",
    ),
    statement("map, edges", (FIXES,), f"SELECT count((m).edge_id) FROM {MATCHED}", 2, COUNT),
    statement(
        "map, into a table",
        (FIXES,),
        into_table(f"SELECT trace, ts, (m).edge_id, (m).fraction FROM {MATCHED}"),
        1,
        COPY,
    ),
    statement(
        "dbscan, a hundred million points",
        (MANY_POINTS,),
        cluster_counts("gpu_dbscan(geom, 20, 10)", "many_points"),
        3,
    ),
]
