"""Line matching of two road networks, and of one very long line."""

from workload import Input, Target, Workload
from workloads._common import ROADS, derived

SCENES = Input("lines", is_public_data=True)
NETWORKS = Input("simulated_lines", ("lines_a", "lines_b"), (ROADS, SCENES))
RIVER = derived(
    "river",
    "SELECT 1 AS id, ST_MakeLine(ST_Point(2 * i, 50 * sin(i / 100.0)) ORDER BY i) AS geom"
    " FROM generate_series(1, 1000000) i",
)
DEVICES = ("auto", "cpu")


def matches(a: str, b: str) -> str:
    return f"SELECT count(*), count(b_id) FROM st_gpu_line_matches('{a}', '{b}', 15)"


WORKLOADS = [
    Workload(
        "a million roads against those of another source",
        (NETWORKS,),
        matches("lines_a", "lines_b"),
        {"auto": [Target(1)], "cpu": [Target(3)]},
        DEVICES,
    ),
    Workload("one line of a million vertices", (RIVER,), matches("river", "river"), devices=DEVICES),
]
