"""Times gpu_knn, gpu_hdbscan and DBSCAN in many dimensions beside their peers, on a default server."""

import argparse
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module

import numpy as np
from psycopg import Connection

from database import connect, has_gpu, lone_connection, prepare, row, timed
from measure import agree, is_installed
from peers import Peer, PeerRun, clocked, cluster_counts, coordinates, vectors_of, warm_on_gpu
from report import against_limit, duration, megabytes, table


@dataclass
class Run:
    seconds: float
    engine_seconds: float
    peak_bytes: int
    answer: tuple[object, ...]
    phases: list[str]


@dataclass(frozen=True)
class Target:
    """The most time that the engine may take: so many seconds, or so many times the peer's time."""

    limit: float
    of_peer: bool = False
    whole_statement: bool = False


@dataclass(frozen=True)
class Workload:
    name: str
    tables: tuple[str, ...]
    sql: str
    targets: dict[str, list[Target]] = field(default_factory=dict)
    peer: Peer | None = None
    runs_on_cpu: bool = True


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
    torch, vectors = import_module("torch"), vectors_of(db, "vectors")

    def find_nearest() -> None:
        unit = torch.nn.functional.normalize(torch.from_numpy(vectors).cuda()).half()
        for block in unit.split(2048):
            (block @ unit.T).topk(16)

    return PeerRun(warm_on_gpu(find_nearest), note="float16, inexact")


def span_in_quitefastmst(db: Connection) -> PeerRun:
    points, package = coordinates(db, "points"), import_module("quitefastmst")
    # Its M leaves out the point itself.
    return PeerRun(clocked(lambda: package.mst_euclid(points, M=9))[0], note="the spanning tree alone")


def cluster_columns_in_pypi(db: Connection, source: str, eps: float) -> PeerRun:
    vectors, package = vectors_of(db, source).astype("f8"), import_module("dbscan")
    # Above 8 columns the peer takes minutes. Its time grows faster than the rows, so a sample favours it.
    sample = vectors[:50_000] if vectors.shape[1] > 8 else vectors
    # The peer finds more noise than scikit-learn and pg_shoal do, so its answer is not compared.
    seconds, _ = clocked(lambda: package.DBSCAN(sample, eps=eps, min_samples=10))
    note = "inexact" + f"; scaled from {len(sample):,} rows" * (len(sample) < len(vectors))
    return PeerRun(seconds * len(vectors) / len(sample), note=note)


def on_columns(columns: int, eps: float, *cpu_targets: Target) -> Workload:
    source = f"columns_{columns}"
    peer = Peer("dbscan", partial(cluster_columns_in_pypi, source=source, eps=eps), "dbscan")
    has_peer = columns <= 16
    return Workload(
        f"DBSCAN, {columns} columns",
        ("vectors", source),
        cluster_counts(f"gpu_dbscan(v, {eps}, 10)", source),
        {"cpu": [*cpu_targets, *[Target(1 / 2, of_peer=True)] * has_peer]},
        peer if has_peer else None,
    )


COSINE_DBSCAN = "gpu_dbscan(v, 0.15, 10, 'cosine')"
# The CPU's targets are for 16 threads. Those of DBSCAN follow from the times of release 0.1.0.
WORKLOADS = [
    on_columns(7, 0.3),
    on_columns(8, 0.8, Target(6.2 / 5)),
    on_columns(16, 1.6, Target(7.8 / 5)),
    on_columns(32, 2.6, Target(11.8 / 5)),
    Workload(
        "DBSCAN, 128 columns",
        ("vectors",),
        cluster_counts(COSINE_DBSCAN, "vectors"),
        {"cpu": [Target(14.2 / 5)]},
    ),
    Workload(
        "DBSCAN, 128 columns with 2% noise",
        ("vectors", "noisy_vectors"),
        cluster_counts(COSINE_DBSCAN, "noisy_vectors"),
    ),
    Workload(
        "DBSCAN, one Gaussian of 128 columns",
        ("one_topic",),
        cluster_counts("gpu_dbscan(v, 4, 10)", "one_topic"),
        {"cpu": [Target(14.2 * 1.15)]},
    ),
    *(
        Workload(
            f"DBSCAN, twenty times the vectors, in {topics} topics",
            (f"{topics}_topics",),
            cluster_counts(COSINE_DBSCAN, f"{topics}_topics"),
            {"gpu": [Target(10)]},
            runs_on_cpu=False,
        )
        for topics in ("larger", "more")
    ),
    Workload(
        "HDBSCAN, points",
        ("points",),
        cluster_counts("gpu_hdbscan(geom, 500, 10)", "points"),
        {"gpu": [Target(0.6)], "cpu": [Target(1 / 2, of_peer=True)]},
        Peer("quitefastmst", span_in_quitefastmst, "quitefastmst"),
    ),
    Workload(
        "HDBSCAN, vectors",
        ("vectors",),
        cluster_counts("gpu_hdbscan(v, 50, 10, metric => 'cosine')", "vectors"),
        {"gpu": [Target(3)], "cpu": [Target(60)]},
    ),
    Workload(
        "Ten nearest, points",
        ("points",),
        TEN_NEAREST,
        {"gpu": [Target(0.4)], "cpu": [Target(1 / 4, of_peer=True)]},
        Peer("SciPy", nearest_in_scipy, "scipy"),
    ),
    Workload(
        "The nearest point for each of a tenth as many",
        ("points", "jittered"),
        NEAREST_POINT,
        {
            "gpu": [Target(1 / 20, of_peer=True, whole_statement=True)],
            "cpu": [Target(1 / 10, of_peer=True, whole_statement=True)],
        },
        Peer("PostGIS", nearest_in_postgis),
    ),
    Workload(
        "Fifteen nearest, vectors",
        ("vectors",),
        pairs("'vectors', k => 15, metric => 'cosine', a_col => 'v'"),
        {"gpu": [Target(0.5)], "cpu": [Target(10)]},
        Peer("PyTorch", nearest_in_torch, "torch"),
    ),
]

DERIVED_TABLES = {
    "jittered": "SELECT id, ST_Translate(geom, 20 * random() - 10, 20 * random() - 10) geom FROM points_1m",
    "noisy_vectors": """
        SELECT id, CASE WHEN id % 50 > 0 THEN v
                        ELSE ARRAY(SELECT (x * sign(random() - 0.5))::real FROM unnest(v) x) END AS v
        FROM vectors""",
    **{f"columns_{n}": f"SELECT id, v[1:{n}] AS v FROM vectors" for n in (7, 8, 16, 32)},
}
# These are like `vectors`, with so many rows and topics. SQL would take too long to draw them.
DRAWN_TABLES = {
    "one_topic": (500_000, 1),
    "larger_topics": (10_000_000, 2_000),
    "more_topics": (10_000_000, 40_000),
}
DIMENSIONS = 128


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


def make_tables(names: set[str], scale: float) -> None:
    with connect() as db:
        for name in sorted(names):
            if row(db, f"SELECT to_regclass('{name}')")[0] is not None:
                continue
            if name in DRAWN_TABLES:
                rows, topics = DRAWN_TABLES[name]
                draw_vectors(name, round(rows * scale), max(1, round(topics * scale)))
            else:
                db.execute(f"SELECT setseed(0.5); CREATE UNLOGGED TABLE {name} AS {DERIVED_TABLES[name]}")
            db.execute(f"VACUUM (FREEZE, ANALYZE) {name}")


def run_once(workload: Workload, device: str) -> Run:
    messages: list[str] = []
    with lone_connection({"shoal.device": device, "client_min_messages": "debug1"}) as db:
        # This opens the GPU, which would otherwise count as the engine's time.
        db.execute("SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()")
        db.add_notice_handler(lambda notice: messages.append(notice.message_primary or ""))
        seconds, answer = timed(db, workload.sql)
        engine_seconds, peak_bytes = row(db, "SELECT compute_ms / 1000, peak_bytes FROM shoal_last_run()")
    return Run(seconds, engine_seconds, peak_bytes, answer, [text for text in messages if " took [" in text])


def verdict(target: Target, run: Run, peer: PeerRun | None) -> str:
    if target.of_peer and peer is None:
        return "no peer"
    limit = target.limit * (peer.seconds if peer and target.of_peer else 1)
    return against_limit(run.seconds if target.whole_statement else run.engine_seconds, limit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, at the same density")
    parser.add_argument("--filter", default="", help="a regular expression for the workloads' names")
    parser.add_argument("--no-cpu", action="store_true", help="leave out the runs under shoal.device = cpu")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--phases", action="store_true", help="print the time of each phase of each run")
    options = parser.parse_args()

    workloads = [workload for workload in WORKLOADS if re.search(options.filter, workload.name)]
    inputs = {name for workload in workloads for name in workload.tables} & {"points", "vectors"}
    prepare(inputs, options.scale, workers=None)
    devices = ["gpu"] * has_gpu() + ["cpu"] * (not options.no_cpu)
    lines, disagreements = [], []
    for workload in workloads:
        own_devices = [device for device in devices if device == "gpu" or workload.runs_on_cpu]
        if not own_devices:
            continue
        make_tables(set(workload.tables), options.scale)
        runs = {device: run_once(workload, device) for device in own_devices}
        peer, peer_text = None, ""
        if workload.peer and not options.no_peers and is_installed(workload.peer):
            with connect() as db:
                peer = workload.peer.run(db)
                if peer.check and not agree(ours := row(db, peer.check[0]), peer.check[1]):
                    disagreements.append(f"{workload.name}: the peer gave {peer.check[1]}, not {ours}")
            peer_text = f"{workload.peer.name} {duration(peer.seconds)}" + f" ({peer.note})" * bool(peer.note)
        expected = runs[own_devices[0]].answer
        for device, run in runs.items():
            if options.phases:
                times = f"{duration(run.seconds)}, engine {duration(run.engine_seconds)}"
                print(f"{workload.name}, {device}: {times}", run.answer, *run.phases, sep="\n  ", flush=True)
            if not agree(run.answer, expected):
                disagreements.append(f"{workload.name}: the {device} gave {run.answer}, not {expected}")
            verdicts = "; ".join(verdict(target, run, peer) for target in workload.targets.get(device, []))
            figures = [duration(run.seconds), duration(run.engine_seconds), megabytes(run.peak_bytes)]
            lines.append([workload.name, device, *figures, peer_text, verdicts])

    print(table(["Work", "Device", "Statement", "Engine", "Host MB", "Peer", "Target"], lines))
    print(*disagreements or ["All answers agree."], sep="\n")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
