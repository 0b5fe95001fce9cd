"""The inputs and the peers' helpers that the workloads of several engines share."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
from psycopg import Connection

from database import arrays, execute
from workload import Input, clocked

FOOTPRINTS = Input("footprints", ("footprints_a", "footprints_b"))
POINTS = Input("points", ("points", "points_1m"))
VECTORS = Input("vectors", ("vectors",))
SAMPLES = Input("samples", ("counties_old", "counties_new", "cities", "phage"))
PUBLIC_SAMPLES = Input("sample", is_public_data=True)
ROADS = Input("roads", ("roads.kubicka_edges", "roads.kubicka_fixes"), is_public_data=True)


def derived(table: str, query: str, *needs: Input) -> Input:
    return Input(table, (table,), needs, lambda _: execute(f"CREATE UNLOGGED TABLE {table} AS {query}"))


def warm_on_gpu(work: Callable[[], Any]) -> float:
    torch = import_module("torch")
    times = [clocked(lambda: (work(), torch.cuda.synchronize()))[0] for _ in range(2)]
    torch.cuda.empty_cache()
    return times[-1]


def cosines_in_torch(db: Connection, use: Callable[[Any], Any]) -> float:
    """Times `use` on each block of the float16 cosines between all of `vectors`."""
    torch = import_module("torch")
    vectors: np.ndarray = arrays(db, "v", "vectors", "f4")

    def work() -> None:
        unit = torch.nn.functional.normalize(torch.from_numpy(vectors).cuda()).half()
        for block in unit.split(2048):
            use(block @ unit.T)

    return warm_on_gpu(work)
