"""Timing pg_shoal and the peers, and checking that their answers agree."""

import math
import multiprocessing
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from importlib import import_module
from importlib.util import find_spec

from psycopg import Connection

from database import TUNED, connect, lone_connection, row, timed
from workload import Answer, Peer, PeerRun, Workload

WARM_UP = "SELECT gpu_dbscan(ST_Point(0, 0), 1, 1) OVER ()"


@dataclass
class Run:
    seconds: float
    answer: Answer
    device: str | None
    read_seconds: float | None
    compute_seconds: float | None
    peak_bytes: int | None
    peak_gpu_bytes: int | None
    phases: list[str]


@dataclass
class Result:
    workload: Workload
    # The key is the value of shoal.device.
    runs: dict[str, Run]
    peers: dict[str, PeerRun] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)


def settings_of(workload: Workload, device: str) -> dict[str, object]:
    return (TUNED if workload.is_tuned else {}) | {"shoal.device": device} | workload.settings


def run_once(db: Connection, statement: str) -> Run:
    """A statement that writes its rows calls their table `result`."""
    messages: list[str] = []
    db.add_notice_handler(lambda notice: messages.append(notice.message_primary or ""))
    seconds, answer = timed(db, statement)
    columns = "device, read_ms / 1000, compute_ms / 1000, peak_bytes, peak_gpu_bytes"
    device, read, compute, peak, peak_gpu = row(db, f"SELECT {columns} FROM shoal_last_run()")
    db.execute("DROP TABLE IF EXISTS result")
    return Run(
        seconds, answer, device, read, compute, peak, peak_gpu, [m for m in messages if " took [" in m]
    )


def median_of(run: Callable[[], Run], patience: float) -> Run:
    """Takes up to three runs within `patience` seconds, and up to nine of a statement that is far shorter."""
    runs = [run()]
    for most, seconds in ((3, patience), (9, patience / 12)):
        while len(runs) < most and sum(one.seconds for one in runs) < seconds:
            runs.append(run())
    return sorted(runs, key=lambda one: one.seconds)[len(runs) // 2]


def measure_on(workload: Workload, device: str, patience: float) -> Run:
    settings = settings_of(workload, device)

    def run_in_new_connection() -> Run:
        with lone_connection(settings) as db:
            return run_once(db, workload.sql)

    if device == "auto":
        return median_of(run_in_new_connection, patience)
    with lone_connection(settings) as db:
        db.execute(WARM_UP)
        run = median_of(lambda: run_once(db, workload.sql), patience)
        if workload.baseline is None:
            return run
        statement, divisor = workload.baseline
        added = (run.seconds - median_of(lambda: run_once(db, statement), patience).seconds) / divisor
        return replace(run, seconds=added, read_seconds=None, compute_seconds=added)


def agree(ours: Answer, theirs: Answer) -> bool:
    return all(
        a == b or math.isclose(a or 0, b or 0, rel_tol=1e-9) for a, b in zip(ours, theirs, strict=True)
    )


def measure(workload: Workload, devices: list[str], patience: float) -> Result:
    result = Result(workload, {device: measure_on(workload, device, patience) for device in devices})
    expected = result.runs[devices[0]].answer
    for device, run in result.runs.items():
        if not agree(run.answer, expected):
            result.disagreements.append(f"{device} gave {run.answer}, but {devices[0]} {expected}")
    return result


def run_peer(peer: Peer) -> PeerRun:
    with connect(TUNED) as db:
        return peer.run(db)


def is_installed(peer: Peer) -> bool:
    if find_spec(peer.module) is None:
        return False
    return peer.module != "torch" or import_module("torch").cuda.is_available()


def measure_peers(results: list[Result]) -> None:
    """Serial peers run side by side, on a quarter of the cores. The others have the machine to themselves."""
    peers = dict.fromkeys(peer for result in results for peer in result.workload.peers if is_installed(peer))
    serial = [peer for peer in peers if peer.is_serial]
    processes = max(1, multiprocessing.cpu_count() // 4)
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn")) as pool:
        runs = dict(zip(serial, pool.map(run_peer, serial), strict=True))
    runs |= {peer: run_peer(peer) for peer in peers if not peer.is_serial}

    with connect(TUNED) as db:
        answers = {query: row(db, query) for query in {run.check[0] for run in runs.values() if run.check}}
    for result in results:
        result.peers = {peer.name: runs[peer] for peer in result.workload.peers if peer in runs}
        for name, run in result.peers.items():
            if run.check and not agree(answers[run.check[0]], run.check[1]):
                result.disagreements.append(f"{name} gave {run.check[1]}, pg_shoal {answers[run.check[0]]}")
