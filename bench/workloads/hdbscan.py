"""HDBSCAN of points and of vectors."""

from importlib import import_module

from psycopg import Connection

from database import coordinates
from workload import Peer, PeerRun, Target, Workload, clocked, cluster_counts
from workloads._common import POINTS, VECTORS


def span_in_quitefastmst(db: Connection) -> PeerRun:
    points, package = coordinates(db, "points"), import_module("quitefastmst")
    # Its M leaves out the point itself.
    return PeerRun(clocked(lambda: package.mst_euclid(points, M=9))[0], note="the spanning tree alone")


WORKLOADS = [
    Workload(
        "points",
        (POINTS,),
        cluster_counts("gpu_hdbscan(geom, 500, 10)", "points"),
        {"gpu": [Target(0.6, engine_only=True)], "cpu": [Target(1 / 2, "quitefastmst", engine_only=True)]},
        peers=(Peer("quitefastmst", span_in_quitefastmst, "quitefastmst"),),
    ),
    Workload(
        "vectors",
        (VECTORS,),
        cluster_counts("gpu_hdbscan(v, 50, 10, metric => 'cosine')", "vectors"),
        {"gpu": [Target(1, engine_only=True)], "cpu": [Target(20, engine_only=True)]},
    ),
]
