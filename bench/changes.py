"""Times st_gpu_changes beside st_gpu_cocluster, in new connections to a server with default settings."""

import argparse
import re
import sys

from database import has_gpu, prepare
from report import against_limit, duration, megabytes, table
from statements import Run, Statement, measure, rows_of

# On footprints, st_gpu_changes may take this many times as long as st_gpu_cocluster under the same setting.
TARGETS = {"auto": 2, "cpu": 4}


def changes(name: str, layers: str, max_shift: float) -> Statement:
    call = f"st_gpu_changes('{layers}_a', '{layers}_b', max_shift => {max_shift})"
    return Statement(f"{name}, `max_shift => {max_shift}`", layers, rows_of(call))


CLUSTERS = Statement(
    "`st_gpu_cocluster` on `footprints`",
    "footprints",
    rows_of("st_gpu_cocluster('footprints_a', 'footprints_b')"),
)
CHANGES = changes("`st_gpu_changes` on `footprints`", "footprints", 10)
STATEMENTS = [
    CLUSTERS,
    CHANGES,
    changes("The same with thousands of polygons in reach", "footprints", 1000),
    changes("`terraces`, which are offset by more than a house", "terraces", 15),
    changes("`squares`, which are one connected set", "squares", 0),
]


def describe(runs: dict[Statement, Run], setting: str, target: float) -> str:
    def cells(statement: Statement, run: Run) -> list[str]:
        return [
            statement.name,
            duration(run.seconds),
            run.device or "",
            duration(run.compute_seconds),
            megabytes(run.peak_bytes),
            against_limit(run.seconds, target * runs[CLUSTERS].seconds) if statement is CHANGES else "",
        ]

    header = [f"`shoal.device = {setting}`", "Time", "Device", "Engine", "Host MB", "Target"]
    return table(header, (cells(*measured) for measured in runs.items()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, at the same density")
    parser.add_argument("--filter", default="", help="a regular expression for the inputs' names")
    options = parser.parse_args()

    statements = [statement for statement in STATEMENTS if re.search(options.filter, statement.input)]
    if not statements:
        return 0
    prepare({statement.input for statement in statements}, options.scale, workers=None)

    answers = []
    for setting in ["auto", "cpu"] if has_gpu() else ["cpu"]:
        runs = {statement: measure(statement, setting) for statement in statements}
        print(describe(runs, setting, TARGETS[setting]), flush=True)
        answers.append([run.answer for run in runs.values()])
    if answers[0] != answers[-1]:
        print("The devices disagree on the number of groups.")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
