"""Spatial joins, beside PostGIS with its indexes built, SedonaDB and shapely."""

from importlib import import_module

from psycopg import Connection

from database import execute, timed
from workload import Input, Peer, PeerRun, Target, Workload, clocked
from workloads._common import FOOTPRINTS, PUBLIC_SAMPLES, derived
from workloads.everyday import COUNT, LAYERS, PIECES, PIECES_BY_POSTGIS, TRIPS, into_table


def scattered(table: str, rows: float, x: str, y: str, source: str = "", *needs: Input) -> Input:
    """`x` and `y` see {scale}."""

    def make(scale: float) -> None:
        point = f"ST_Point({x}, {y})".replace("{scale}", str(scale))
        execute(
            f"""CREATE UNLOGGED TABLE {table} AS
                SELECT id, {point} AS geom
                FROM {source} generate_series(1, {max(1, round(rows * scale))}) id"""
        )

    return Input(table, (table,), needs, make)


def indexed(table: str, source: Input, query: str) -> Input:
    def make(_: float) -> None:
        execute(f"CREATE UNLOGGED TABLE {table} AS {query}", f"CREATE INDEX ON {table} USING gist (geom)")

    return Input(table, (table,), (source,), make)


ZONES = derived("taxi_zones", "SELECT id, geom FROM sample.nyc_tracts_2020", PUBLIC_SAMPLES)
TRACTS = derived("tracts", "SELECT id, ST_SetSRID(geom, 0) AS geom FROM taxi_zones", ZONES)
DISTRICTS = derived(
    "districts",
    """SELECT id, ST_Segmentize(ST_Union(geom), 1e-5) AS geom
       FROM (SELECT ntile(10) OVER (ORDER BY id) AS id, geom FROM tracts) grouped GROUP BY id""",
    TRACTS,
)
SPOTS = scattered(
    "spots",
    1e7,
    "ST_XMin(box) + (ST_XMax(box) - ST_XMin(box)) * random()",
    "ST_YMin(box) + (ST_YMax(box) - ST_YMin(box)) * random()",
    "(SELECT ST_Extent(geom) AS box FROM tracts) extent,",
    TRACTS,
)
DWELLINGS, SHOPS = (
    scattered(name, 1e6, f"3e4 * {{scale}} * {x}", "3e4 * random()")
    for name, x in (("dwellings", "random()"), ("shops", "(1 - random())"))
)
ROUTES = derived(
    "routes",
    """SELECT id, ST_MakeLine(geom, ST_Translate(geom, 0.01 * random(), 0.01 * random())) AS geom
       FROM spots WHERE id % 10 = 0""",
    SPOTS,
)
GLOBE = derived(
    "globe",
    "SELECT id, ST_Translate(ST_Scale(geom, 1e-5, 1e-5), 10, 50)::geography AS geom FROM dwellings",
    DWELLINGS,
)
PLACES, AREAS = (
    derived(name, f"SELECT id, geom::geography FROM {source}", need)
    for name, source, need in (("places", "spots WHERE id % 100 = 0", SPOTS), ("areas", "tracts", TRACTS))
)
INDEXED_SHOPS = indexed("indexed_shops", SHOPS, "TABLE shops")


def pairs(a: str, b: str, predicate: str) -> str:
    return f"SELECT count(*), sum(b.id) FROM {a} a JOIN {b} b ON st_gpu_{predicate}"


def in_postgis(sql: str, *tables: str) -> Peer:
    def run(db: Connection) -> PeerRun:
        with db.transaction(force_rollback=True):
            for table in tables:
                db.execute(f"CREATE INDEX ON {table} USING gist (geom)")
            seconds, answer = min(timed(db, sql.replace("st_gpu_", "st_")) for _ in range(2))
        return PeerRun(seconds, (sql, answer), "with the index built")

    return Peer("PostGIS", run)


def columns_of(db: Connection, table: str) -> tuple[list[int], list[bytes]]:
    with db.cursor(binary=True) as cursor:
        rows = cursor.execute(f"SELECT id, ST_AsBinary(geom) FROM {table}").fetchall()
    return [row[0] for row in rows], [row[1] for row in rows]


def in_sedona(sql: str, *tables: str) -> Peer:
    def run(db: Connection) -> PeerRun:
        arrow, sedona = import_module("pyarrow"), import_module("sedonadb").connect()
        sedona.options.memory_limit = "unlimited"
        for table in tables:
            batches = arrow.table(list(columns_of(db, table)), names=["id", "wkb"]).to_batches(8192)
            sedona.create_data_frame(arrow.Table.from_batches(batches)).to_view(f"raw_{table}")
            sedona.sql(f"SELECT id, ST_GeomFromWKB(wkb) AS geom FROM raw_{table}").to_memtable().to_view(
                table
            )
        runs = [clocked(lambda: arrow.table(sedona.sql(sql.replace("st_gpu_", "st_")))) for _ in range(2)]
        return PeerRun(min(seconds for seconds, _ in runs), (sql, tuple(runs[0][1].to_pylist()[0].values())))

    return Peer("SedonaDB", run, "sedonadb")


IN_TRACTS = pairs("spots", "tracts", "intersects(b.geom, a.geom)")
NEAR_SHOPS = pairs("dwellings", "shops", "dwithin(a.geom, b.geom, 50)")
FEWER_SPOTS = derived("fewer_spots", "SELECT * FROM spots WHERE id % 10 = 0", SPOTS)
FEWER_IN_TRACTS = IN_TRACTS.replace("spots", "fewer_spots")


def in_shapely(db: Connection) -> PeerRun:
    shapely = import_module("shapely")
    ids, tracts = columns_of(db, "tracts")
    polygons, points = shapely.from_wkb(tracts), shapely.from_wkb(columns_of(db, "fewer_spots")[1])
    seconds, (found, _) = clocked(lambda: shapely.STRtree(points).query(polygons, "intersects"))
    return PeerRun(seconds, (FEWER_IN_TRACTS, (len(found), sum(ids[row] for row in found))))


def beside_sedona(name: str, inputs: tuple[Input, Input], sql: str) -> Workload:
    targets = {"gpu": [Target(0.5, "SedonaDB")], "cpu": [Target(1, "SedonaDB")]}
    tables = [one.name for one in inputs]
    peers = in_sedona(sql, *tables), in_postgis(sql, *tables)
    return Workload(name, inputs, sql, targets, peers=peers, is_tuned=True)


def beside_postgis(name: str, inputs: tuple[Input, ...], sql: str, *tables: str) -> Workload:
    targets = {device: [Target(1.1, "PostGIS")] for device in ("gpu", "cpu")}
    return Workload(name, inputs, sql, targets, peers=(in_postgis(sql, *tables),), is_tuned=True)


WORKLOADS = [
    COUNT,
    PIECES_BY_POSTGIS,
    Workload(
        "trips by zone",
        (TRIPS, ZONES),
        """SELECT z.id, count(*), avg(fare)
           FROM trips t JOIN taxi_zones z ON st_gpu_intersects(z.geom, t.geom) GROUP BY 1""",
        {"auto": [Target(1.6, COUNT)]},
        ("auto", "cpu"),
    ),
    Workload(
        "a fifth of the pieces",
        LAYERS,
        into_table(
            PIECES + "cadastre a JOIN survey_utm b ON st_gpu_intersects(a.geom, b.geom) WHERE kind = 'kind 0'"
        ),
        {"auto": [Target(1, PIECES_BY_POSTGIS)]},
        ("auto", "cpu"),
    ),
    Workload(
        "a tenth of the points in tracts, on one thread",
        (FEWER_SPOTS,),
        FEWER_IN_TRACTS,
        {"cpu": [Target(1, "shapely")]},
        ("cpu",),
        (Peer("shapely", in_shapely, "shapely", is_serial=True),),
        {"shoal.threads": 1, "max_parallel_workers_per_gather": 0},
    ),
    beside_sedona("points in tracts", (SPOTS, TRACTS), IN_TRACTS),
    beside_sedona("points within 50 m of points", (DWELLINGS, SHOPS), NEAR_SHOPS),
    beside_postgis(
        "points in large, detailed polygons",
        (FEWER_SPOTS, DISTRICTS),
        pairs("fewer_spots", "districts", "contains(b.geom, a.geom)"),
        "fewer_spots",
    ),
    beside_postgis(
        "lines against polygons",
        (ROUTES,),
        pairs("routes", "tracts", "intersects(a.geom, b.geom)"),
        "routes",
        "tracts",
    ),
    beside_postgis(
        "polygons against polygons",
        (FOOTPRINTS,),
        pairs("footprints_a", "footprints_b", "intersects(a.geom, b.geom)"),
        "footprints_b",
    ),
    beside_postgis(
        "geography within 30 m", (GLOBE,), pairs("globe", "globe", "dwithin(a.geom, b.geom, 30)"), "globe"
    ),
    beside_postgis(
        "geography points in tracts",
        (PLACES, AREAS),
        pairs("places", "areas", "intersects(a.geom, b.geom)"),
        "areas",
    ),
    beside_postgis(
        "points with no other within 20 m",
        (DWELLINGS, SHOPS),
        """SELECT count(*) FROM dwellings a
           WHERE NOT EXISTS (SELECT FROM shops b WHERE st_gpu_dwithin(a.geom, b.geom, 20))""",
        "shops",
    ),
    beside_postgis(
        "ten rows against an index",
        (DWELLINGS, INDEXED_SHOPS),
        pairs("(SELECT * FROM dwellings LIMIT 10)", "indexed_shops", "dwithin(a.geom, b.geom, 50)"),
    ),
]
