"""Timing pg_shoal and the peers, and checking that their answers agree."""

import math
import multiprocessing
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from psycopg import Connection

from database import connect, lone_connection, row, timed
from peers import Peer, PeerRun
from workloads import UPDATES, Workload

PATIENCE_SECONDS = 3
# Up to this many runs, for as long as they have taken less than this. Short statements vary the most.
REPEATS = {3: PATIENCE_SECONDS, 9: 0.25}
WARM_UP = "SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()"


@dataclass
class Run:
    statement_seconds: float
    # What is compared: the statement's time, or for training that of one update.
    seconds: float
    read_seconds: float
    compute_seconds: float
    peak_bytes: int
    peak_gpu_bytes: int
    device: str
    answer: tuple[Any, ...]


@dataclass
class Result:
    workload: Workload
    first: dict[str, Run] = field(default_factory=dict)
    warm: dict[str, Run] = field(default_factory=dict)
    peers: dict[str, PeerRun] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)


def run_once(db: Connection, statement: str) -> Run:
    seconds, answer = timed(db, statement)
    columns = "read_ms / 1000, compute_ms / 1000, peak_bytes, peak_gpu_bytes, device"
    read, compute, peak, peak_gpu, device = row(db, f"SELECT {columns} FROM shoal_last_run()")
    return Run(seconds, seconds, read or 0, compute or 0, peak, peak_gpu, device, answer)


def median_of(run: Callable[[], Run]) -> Run:
    runs: list[Run] = []
    for most, patience in REPEATS.items():
        while len(runs) < most and sum(one.seconds for one in runs) < patience:
            runs.append(run())
    return sorted(runs, key=lambda one: one.seconds)[len(runs) // 2]


def median_run(db: Connection, statement: str) -> Run:
    return median_of(lambda: run_once(db, statement))


def agree(ours: tuple[Any, ...], theirs: tuple[Any, ...]) -> bool:
    return all(math.isclose(a or 0, b or 0, rel_tol=1e-9) for a, b in zip(ours, theirs, strict=True))


@contextmanager
def first_and_warm(statement: str, choice: str, devices: list[str]) -> Iterator[tuple[Connection, Run, Run]]:
    """A statement's median as a connection's first, and once that has a context, if it can."""
    connections: list[Connection] = []
    with ExitStack() as latest:

        def run_in_new_connection() -> Run:
            latest.close()
            db = latest.enter_context(lone_connection())
            connections.append(db)
            db.execute(WARM_UP)  # Loads the libraries, which takes as long whatever the choice.
            db.execute(f"SET shoal.device = {choice}")
            return run_once(db, statement)

        first = median_of(run_in_new_connection)
        db = connections[-1]
        if choice == "auto":
            db.execute(f"SET LOCAL shoal.device = {devices[0]}; {WARM_UP}")
        is_slow = choice == "cpu" and first.seconds > PATIENCE_SECONDS
        yield db, first, first if is_slow else median_run(db, statement)


def measure(workload: Workload, devices: list[str]) -> Result:
    result = Result(workload)
    for choice in [*devices, "auto"]:
        with first_and_warm(workload.statement, choice, devices) as (db, first, warm):
            if workload.baseline and choice != "auto":
                added = (warm.seconds - median_run(db, workload.baseline).seconds) / UPDATES
                warm = replace(warm, seconds=added, read_seconds=0, compute_seconds=added)
        result.first[choice], result.warm[choice] = first, warm
        if not agree(first.answer, result.first[devices[0]].answer):
            result.disagreements.append(f"{choice} gave {first.answer}, unlike the {devices[0]}")
    return result


def run_peer(peer: Peer) -> PeerRun:
    with connect() as db:
        return peer.run(db)


def is_installed(peer: Peer) -> bool:
    if find_spec(peer.module) is None:
        return False
    return peer.module != "torch" or import_module("torch").cuda.is_available()


def measure_peers(results: list[Result], device: str) -> None:
    """Serial peers run side by side, on a quarter of the cores; the others have the machine to themselves."""
    peers = {id(peer): peer for result in results for peer in result.workload.peers if is_installed(peer)}
    serial = {key: peer for key, peer in peers.items() if peer.is_serial}
    with ProcessPoolExecutor(
        max(1, multiprocessing.cpu_count() // 4), multiprocessing.get_context("spawn")
    ) as pool:
        runs = dict(zip(serial, pool.map(run_peer, serial.values()), strict=True))
    runs |= {key: run_peer(peer) for key, peer in peers.items() if not peer.is_serial}

    with connect(device) as db:
        answers = {query: row(db, query) for query in {run.check[0] for run in runs.values() if run.check}}
    for result in results:
        result.peers = {peer.name: runs[id(peer)] for peer in result.workload.peers if id(peer) in runs}
        for name, run in result.peers.items():
            if run.check and not agree(answers[run.check[0]], run.check[1]):
                result.disagreements.append(f"{name} gave {run.check[1]}, pg_shoal {answers[run.check[0]]}")
