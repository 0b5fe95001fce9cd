"""Further trials of the workloads: their time against their size, and how soon a timeout ends them."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from psycopg.errors import QueryCanceled

from database import connect, execute, row
from measure import WARM_UP, Result, measure_on, settings_of
from report import duration, table
from workload import Workload

SIZES = [step * 10**power for power in range(1, 8) for step in (1, 3)]


def times_by_size(workload: Workload, devices: list[str], patience: float) -> dict[int, list[float]]:
    """The parts have the names of the whole tables, in a schema that comes first in the search path."""
    tables = [
        name for one in workload.inputs for name in one.tables if re.search(rf"\b{name}\b", workload.sql)
    ]
    on_parts = replace(workload, settings=workload.settings | {"search_path": "parts,bench,public"})
    with connect() as db:
        (whole,) = row(db, f"SELECT count(*) FROM {tables[0]}")
    times = {}
    for rows in [*(size for size in SIZES if size < whole), whole]:
        execute("DROP SCHEMA IF EXISTS parts CASCADE", "CREATE SCHEMA parts")
        for name in tables:
            part = f"SELECT * FROM {name} ORDER BY {workload.size_order} LIMIT {rows}"
            execute(f"CREATE UNLOGGED TABLE parts.{name} AS {part}", f"VACUUM (FREEZE, ANALYZE) parts.{name}")
        times[rows] = [measure_on(on_parts, device, patience).seconds for device in devices]
    return times


def sizes(workloads: list[Workload], devices: list[str], patience: float, picture: Path) -> str:
    series = {w.name: times_by_size(w, devices, patience) for w in workloads if w.size_order}
    figure = import_module("matplotlib.figure").Figure(figsize=(10, 6), layout="constrained")
    for place, (name, times) in enumerate(series.items(), 1):
        axes = figure.add_subplot(
            (len(series) + 2) // 3, 3, place, title=name, xlabel="rows", ylabel="seconds"
        )
        axes.loglog(list(times), list(times.values()), "o-", label=devices)
        axes.legend()
    figure.savefig(picture, dpi=80)
    rows = (
        [name, f"{n:,}", *map(duration, own)] for name, times in series.items() for n, own in times.items()
    )
    return table(["Workload", "Rows", *devices], rows)


def worst_delay(result: Result, device: str) -> float:
    """Tries five moments within the statement's first 4.5 seconds."""
    whole, delays = min(result.runs[device].seconds, 4.5), []
    with connect(settings_of(result.workload, device)) as db:
        db.execute(WARM_UP)
        for share in (0.1, 0.3, 0.5, 0.7, 0.9):
            timeout_ms = max(1, round(1000 * share * whole))
            start = time.perf_counter()
            with suppress(QueryCanceled):
                db.execute(f"SET LOCAL statement_timeout = {timeout_ms}; {result.workload.sql}")
            delays.append(time.perf_counter() - start - timeout_ms / 1000)
            db.execute("DROP TABLE IF EXISTS result")
    return max(delays)


def cancel_delays(results: list[Result]) -> str:
    rows = ([r.workload.name, device, duration(worst_delay(r, device))] for r in results for device in r.runs)
    return table(["Workload", "Device", "Worst delay of a timeout"], rows)
