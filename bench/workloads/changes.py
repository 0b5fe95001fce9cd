"""Change tables, beside plain matching of the same layers."""

from workload import Input, Target, Workload, rows_of
from workloads._common import FOOTPRINTS

TERRACES = Input("terraces", ("terraces_a", "terraces_b"))
SQUARES = Input("squares", ("squares_a", "squares_b"))
BLOCKS = Input("blocks", ("terraces_a", "blocks"), (TERRACES,))
DEVICES = ("auto", "cpu")
CLUSTERS = Workload(
    "st_gpu_cocluster on footprints",
    (FOOTPRINTS,),
    rows_of("st_gpu_cocluster('footprints_a', 'footprints_b')"),
    devices=DEVICES,
)


def changes(name: str, layers: Input, arguments: str, **targets: list[Target]) -> Workload:
    call = f"st_gpu_changes('{layers.tables[0]}', '{layers.tables[1]}', {arguments})"
    return Workload(f"{name}, {arguments}", (layers,), rows_of(call), targets, DEVICES)


ALIGNED = changes(
    "footprints", FOOTPRINTS, "max_shift => 10", auto=[Target(2, CLUSTERS)], cpu=[Target(4, CLUSTERS)]
)
WORKLOADS = [
    CLUSTERS,
    ALIGNED,
    changes(
        "footprints",
        FOOTPRINTS,
        "max_shift => 10, tolerance => 1",
        auto=[Target(1.5, ALIGNED)],
        cpu=[Target(1.5, ALIGNED)],
    ),
    changes("footprints", FOOTPRINTS, "max_shift => 1000"),
    changes("terraces that are offset by more than a house", TERRACES, "max_shift => 15"),
    changes("houses against whole terraces", BLOCKS, "max_shift => 15"),
    changes("squares that are one connected set", SQUARES, "max_shift => 0"),
]
