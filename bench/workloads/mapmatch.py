"""Map matching of Kubička's tracks and of a simulated city, beside fastmm."""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

from psycopg import Connection

from database import execute, fill, row
from workload import Input, Peer, PeerRun, Target, Workload
from workloads._common import ROADS, derived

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
def time_fastmm(db: Connection) -> PeerRun:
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
    note = f"after {prepared - start:.1f} s of preparation, with a mismatch of {mismatch[0]:.2f}%"
    return PeerRun(matched - prepared, note=note)


def copy_tracks(scale: float) -> None:
    """Each copy has noise of its own, with a standard deviation of about 3 m."""
    execute("CREATE UNLOGGED TABLE noisy_tracks (trace int, ts timestamptz, every_30 bool, geom geometry)")
    fill(
        "noisy_tracks",
        92 * scale,
        """SELECT 1000 * i + trace, ts, every_30,
                  ST_Point(lon + (random() - random()) * 7e-5 / cosd(lat),
                           lat + (random() - random()) * 7e-5, 4326)
           FROM roads.kubicka_fixes""",
    )


def copy_roads(scale: float) -> None:
    execute("CREATE UNLOGGED TABLE many_roads (LIKE roads.kubicka_edges)")
    fill(
        "many_roads",
        40 * scale,
        """SELECT id + 1e8 * i, source + 1e11 * i, target + 1e11 * i, oneway, ST_Translate(geom, 0.5 * i, 0)
           FROM roads.kubicka_edges""",
    )


def index_roads(_: float) -> None:
    execute("CREATE UNLOGGED TABLE indexed_roads AS TABLE many_roads")
    execute("CREATE INDEX ON indexed_roads USING gist (geom)")


NOISY_TRACKS = Input("noisy_tracks", ("noisy_tracks",), (ROADS,), copy_tracks)
MANY_ROADS = Input("many_roads", ("many_roads",), (ROADS,), copy_roads)
INDEXED_ROADS = Input("indexed_roads", ("indexed_roads",), (MANY_ROADS,), index_roads)
SHORT_TRACE = derived(
    "short_trace", "SELECT ts, geom FROM roads.kubicka_fixes WHERE trace = 0 ORDER BY ts LIMIT 200", ROADS
)
LONG_TRACE = derived(
    "long_trace",
    """SELECT to_timestamp(row_number() OVER (ORDER BY trace, ts)) AS ts, geom
       FROM noisy_tracks WHERE trace < 10000""",
    NOISY_TRACKS,
)
CITY = Input("city", ("city_roads", "city_fixes"))


def matching(
    fixes: str, roads: str = "roads.kubicka_edges", window: str = "PARTITION BY trace ORDER BY ts"
) -> str:
    """The sums show whether two devices gave the same positions and routes."""
    return f"""SELECT count(*), sum((m).edge_id), sum(hashfloat8((m).fraction)), sum(hash_array((m).route))
               FROM (SELECT st_gpu_mapmatch(geom, ts, '{roads}') OVER ({window}) AS m FROM {fixes}) matched"""


WORKLOADS = [
    Workload("the tracks", (ROADS,), matching("roads.kubicka_fixes")),
    Workload(
        "the tracks on one thread",
        (ROADS,),
        matching("roads.kubicka_fixes"),
        {"cpu": [Target(1, "fastmm")]},
        ("cpu",),
        (Peer("fastmm", time_fastmm, "fastmm"),),
        {"shoal.threads": 1},
    ),
    Workload(
        "92 noisy copies", (NOISY_TRACKS,), matching("noisy_tracks"), {"gpu": [Target(1, engine_only=True)]}
    ),
    Workload(
        "92 noisy copies, at a fix every 30 s", (NOISY_TRACKS,), matching("noisy_tracks WHERE every_30")
    ),
    Workload(
        "92 noisy copies, with visits and confidence",
        (NOISY_TRACKS,),
        """SELECT sum(hashfloat8((m).confidence)), sum(cardinality((m).visits))
           FROM (SELECT st_gpu_mapmatch(geom, ts, 'roads.kubicka_edges')
                        OVER (PARTITION BY trace ORDER BY ts) AS m FROM noisy_tracks) matched""",
    ),
    Workload("ten copies as one trace", (LONG_TRACE,), matching("long_trace", window="ORDER BY ts")),
    Workload(
        "ten tracks on 4.4 million roads",
        (MANY_ROADS,),
        matching("roads.kubicka_fixes WHERE trace < 10", "many_roads"),
    ),
    Workload(
        "200 fixes on 4.4 million roads with an index",
        (INDEXED_ROADS, SHORT_TRACE),
        matching("short_trace", "indexed_roads", "ORDER BY ts"),
        {"cpu": [Target(0.01)]},
        ("cpu",),
    ),
    Workload("a simulated city, at a fix a minute", (CITY,), matching("city_fixes", "city_roads")),
]
