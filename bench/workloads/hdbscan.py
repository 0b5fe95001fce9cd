"""HDBSCAN of points and of vectors."""

from importlib import import_module

from psycopg import Connection

from database import arrays, coordinates
from workload import Input, Peer, PeerRun, Target, Workload, clocked, cluster_counts
from workloads._common import POINTS, VECTORS

EMBEDDINGS = Input("embeddings", ("embeddings",))


def span_in_quitefastmst(db: Connection) -> PeerRun:
    points, package = coordinates(db, "points"), import_module("quitefastmst")
    # Its M leaves out the point itself.
    return PeerRun(clocked(lambda: package.mst_euclid(points, M=9))[0], note="the spanning tree alone")


def embeddings_in_sklearn(db: Connection) -> PeerRun:
    vectors = arrays(db, "v", "embeddings", "f4").astype("f8")
    model = import_module("sklearn.cluster").HDBSCAN(min_cluster_size=10, metric="cosine", copy=True)
    # It cuts edges of equal weight one at a time, so its labels are not compared.
    with import_module("threadpoolctl").threadpool_limits(1):
        return PeerRun(min(clocked(lambda: model.fit(vectors))[0] for _ in range(3)))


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
    Workload(
        "embeddings on one thread",
        (EMBEDDINGS,),
        cluster_counts("gpu_hdbscan(v, 10, metric => 'cosine')", "embeddings"),
        {"cpu": [Target(1 / 2, "scikit-learn")]},
        ("cpu",),
        (Peer("scikit-learn", embeddings_in_sklearn, "sklearn"),),
        {"shoal.threads": 1, "max_parallel_workers_per_gather": 0},
    ),
]
