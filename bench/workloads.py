"""What is measured, beside whom, and against which targets."""

from dataclasses import dataclass, field

from peers import VECTOR_PEERS, Peer, cluster_counts, point_peers, postgis_overlay, sequence_peers

UPDATES = 4


@dataclass
class Target:
    """At most `factor` times a reference: a peer's time, or one second."""

    factor: float
    of: str = "second"
    engine_only: bool = False


@dataclass
class Workload:
    name: str
    input: str
    statement: str
    peers: list[Peer]
    targets: dict[str, list[Target]] = field(default_factory=dict)
    # If given, the figures are the time that `statement` adds to this one, for each of UPDATES.
    baseline: str | None = None


def matching_statement(a: str, b: str) -> str:
    return (
        f"SELECT count(*), sum(cardinality(a_ids) * cardinality(b_ids)) FROM st_gpu_cocluster('{a}', '{b}')"
    )


def sequence_statement(problem: str, source: str, states: int, is_batch: bool = True) -> str:
    call = f"hmm_{problem}_batch(obs, model) OVER ()" if is_batch else f"hmm_{problem}(obs, model)"
    summary = "answer[1] + answer[cardinality(answer)]" if problem == "viterbi" else "answer"
    answers = f"SELECT {call} AS answer FROM {source}, models WHERE states = {states} OFFSET 0"
    # An aggregate would copy its first row, which costs as much as decoding one long sequence.
    return f"SELECT {'sum' * is_batch}({summary}) FROM ({answers}) answers"


def matching(name: str, a: str, b: str, source: str, targets: dict[str, list[Target]]) -> Workload:
    return Workload(name, source, matching_statement(a, b), [postgis_overlay(a, b)], targets)


def layers(name: str, engine_seconds: float, cpu_ratio: float) -> Workload:
    gpu = [Target(1 / 12, "PostGIS join"), Target(engine_seconds, engine_only=True)]
    return matching(
        name, f"{name}_a", f"{name}_b", name, {"gpu": gpu, "cpu": [Target(1 / cpu_ratio, "PostGIS join")]}
    )


def points(table: str, eps: float, peers: list[Peer], gpu: list[Target]) -> Workload:
    targets = {"gpu": gpu, "cpu": [Target(1 / 3, "dbscan", engine_only=True)]}
    statement = cluster_counts(f"gpu_dbscan(geom, {eps}, 10)", table)
    return Workload(table, "points", statement, peers, targets)


def training(table: str, states: int, updates: int) -> str:
    model = f"(SELECT model FROM models WHERE states = {states})"
    fit = f"""hmm_baum_welch(obs, {model}, '{{"max_iter": {updates}, "tol": 0}}')"""
    return f"SELECT (hmm_parameters({fit})).log_likelihood FROM {table}"


def sequences(table: str, states: int, gpu_ms: list[float], cpu_ratios: list[float]) -> list[Workload]:
    workloads = []
    for problem, ms, ratio in zip(("viterbi", "forward", "update"), gpu_ms, cpu_ratios, strict=True):
        targets = {"gpu": [Target(ms / 1000)], "cpu": [Target(1 / ratio, "hmmlearn")]}
        name, peers = f"{table} {problem}", sequence_peers(table, states, problem)
        if problem == "update":
            statement, baseline = training(table, states, 1 + UPDATES), training(table, states, 1)
            workloads.append(Workload(name, "sequences", statement, peers, targets, baseline))
        else:
            statement = sequence_statement(problem, table, states, is_batch=table != "long")
            workloads.append(Workload(name, "sequences", statement, peers, targets))
    return workloads


POINT_PEERS = point_peers("points", 20, 10)
WORKLOADS = [
    layers("footprints", 0.1, 6),
    layers("zones", 0.2, 5),
    points("points", 20, POINT_PEERS, [Target(0.06, engine_only=True)]),
    Workload(
        "points as a table",
        "points",
        "SELECT count(*), sum(size) FROM gpu_dbscan_clusters('points', 20, 10)",
        POINT_PEERS,
        {"gpu": [Target(1 / 80, "ST_ClusterDBSCAN")], "cpu": [Target(1 / 35, "ST_ClusterDBSCAN")]},
    ),
    points("points_1m", 200, point_peers("points_1m", 200, 10), []),
    Workload(
        "vectors",
        "vectors",
        cluster_counts("gpu_dbscan(v, 0.15, 10, 'cosine')", "vectors"),
        VECTOR_PEERS,
        {"gpu": [Target(1.5), Target(0.5, engine_only=True)], "cpu": [Target(45)]},
    ),
    *sequences("wide", 512, [40, 20, 50], [100, 100, 100]),
    *sequences("many", 16, [200, 150, 15], [15, 15, 100]),
    *sequences("long", 8, [120, 60, 30], [5, 10, 15]),
    matching("real counties", "counties_old", "counties_new", "samples", {}),
    Workload(
        "real cities",
        "samples",
        cluster_counts("gpu_dbscan(geom, 0.3000001, 5)", "cities"),
        point_peers("cities", 0.3000001, 5),
    ),
    Workload(
        "real genome",
        "samples",
        sequence_statement("viterbi", "phage", 8, is_batch=False),
        sequence_peers("phage", 8, "viterbi"),
    ),
]
