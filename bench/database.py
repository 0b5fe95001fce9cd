"""Connections to the benchmark's server, and the making of its inputs."""

import os
import subprocess
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psycopg
from psycopg import Connection

from workload import Answer, Input, clocked

ROOT = Path(__file__).resolve().parent.parent
WORKERS = 15
TUNED: dict[str, object] = {
    "work_mem": "4GB",
    "max_parallel_workers_per_gather": WORKERS,
    "shoal.gpu_idle_timeout": 0,
}


def connect(settings: dict[str, object] | None = None) -> Connection:
    everything = {"search_path": "bench,public", "client_min_messages": "warning"} | (settings or {})
    options = " ".join(f"-c {name}={value}" for name, value in everything.items())
    return psycopg.connect(options=options, autocommit=True, prepare_threshold=None)


@contextmanager
def lone_connection(settings: dict[str, object]) -> Iterator[Connection]:
    """Waits at the end for its backend to go, since closing a CUDA context would slow what follows."""
    with connect(settings) as db:
        backend = Path(f"/proc/{db.info.backend_pid}")
        yield db
    while backend.exists():
        time.sleep(0.005)


def row(db: Connection, query: str) -> Answer:
    return db.execute(query).fetchall()[0]


def timed(db: Connection, statement: str) -> tuple[float, Answer]:
    """The answer is the least row of the result, or the number of rows that were written."""
    seconds, cursor = clocked(lambda: db.execute(statement))
    cursor.set_result(-1)
    return seconds, min(cursor, key=repr) if cursor.description else (cursor.rowcount,)


def matrix(db: Connection, query: str, dtype: str) -> np.ndarray:
    """The rows of a query whose one column is the bytes of equally many big-endian numbers."""
    with db.cursor(binary=True) as cursor:
        parts = [part for (part,) in cursor.execute(query)]
    return np.frombuffer(b"".join(parts), f">{dtype}").astype(dtype).reshape(len(parts), -1)


def arrays(db: Connection, column: str, source: str, dtype: str) -> np.ndarray:
    # An array is sent as five words of header, then a length before each element.
    return matrix(db, f"SELECT array_send({column}) FROM {source}", dtype)[:, 6::2].copy()


def coordinates(db: Connection, source: str) -> np.ndarray:
    query = f"SELECT string_agg(float8send(ST_X(geom)) || float8send(ST_Y(geom)), '') FROM {source}"
    return matrix(db, query, "f8").reshape(-1, 2)


def has_gpu() -> bool:
    with lone_connection({}) as db:
        return bool(row(db, "SELECT bool_or(usable) FROM shoal_devices() WHERE device = 'gpu'")[0])


def execute(*statements: str) -> None:
    with connect() as db:
        for statement in ("SELECT setseed(0.5)", *statements):
            db.execute(statement)


def fill(table: str, rows: float, select: str) -> None:
    """Inserts what `select` gives for each `i` from 0 up to `rows`, through sixteen seeded connections."""
    count, parts = max(1, round(rows)), 16

    def insert(part: int) -> None:
        numbers = f"generate_series({count * part // parts}, {count * (part + 1) // parts - 1}) i"
        execute(
            f"SELECT setseed({part / parts})",
            f"INSERT INTO {table} SELECT made.* FROM {numbers}, LATERAL ({select} OFFSET 0) made",
        )

    with ThreadPoolExecutor(parts) as pool:
        list(pool.map(insert, range(parts)))


def can_make(one: Input) -> bool:
    return all(map(can_make, one.needs)) and (not one.is_public_data or "SHOAL_DATA" in os.environ)


def run_script(one: Input, scale: float) -> None:
    script = ROOT / ("test/reference/load" if one.is_public_data else "bench/inputs") / f"{one.name}.sql"
    start = "SET search_path = bench, public; SET client_min_messages = warning; SELECT setseed(0.5)"
    command = ["psql", "-Xq", "-vON_ERROR_STOP=on", f"-vscale={scale}", "-c", start, "-f", str(script)]
    folder = os.environ["SHOAL_DATA"] if one.is_public_data else ROOT
    subprocess.run(command, check=True, cwd=folder, stdout=subprocess.DEVNULL)


def make_input(one: Input, scale: float, is_tuned: bool) -> None:
    """An input that the server has already is kept."""
    with connect() as db:
        if not db.execute("SELECT FROM made_inputs WHERE name = %s", [one.name]).rowcount:
            one.make(scale) if one.make else run_script(one, scale)
            for table in one.tables:
                db.execute(f"VACUUM (FREEZE, ANALYZE) {table}")
            db.execute("INSERT INTO made_inputs VALUES (%s)", [one.name])
        for table in one.tables:
            change = f"SET (parallel_workers = {WORKERS})" if is_tuned else "RESET (parallel_workers)"
            db.execute(f"ALTER TABLE {table} {change}")


def make_inputs(inputs: Iterable[Input], scale: float, is_tuned: bool) -> None:
    """Inputs that do not need each other are made side by side."""

    def with_needs(one: Input) -> set[Input]:
        return {one}.union(*map(with_needs, one.needs))

    waiting: set[Input] = set().union(*map(with_needs, inputs))
    with ThreadPoolExecutor(4) as pool:
        while waiting:
            ready = {one for one in waiting if waiting.isdisjoint(one.needs)}
            list(pool.map(lambda one: make_input(one, scale, is_tuned), ready))
            waiting -= ready
    # Otherwise the server would still be writing the inputs during the first measurements.
    execute("CHECKPOINT")


def set_up() -> None:
    execute(
        "CREATE SCHEMA IF NOT EXISTS bench",
        "CREATE EXTENSION IF NOT EXISTS pg_shoal SCHEMA public CASCADE",
        "CREATE TABLE IF NOT EXISTS made_inputs (name text PRIMARY KEY)",
    )
