"""Times whole statements as users run them: each in a new connection, on a server with default settings."""

import argparse
import re
import statistics
import sys
import time
from dataclasses import dataclass

from database import has_gpu, lone_connection, prepare, row
from report import against_limit, duration, megabytes, table

RUNS = 3
# A statement that takes longer than this is not repeated.
PATIENCE_SECONDS = 3
SERIAL = "SET max_parallel_workers_per_gather = 0; "


@dataclass(frozen=True)
class Statement:
    name: str
    input: str
    sql: str
    # The target is this many seconds, or this many times the statement `reference`.
    target: float | None = None
    reference: "Statement | None" = None


@dataclass
class Run:
    seconds: float
    answer: object
    device: str | None
    read_seconds: float | None
    compute_seconds: float | None
    peak_bytes: int


def window(call: str, source: str, clause: str = "") -> str:
    return f"SELECT count(c), max(c) FROM (SELECT {call} OVER ({clause}) AS c FROM {source}) labelled"


def into_table(column: str) -> str:
    return f"CREATE UNLOGGED TABLE result AS SELECT id, {column} AS c FROM points"


def rows_of(call: str) -> str:
    return f"SELECT count(*) FROM {call}"


DBSCAN = "gpu_dbscan(geom, 20, 10)"
COUNT = Statement("One process counts `points`", "points", SERIAL + "SELECT count(geom) FROM points")
COPY = Statement("One process copies their ids to a new table", "points", SERIAL + into_table("1"))
STATEMENTS = [
    COUNT,
    COPY,
    Statement("`gpu_dbscan` on `points`, `OVER ()`", "points", window(DBSCAN, "points"), 1, COUNT),
    Statement(
        "The same, `OVER (ORDER BY id)`", "points", window(DBSCAN, "points", "ORDER BY id"), 1.3, COUNT
    ),
    Statement("The same, into a new table", "points", into_table(f"{DBSCAN} OVER ()"), 1.1, COPY),
    Statement(
        "The same on `geom::geography`",
        "pings",
        window("gpu_dbscan(geom::geography, 20, 10)", "pings"),
        2,
        COUNT,
    ),
    Statement(
        "`gpu_dbscan_clusters` on `points`", "points", rows_of("gpu_dbscan_clusters('points', 20, 10)"), 0.6
    ),
    Statement(
        "`st_gpu_cocluster` on `footprints`",
        "footprints",
        rows_of("st_gpu_cocluster('footprints_a', 'footprints_b')"),
        0.5,
    ),
    Statement(
        "The same with text keys", "named", rows_of("st_gpu_cocluster_text('named_a', 'named_b')"), 1.2
    ),
    Statement(
        "`st_gpu_cocluster` on `zones`", "zones", rows_of("st_gpu_cocluster('zones_a', 'zones_b')"), 0.6
    ),
    Statement(
        "`gpu_dbscan` on `vectors`", "vectors", window("gpu_dbscan(v, 0.15, 10, 'cosine')", "vectors"), 0.6
    ),
    Statement(
        "`hmm_state` on `readings`",
        "readings",
        window("hmm_state(x, model)", "readings, levels", "PARTITION BY sensor ORDER BY t"),
        2,
    ),
]


def run_once(statement: Statement, device: str) -> Run:
    with lone_connection(settings={"shoal.device": device}) as db:
        start = time.perf_counter()
        cursor = db.execute(statement.sql)
        seconds = time.perf_counter() - start
        answer = cursor.fetchall() if cursor.description else cursor.rowcount
        usage = row(db, "SELECT device, read_ms / 1000, compute_ms / 1000, peak_bytes FROM shoal_last_run()")
        db.execute("DROP TABLE IF EXISTS result")
    return Run(seconds, answer, *usage)


def measure(statement: Statement, device: str) -> Run:
    runs = [run_once(statement, device)]
    if runs[0].seconds < PATIENCE_SECONDS:
        runs += [run_once(statement, device) for _ in range(RUNS - 1)]
    middle = statistics.median_low(run.seconds for run in runs)
    return next(run for run in runs if run.seconds == middle)


def verdict(statement: Statement, runs: dict[Statement, Run]) -> str:
    if statement.target is None:
        return ""
    limit = statement.target * (runs[statement.reference].seconds if statement.reference else 1)
    return against_limit(runs[statement].seconds, limit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, at the same density")
    parser.add_argument("--filter", default="", help="a regular expression for the inputs' names")
    parser.add_argument("--no-cpu", action="store_true", help="leave out the runs under shoal.device = cpu")
    options = parser.parse_args()

    chosen = [statement for statement in STATEMENTS if re.search(options.filter, statement.input)]
    needed = {*chosen, *(statement.reference for statement in chosen)}
    statements = [statement for statement in STATEMENTS if statement in needed]
    prepare({statement.input for statement in statements}, options.scale, workers=None)
    compares = has_gpu() and not options.no_cpu

    runs = {statement: measure(statement, "auto") for statement in statements}
    on_cpu = {one: measure(one, "cpu") for one in statements if compares and one.target is not None}

    def cells(statement: Statement) -> list[str]:
        run = runs[statement]
        return [
            statement.name,
            duration(run.seconds),
            run.device or "",
            duration(run.read_seconds),
            duration(run.compute_seconds),
            megabytes(run.peak_bytes),
            duration(on_cpu[statement].seconds if statement in on_cpu else None),
            verdict(statement, runs),
        ]

    header = ["On default settings", "Time", "Device", "Reading", "Engine", "Host MB", "On the CPU", "Target"]
    print(table(header, map(cells, statements)), flush=True)
    disagreements = [one.name for one, run in on_cpu.items() if run.answer != runs[one].answer]
    print(*(f"The devices disagree on: {name}" for name in disagreements), sep="\n")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
