"""Times st_gpu_mapmatch on Kubička's tracks, beside fastmm. test/reference/README.md describes the data."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from psycopg import Connection

from database import connect, has_gpu, lone_connection, prepare, row, timed
from measure import Run, median_of, run_once
from report import against_limit, duration, megabytes, table

TRACK_COPIES = 92
ROAD_COPIES = 40
CARS = 1000
GPU_FIXES_A_SECOND = 10e6

# Each copy of the tracks has noise of its own, with a standard deviation of about 3 m.
COPY_TRACKS = """
    INSERT INTO noisy_tracks
    SELECT 1000 * {copy} + trace, ts, every_30,
           ST_Point(lon + (random() - random()) * 7e-5 / cosd(lat), lat + (random() - random()) * 7e-5, 4326)
    FROM roads.kubicka_fixes"""
COPY_ROADS = """
    INSERT INTO many_roads
    SELECT id + 1e8 * {copy}, source + 1e11 * {copy}, target + 1e11 * {copy}, oneway,
           ST_Translate(geom, 0.5 * {copy}, 0)
    FROM roads.kubicka_edges"""
# Kubička's roads are narrow corridors. A city's route searches are larger, most of all where fixes are rare.
MAKE_CITY = """
    CREATE UNLOGGED TABLE city_roads AS
    SELECT row_number() OVER () AS id, ST_MakeLine(corner(x, y), corner(x + east, y + 1 - east)) AS geom
    FROM generate_series(0, 199) x, generate_series(0, 199) y, generate_series(0, 1) east;
    CREATE UNLOGGED TABLE city_fixes AS
    SELECT trace, to_timestamp(60 * i) AS ts, ST_Translate(corner(x, y), 20 * random(), 5 * random()) AS geom
    FROM generate_series(1, {cars}) trace, generate_series(1, 100) i,
         CAST(100 + 90 * sin(trace + i / 20.0) AS int) x,
         CAST(100 + 90 * sin(7 * trace + i / 25.0) AS int) y"""
CORNER = """
    CREATE OR REPLACE FUNCTION corner(x int, y int) RETURNS geometry
    RETURN ST_Point(100 * x + hashint4(1000 * x + y) % 20, 100 * y + hashint4(1000 * y - x) % 20)"""
# fastmm needs metres in one plane. So each region gets a local projection and a strip of its own.
PROJECT_FOR_PEER = """
    CREATE TEMP TABLE regions AS
    SELECT row_number() OVER () AS number, ST_Centroid(region) AS centre
    FROM (SELECT unnest(ST_ClusterWithin(box, 0.5)) AS region
          FROM (SELECT ST_Extent(geom)::geometry AS box FROM roads.kubicka_fixes GROUP BY trace) b) merged;
    CREATE FUNCTION pg_temp.flat(geom geometry) RETURNS json LANGUAGE sql AS $$
        SELECT ST_AsGeoJSON(ST_Translate(ST_TransScale(ST_SetSRID(geom, 0), -ST_X(centre), -ST_Y(centre),
                                                       111200 * cosd(ST_Y(centre)), 111200),
                                         1e6 * number, 0))::json -> 'coordinates'
        FROM regions ORDER BY centre <-> ST_SetSRID(ST_StartPoint(geom), 0) LIMIT 1 $$"""


@dataclass(frozen=True)
class Workload:
    name: str
    fixes: str
    roads: str = "roads.kubicka_edges"
    window: str = "PARTITION BY trace ORDER BY ts"

    @property
    def sql(self) -> str:
        """The sums show whether two devices gave the same positions and routes."""
        return f"""
            SELECT count(*), sum((m).edge_id), sum(hashfloat8((m).fraction)), sum(hash_array((m).route))
            FROM (SELECT st_gpu_mapmatch(geom, ts, '{self.roads}') OVER ({self.window}) AS m
                  FROM {self.fixes}) matched"""


TRACKS = Workload("The tracks", "roads.kubicka_fixes")
COPIES = Workload("Noisy copies of the tracks", "noisy_tracks")
WORKLOADS = [
    TRACKS,
    COPIES,
    Workload("The same, at a fix every 30 s", "noisy_tracks WHERE every_30"),
    Workload("Ten copies as one trace", "long_trace", window="ORDER BY ts"),
    Workload("Ten tracks on 40 copies of the roads", "roads.kubicka_fixes WHERE trace < 10", "many_roads"),
    Workload("A simulated city, at a fix a minute", "city_fixes", "city_roads"),
]


def insert_copy(statement: str, copy: int) -> None:
    with connect() as db:
        db.execute(f"SELECT setseed({copy / 1000}); {statement.format(copy=copy)}")


def make_inputs(data: Path, scale: float) -> None:
    prepare(set(), scale)
    with connect() as db:
        if row(db, "SELECT to_regclass('roads.kubicka_edges')")[0] is None:
            subprocess.run(["psql", "-Xq", "-f", "load_roads.sql"], check=True, cwd=data)
        db.execute("""
            DROP TABLE IF EXISTS noisy_tracks, many_roads, long_trace, city_roads, city_fixes;
            CREATE UNLOGGED TABLE noisy_tracks (trace int, ts timestamptz, every_30 bool, geom geometry);
            CREATE UNLOGGED TABLE many_roads (LIKE roads.kubicka_edges)""")
        db.execute(f"SELECT setseed(0); {CORNER}; {MAKE_CITY.format(cars=max(1, round(CARS * scale)))}")
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for statement, copies in ((COPY_TRACKS, TRACK_COPIES), (COPY_ROADS, ROAD_COPIES)):
                count = max(1, round(copies * scale))
                list(pool.map(insert_copy, [statement] * count, range(count)))
        db.execute("""
            CREATE UNLOGGED TABLE long_trace AS
            SELECT to_timestamp(row_number() OVER (ORDER BY trace, ts)) AS ts, geom
            FROM noisy_tracks WHERE trace < 10000""")
        db.execute("VACUUM (FREEZE, ANALYZE) noisy_tracks, many_roads, long_trace, city_roads, city_fixes")


def measure(workload: Workload, settings: dict[str, object]) -> Run:
    """The connection has loaded PostGIS and has its CUDA context. Each statement reads the roads again."""
    with lone_connection(settings) as db:
        db.add_notice_handler(lambda notice: print(notice.message_primary, file=sys.stderr))
        db.execute(Workload("", "roads.kubicka_fixes WHERE ctid = '(0,1)'").sql)
        return median_of(lambda: run_once(db, workload.sql))


@contextmanager
def without_output() -> Iterator[None]:
    """fastmm's native code logs to standard output, and has no setting for that."""
    saved = os.dup(1)
    with Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


@without_output()
def time_fastmm(db: Connection) -> tuple[float, float, float]:
    """Returns its seconds of preparation and of matching, and its mismatch in percent."""
    fastmm = import_module("fastmm")
    db.execute(PROJECT_FOR_PEER)
    edges = db.execute(
        "SELECT id, source, target, oneway, pg_temp.flat(geom) FROM roads.kubicka_edges"
    ).fetchall()
    traces = db.execute("""
        SELECT trace, pg_temp.flat(ST_MakeLine(geom ORDER BY ts))
        FROM roads.kubicka_fixes GROUP BY trace""").fetchall()
    trajectories = [fastmm.Trajectory.from_xy_tuples(list(map(tuple, line))) for _, line in traces]

    start = time.perf_counter()
    network = fastmm.Network()
    for edge, source, target, is_oneway, points in edges:
        line = list(map(tuple, points))
        network.add_edge(2 * edge, source, target, line)
        if not is_oneway:
            network.add_edge(2 * edge + 1, target, source, line[::-1])
    network.finalize()
    with tempfile.TemporaryDirectory() as cache:
        matcher = fastmm.FastMapMatch(
            network,
            fastmm.TransitionMode.SHORTEST,
            max_distance_between_candidates=1000,
            cache_dir=Path(cache),
        )
    prepared = time.perf_counter()
    # Of five settings that were tried, these gave fastmm its lowest mismatch.
    options = {"max_candidates": 8, "candidate_search_radius": 50, "gps_error": 50, "reverse_tolerance": 50}
    results = [matcher.match(trajectory, **options) for trajectory in trajectories]
    matched = time.perf_counter()

    db.execute("CREATE TEMP TABLE peer_routes (trace int, seq serial, edge bigint, forward bool)")
    with db.cursor().copy("COPY peer_routes (trace, edge, forward) FROM STDIN") as copy:
        for (trace, _), result in zip(traces, results, strict=True):
            for segment in (segment for part in result.subtrajectories for segment in part.segments):
                for edge in segment.edges:
                    copy.write_row((trace, edge.edge_id // 2, edge.edge_id % 2 == 0))
    mismatch = row(db, "SELECT roads.mismatch('peer_routes', 'roads.kubicka_truth', 'roads.kubicka_edges')")
    return prepared - start, matched - prepared, mismatch[0]


def compare_devices(settings: dict[str, object]) -> bool:
    """Returns true if the devices agree."""
    devices = ["gpu", "cpu"] if has_gpu() else ["cpu"]
    header = ["Map matching", "Device", "Fixes", "Time", "Reading", "Engine", "Host MB", "GPU MB", "Target"]
    print(table(header, []), end="")
    agree = True
    for workload in WORKLOADS:
        runs = [measure(workload, settings | {"shoal.device": device}) for device in devices]
        agree &= runs[0].answer == runs[-1].answer
        for run in runs:
            fixes = run.answer[0]
            has_target = workload is COPIES and run.device == "gpu"
            verdict = against_limit(run.compute_seconds, fixes / GPU_FIXES_A_SECOND)
            cells = [
                workload.name,
                run.device,
                f"{fixes:,}",
                *map(duration, (run.seconds, run.read_seconds, run.compute_seconds)),
                *map(megabytes, (run.peak_bytes, run.peak_gpu_bytes)),
                f"engine {verdict}" if has_target else "",
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
    with lone_connection({"max_parallel_workers_per_gather": 0}) as db:
        seconds, (roads,) = timed(db, "SELECT count(ST_NPoints(geom)) FROM many_roads")
    print(f"\nOne process reads those {roads:,} roads in {duration(seconds)}.")
    return agree


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the numbers of copies")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--phases", action="store_true", help="also print the time of each phase")
    options = parser.parse_args()
    if "SHOAL_DATA" not in os.environ:
        print("Map matching is left out, because SHOAL_DATA does not name the folder with Kubička's tracks.")
        return 0
    make_inputs(Path(os.environ["SHOAL_DATA"]), options.scale)

    settings: dict[str, object] = {"client_min_messages": "debug1" if options.phases else "warning"}
    alone = measure(TRACKS, settings | {"shoal.device": "cpu", "shoal.threads": 1})
    print(
        f"On one thread, the tracks take {duration(alone.seconds)}: {duration(alone.read_seconds)} of",
        f"reading and {duration(alone.compute_seconds)} in the engine.\n",
    )
    agree = compare_devices(settings)
    print("The devices agree." if agree else "The devices disagree.", flush=True)
    if not options.no_peers and find_spec("fastmm"):
        with connect() as db:
            preparing, matching, mismatch = time_fastmm(db)
        print(f"fastmm prepares for {duration(preparing)}, and its mismatch is {mismatch:.2f}%.")
        print("The target on one thread is its time for matching,", against_limit(alone.seconds, matching))
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
