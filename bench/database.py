"""Connections to the benchmark's server, and its inputs."""

import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psycopg
from psycopg import Connection

ROOT = Path(__file__).parent.parent
WORKERS = 15
# Each input script, and the tables that it makes.
INPUTS = {
    "footprints": ["footprints_a", "footprints_b"],
    "terraces": ["terraces_a", "terraces_b"],
    "squares": ["squares_a", "squares_b"],
    "zones": ["zones_a", "zones_b"],
    "points": ["points", "points_1m"],
    "vectors": ["vectors"],
    "sequences": ["wide", "many", "long"],
    "samples": ["counties_old", "counties_new", "cities", "phage"],
    "readings": ["readings", "levels"],
    "pings": ["pings"],
    "named": ["named_a", "named_b"],
}
# These inputs are made from others.
SOURCES = {"pings": "points", "named": "footprints"}
TUNED: dict[str, object] = {
    "work_mem": "4GB",
    "max_parallel_workers_per_gather": WORKERS,
    "shoal.gpu_idle_timeout": 0,
}


def connect_with(settings: dict[str, object]) -> Connection:
    settings = {"search_path": "bench,public", "client_min_messages": "warning"} | settings
    options = " ".join(f"-c {name}={value}" for name, value in settings.items())
    return psycopg.connect(options=options, autocommit=True, prepare_threshold=None)


def connect(device: str = "cpu") -> Connection:
    return connect_with(TUNED | {"shoal.device": device})


@contextmanager
def lone_connection(settings: dict[str, object] | None = None) -> Iterator[Connection]:
    """Waits at the end for its backend to go, since closing a CUDA context would slow what follows."""
    with connect_with(settings) if settings else connect() as db:
        backend = Path(f"/proc/{db.info.backend_pid}")
        yield db
    while backend.exists():
        time.sleep(0.005)


def row(db: Connection, query: str) -> tuple[Any, ...]:
    return db.execute(query).fetchall()[0]


def timed(db: Connection, query: str) -> tuple[float, tuple[Any, ...]]:
    start = time.perf_counter()
    result = row(db, query)
    return time.perf_counter() - start, result


def matrix(db: Connection, query: str, dtype: str) -> np.ndarray:
    """The rows of a query whose one column is the bytes of equally many big-endian numbers."""
    with db.cursor(binary=True) as cursor:
        parts = [part for (part,) in cursor.execute(query)]
    return np.frombuffer(b"".join(parts), f">{dtype}").astype(dtype).reshape(len(parts), -1)


def has_gpu() -> bool:
    with connect("auto") as db:
        return bool(row(db, "SELECT bool_or(usable) FROM shoal_devices() WHERE device = 'gpu'")[0])


def random_model(states: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dense start, transition and emission probabilities over 8 symbols."""
    random = np.random.default_rng(states)
    start, transition, emission = (random.random(shape) for shape in (states, (states, states), (states, 8)))
    return start / start.sum(), transition / transition.sum(1)[:, None], emission / emission.sum(1)[:, None]


def make_input(name: str, scale: float, workers: int | None) -> None:
    """Tables that the schema bench has already are kept, so that other inputs can be measured."""
    with connect() as db:
        if row(db, f"SELECT to_regclass('{INPUTS[name][0]}')")[0] is None:
            start = "SET search_path = bench, public; SELECT setseed(0.5)"
            options = ["-Xq", "-vON_ERROR_STOP=on", f"-vscale={scale}", "-c", start]
            command = ["psql", *options, "-f", f"bench/inputs/{name}.sql"]
            subprocess.run(command, check=True, cwd=ROOT, stdout=subprocess.DEVNULL)
        for table in INPUTS[name]:
            if workers and name != "samples":
                db.execute(f"ALTER TABLE {table} SET (parallel_workers = {workers})")
            db.execute(f"VACUUM (FREEZE, ANALYZE) {table}")


def prepare(inputs: set[str], scale: float, workers: int | None = WORKERS) -> None:
    """Makes the inputs. A scan of one may use that many parallel workers, or the default number."""
    with connect() as db:
        db.execute("""
            CREATE SCHEMA IF NOT EXISTS bench;
            CREATE EXTENSION IF NOT EXISTS pg_shoal SCHEMA public CASCADE;
            DROP TABLE IF EXISTS models;
            CREATE TABLE models (states int, model hmm_model)""")
        for states in (8, 16, 512):
            arrays = [array.tolist() for array in random_model(states)]
            db.execute("INSERT INTO models VALUES (%s, hmm_categorical(%b, %b, %b))", [states, *arrays])
        db.execute("ANALYZE models")
    with ThreadPoolExecutor() as pool:
        for names in ({SOURCES.get(name, name) for name in inputs}, inputs & SOURCES.keys()):
            list(pool.map(lambda name: make_input(name, scale, workers), names))
    # Otherwise the server would still be writing the inputs during the first measurements.
    with connect() as db:
        db.execute("CHECKPOINT")
