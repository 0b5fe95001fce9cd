"""What a file of workloads describes: inputs, statements, the peers beside them, and targets."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from psycopg import Connection

Answer = tuple[Any, ...]


@dataclass(frozen=True)
class Input:
    """Tables that `make(scale)` creates, or else the script inputs/NAME.sql."""

    name: str
    # These are vacuumed and analysed afterwards. An input that is to look freshly loaded names none.
    tables: tuple[str, ...] = ()
    needs: tuple["Input", ...] = ()
    make: Callable[[float], None] | None = None
    # If this is set, the script is test/reference/load/NAME.sql, and it reads the folder SHOAL_DATA.
    is_public_data: bool = False


@dataclass
class PeerRun:
    seconds: float
    # This is a query of pg_shoal's, and what the peer says that it must return.
    check: tuple[str, Answer] | None = None
    note: str = ""


@dataclass(frozen=True)
class Peer:
    """A tool that people use today. One outside the database is timed on data that is already in memory."""

    name: str
    run: Callable[[Connection], PeerRun]
    module: str = "psycopg"
    is_serial: bool = False


@dataclass(frozen=True)
class Target:
    """At most `factor` seconds, or that many times the time of a named peer or of another workload."""

    factor: float
    of: "str | Workload | None" = None
    engine_only: bool = False


@dataclass(frozen=True, eq=False)
class Workload:
    name: str
    inputs: tuple[Input, ...]
    sql: str
    # The keys of `targets` and the `devices` are values of shoal.device. Under `auto`, each run is the first
    # statement of a new connection. Under the others, the connection has opened its device.
    targets: dict[str, list[Target]] = field(default_factory=dict)
    devices: tuple[str, ...] = ("gpu", "cpu")
    peers: tuple[Peer, ...] = ()
    settings: dict[str, object] = field(default_factory=dict)
    # Otherwise it runs on a server with default settings.
    is_tuned: bool = False
    # If given, the time is what `sql` adds to this statement, divided by this number.
    baseline: tuple[str, int] | None = None
    # If given, --plot times `sql` on ever more of the first rows of its tables, in this order.
    size_order: str | None = None


def clocked(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def rows_of(call: str) -> str:
    return f"SELECT count(*) FROM {call}"


def values_of(call: str, source: str, window: str = "") -> str:
    return f"SELECT count(c) FROM (SELECT {call} OVER ({window}) AS c FROM {source}) answered"


def cluster_counts(call: str, source: str, window: str = "") -> str:
    return f"SELECT max(c) + 1, count(c) FROM (SELECT {call} OVER ({window}) AS c FROM {source}) labelled"
