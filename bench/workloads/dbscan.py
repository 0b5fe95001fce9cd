"""DBSCAN of points and of vectors, beside PostGIS, scikit-learn, PyPI's dbscan and PyTorch."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module

import numpy as np
from psycopg import Connection

from database import arrays, connect, coordinates, row, timed
from workload import Input, Peer, PeerRun, Target, Workload, clocked, cluster_counts
from workloads._common import POINTS, SAMPLES, VECTORS, cosines_in_torch, derived

COSINE_DBSCAN = "gpu_dbscan(v, 0.15, 10, 'cosine')"
DIMENSIONS = 128


def counts_of(labels: np.ndarray) -> tuple[int, int]:
    return int(labels.max()) + 1, int((labels >= 0).sum())


def cluster_in_postgis(db: Connection, table: str, arguments: str) -> PeerRun:
    seconds, counts = timed(db, cluster_counts(f"ST_ClusterDBSCAN(geom, {arguments})", table))
    return PeerRun(seconds, (cluster_counts(f"gpu_dbscan(geom, {arguments})", table), counts))


def cluster_in_pypi(db: Connection, table: str, eps: float, minpoints: int) -> PeerRun:
    points, package = coordinates(db, table), import_module("dbscan")
    seconds, (labels, _) = clocked(lambda: package.DBSCAN(points, eps=eps, min_samples=minpoints))
    return PeerRun(
        seconds, (cluster_counts(f"gpu_dbscan(geom, {eps}, {minpoints})", table), counts_of(labels))
    )


def cluster_in_sklearn(db: Connection, table: str, eps: float, minpoints: int) -> PeerRun:
    (rows,) = row(db, f"SELECT count(*) FROM {table}")
    sample = min(rows, 300_000)
    strip = (
        f"(SELECT geom FROM {table} ORDER BY ST_X(geom) OFFSET {(rows - sample) // 2} LIMIT {sample}) strip"
    )
    points = coordinates(db, strip)
    model = import_module("sklearn.cluster").DBSCAN(eps=eps, min_samples=minpoints, n_jobs=-1)
    seconds, labels = clocked(lambda: model.fit_predict(points))
    check = cluster_counts(f"gpu_dbscan(geom, {eps}, {minpoints})", strip), counts_of(labels)
    return PeerRun(
        seconds * rows / sample, check, f"scaled from a strip of {sample:,} rows" * (sample < rows)
    )


def point_peers(table: str, eps: float, minpoints: int) -> tuple[Peer, ...]:
    return (
        Peer(
            "ST_ClusterDBSCAN",
            partial(cluster_in_postgis, table=table, arguments=f"{eps}, {minpoints}"),
            is_serial=True,
        ),
        Peer("dbscan", partial(cluster_in_pypi, table=table, eps=eps, minpoints=minpoints), "dbscan"),
        Peer(
            "scikit-learn", partial(cluster_in_sklearn, table=table, eps=eps, minpoints=minpoints), "sklearn"
        ),
    )


def vectors_in_sklearn(db: Connection) -> PeerRun:
    (rows,) = row(db, "SELECT count(*) FROM vectors")
    sample = min(rows, 30_000)
    source = f"(SELECT v FROM vectors ORDER BY id LIMIT {sample}) sample"
    vectors = arrays(db, "v", source, "f4").astype("f8")
    model = import_module("sklearn.cluster").DBSCAN(eps=0.15, min_samples=10, metric="cosine", n_jobs=-1)
    seconds, labels = clocked(lambda: model.fit_predict(vectors))
    check = cluster_counts(COSINE_DBSCAN, source), counts_of(labels)
    return PeerRun(seconds * (rows / sample) ** 2, check, f"scaled from {sample:,} rows" * (sample < rows))


def vectors_in_torch(db: Connection) -> PeerRun:
    seconds = cosines_in_torch(db, lambda cosines: (cosines >= 0.85).sum(1))
    return PeerRun(seconds, note="float16 neighbour counts alone")


def cluster_columns_in_pypi(db: Connection, source: str, eps: float) -> PeerRun:
    vectors, package = arrays(db, "v", source, "f4").astype("f8"), import_module("dbscan")
    # Above 8 columns the peer takes minutes. Its time grows faster than the rows, so a sample favours it.
    sample = vectors[:50_000] if vectors.shape[1] > 8 else vectors
    # The peer finds more noise than scikit-learn and pg_shoal do, so its answer is not compared.
    seconds, _ = clocked(lambda: package.DBSCAN(sample, eps=eps, min_samples=10))
    note = "inexact" + f"; scaled from {len(sample):,} rows" * (len(sample) < len(vectors))
    return PeerRun(seconds * len(vectors) / len(sample), note=note)


def copy_rows(name: str, rows: np.ndarray) -> None:
    """The array's records are rows in the binary format of COPY."""
    with connect() as db, db.cursor().copy(f"COPY {name} FROM STDIN (FORMAT binary)") as copy:
        copy.write(b"PGCOPY\n\xff\r\n\0" + bytes(8) + rows.tobytes() + b"\xff\xff")


def draw_vectors(name: str, rows: int, topics: int) -> None:
    random = np.random.default_rng(0)
    centres, sigmas = random.normal(size=(topics, DIMENSIONS)), random.uniform(0.25, 0.55, (topics, 1))
    element = [("size", ">i4"), ("x", ">f4")]
    layout = np.dtype([("fields", ">i2"), ("head", ">i4", 8), ("v", element, DIMENSIONS)])
    batch_rows, float4 = 20_000, 700

    def add_batch(first: int) -> None:
        random = np.random.default_rng([1, first])
        batch = np.empty(min(batch_rows, rows - first), layout)
        topic = random.integers(topics, size=len(batch))
        # The head is the id's size and value, then the array's size and header.
        batch["fields"], batch["head"] = 2, [4, 0, 20 + 8 * DIMENSIONS, 1, 0, float4, DIMENSIONS, 1]
        batch["head"][:, 1] = first + np.arange(len(batch))
        batch["v"]["size"] = 4
        batch["v"]["x"] = centres[topic] + sigmas[topic] * random.normal(size=(len(batch), DIMENSIONS))
        copy_rows(name, batch)

    with connect() as db, ThreadPoolExecutor(8) as pool:
        db.execute(f"CREATE UNLOGGED TABLE {name} (id int, v real[])")
        list(pool.map(add_batch, range(0, rows, batch_rows)))


def drawn(table: str, rows: int, topics: int) -> Input:
    """Makes a table like `vectors`. SQL would take too long to draw so many."""
    return Input(
        table,
        (table,),
        make=lambda scale: draw_vectors(table, round(rows * scale), max(1, round(topics * scale))),
    )


def engine(factor: float, of: str | None = None) -> Target:
    return Target(factor, of, engine_only=True)


def on_columns(columns: int, eps: float, *cpu_targets: Target) -> Workload:
    source = f"columns_{columns}"
    peers = (Peer("dbscan", partial(cluster_columns_in_pypi, source=source, eps=eps), "dbscan"),) * (
        columns <= 16
    )
    return Workload(
        f"{columns} columns",
        (derived(source, f"SELECT id, v[1:{columns}] AS v FROM vectors", VECTORS),),
        cluster_counts(f"gpu_dbscan(v, {eps}, 10)", source),
        {"cpu": [*cpu_targets, *(engine(1 / 2, peer.name) for peer in peers)]},
        peers=peers,
    )


def ten_million_vectors(topics: int) -> Workload:
    table = f"topics_{topics}"
    name, sql = f"ten million vectors in {topics:,} topics", cluster_counts(COSINE_DBSCAN, table)
    return Workload(name, (drawn(table, 10_000_000, topics),), sql, {"gpu": [engine(10)]}, ("gpu",))


NOISY_VECTORS = derived(
    "noisy_vectors",
    """SELECT id, CASE WHEN id % 50 > 0 THEN v
                       ELSE ARRAY(SELECT (x * sign(random() - 0.5))::real FROM unnest(v) x) END AS v
       FROM vectors""",
    VECTORS,
)
POINT_PEERS = point_peers("points", 20, 10)
WORKLOADS = [
    on_columns(7, 0.3),
    on_columns(8, 0.8, engine(1.24)),
    on_columns(16, 1.6, engine(1.56)),
    on_columns(32, 2.6, engine(2.36)),
    Workload("vectors", (VECTORS,), cluster_counts(COSINE_DBSCAN, "vectors"), {"cpu": [engine(2.84)]}),
    Workload("vectors with 2% noise", (NOISY_VECTORS,), cluster_counts(COSINE_DBSCAN, "noisy_vectors")),
    Workload(
        "vectors from one Gaussian",
        (drawn("one_topic", 500_000, 1),),
        cluster_counts("gpu_dbscan(v, 4, 10)", "one_topic"),
        {"cpu": [engine(16.3)]},
    ),
    ten_million_vectors(2_000),
    ten_million_vectors(40_000),
    Workload(
        "points",
        (POINTS,),
        cluster_counts("gpu_dbscan(geom, 20, 10)", "points"),
        {"gpu": [engine(0.06)], "cpu": [engine(1 / 3, "dbscan")]},
        peers=POINT_PEERS,
        is_tuned=True,
        size_order="ST_X(geom)",
    ),
    Workload(
        "points, by gpu_dbscan_clusters",
        (POINTS,),
        "SELECT count(*), sum(size) FROM gpu_dbscan_clusters('points', 20, 10)",
        {"gpu": [Target(1 / 80, "ST_ClusterDBSCAN")], "cpu": [Target(1 / 35, "ST_ClusterDBSCAN")]},
        peers=POINT_PEERS,
        is_tuned=True,
    ),
    Workload(
        "points_1m",
        (POINTS,),
        cluster_counts("gpu_dbscan(geom, 200, 10)", "points_1m"),
        {"cpu": [engine(1 / 3, "dbscan")]},
        peers=point_peers("points_1m", 200, 10),
        is_tuned=True,
    ),
    Workload(
        "vectors",
        (VECTORS,),
        cluster_counts(COSINE_DBSCAN, "vectors"),
        {"gpu": [Target(1.5), engine(0.5)], "cpu": [Target(45)]},
        peers=(
            Peer("scikit-learn", vectors_in_sklearn, "sklearn"),
            Peer("PyTorch", vectors_in_torch, "torch"),
        ),
        is_tuned=True,
        size_order="id",
    ),
    Workload(
        "real towns",
        (SAMPLES,),
        cluster_counts("gpu_dbscan(geom, 0.3000001, 5)", "cities"),
        peers=point_peers("cities", 0.3000001, 5),
        is_tuned=True,
    ),
]
