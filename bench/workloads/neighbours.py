"""Nearest neighbours, beside SciPy, PostGIS and PyTorch."""

from importlib import import_module

from psycopg import Connection

from database import coordinates, row, timed
from workload import Peer, PeerRun, Target, Workload, clocked
from workloads._common import POINTS, VECTORS, cosines_in_torch, derived

JITTERED = derived(
    "jittered",
    "SELECT id, ST_Translate(geom, 20 * random() - 10, 20 * random() - 10) geom FROM points_1m",
    POINTS,
)
RINGS = derived(
    "rings",
    "SELECT id, ST_ExteriorRing(ST_Buffer(ST_Point(0, 0), id)) geom FROM generate_series(1, 30000) id",
)


def pairs(arguments: str) -> str:
    return f"SELECT count(*), sum(distance) FROM gpu_knn({arguments})"


TEN_NEAREST = pairs("'points', k => 10")
NEAREST_POINT = pairs("'jittered', 'points'")


def nearest_in_scipy(db: Connection) -> PeerRun:
    points, spatial = coordinates(db, "points"), import_module("scipy.spatial")
    seconds, (distances, _) = clocked(lambda: spatial.KDTree(points).query(points, 11, workers=-1))
    return PeerRun(seconds, (TEN_NEAREST, (distances[:, 1:].size, distances.sum())))


def nearest_in_postgis(db: Connection) -> PeerRun:
    """Each row is one search of the index, so a sample of the rows takes its share of the time."""
    in_sample = "hashint8({}) % 20 = 0".format
    (rows,) = row(db, "SELECT count(*) FROM jittered")
    with db.transaction(force_rollback=True):
        db.execute("CREATE INDEX ON points USING gist (geom)")
        seconds, answer = timed(
            db,
            f"""SELECT count(*), sum(distance) FROM jittered a,
                LATERAL (SELECT a.geom <-> b.geom AS distance FROM points b ORDER BY 1 LIMIT 1) nearest
                WHERE {in_sample("a.id")}""",
        )
    check = f"{NEAREST_POINT} WHERE {in_sample('a_id')}", answer
    return PeerRun(seconds * rows / answer[0], check, f"with the index built; scaled from {answer[0]:,} rows")


def nearest_in_torch(db: Connection) -> PeerRun:
    return PeerRun(cosines_in_torch(db, lambda cosines: cosines.topk(16)), note="float16, inexact")


WORKLOADS = [
    Workload(
        "the ten nearest for each of points",
        (POINTS,),
        TEN_NEAREST,
        {"gpu": [Target(0.4, engine_only=True)], "cpu": [Target(1 / 4, "SciPy", engine_only=True)]},
        peers=(Peer("SciPy", nearest_in_scipy, "scipy"),),
    ),
    Workload(
        "the nearest of points for each of a tenth as many",
        (JITTERED,),
        NEAREST_POINT,
        {"gpu": [Target(1 / 20, "PostGIS")], "cpu": [Target(1 / 10, "PostGIS")]},
        peers=(Peer("PostGIS", nearest_in_postgis),),
    ),
    Workload("the three nearest for each of 30,000 concentric rings", (RINGS,), pairs("'rings', k => 3")),
    Workload(
        "the fifteen nearest for each of vectors",
        (VECTORS,),
        pairs("'vectors', k => 15, metric => 'cosine', a_col => 'v'"),
        {"gpu": [Target(0.5, engine_only=True)], "cpu": [Target(10, engine_only=True)]},
        peers=(Peer("PyTorch", nearest_in_torch, "torch"),),
    ),
]
