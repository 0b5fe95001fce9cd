"""Measures pg_shoal beside its peers, on the server that the PG* variables name. `make bench` runs this."""

import argparse
import re
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import sweeps
from database import can_make, has_gpu, make_inputs, set_up
from measure import Result, measure, measure_peers
from report import describe, duration
from workload import Workload

FILES = sorted(
    (path.stem for path in (Path(__file__).parent / "workloads").glob("[a-z]*.py")),
    key=lambda name: (name != "everyday", name),
)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the inputs' size, at the same density")
    parser.add_argument("--filter", default="", help="a regular expression for 'file: name' of a workload")
    parser.add_argument("--tuned", action="store_true", help="take the workloads for a tuned server")
    parser.add_argument("--devices", default="auto,gpu,cpu", help="the values of shoal.device to try")
    parser.add_argument("--patience", type=float, default=3, help="seconds within which a run is repeated")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--phases", action="store_true", help="print the time of each phase of each run")
    parser.add_argument("--plot", type=Path, help="also time each job at smaller sizes, and draw that here")
    parser.add_argument("--cancel", action="store_true", help="also time how soon a timeout takes effect")
    return parser.parse_args()


def choose(file: str, options: argparse.Namespace) -> list[Workload]:
    """Returns the workloads that were asked for, and those of the file that their targets refer to."""
    listed: list[Workload] = import_module(f"workloads.{file}").WORKLOADS
    asked = [
        w for w in listed if w.is_tuned == options.tuned and re.search(options.filter, f"{file}: {w.name}")
    ]
    references = [target.of for w in asked for targets in w.targets.values() for target in targets]
    chosen = [workload for workload in listed if workload in asked or workload in references]
    possible = [workload for workload in chosen if all(map(can_make, workload.inputs))]
    if len(possible) < len(chosen):
        print(f"Some workloads of {file} are left out, because SHOAL_DATA does not name the public data.\n")
    return possible


def main() -> int:
    options = parse_options()
    set_up()
    usable = set(options.devices.split(",")) - (set() if has_gpu() else {"gpu"})
    results: dict[Workload, Result] = {}
    for file in FILES:
        workloads = [workload for workload in choose(file, options) if usable.intersection(workload.devices)]
        if not workloads:
            continue
        make_inputs((one for w in workloads for one in w.inputs), options.scale, options.tuned)
        for workload in workloads:
            settings = workload.settings | ({"client_min_messages": "debug1"} if options.phases else {})
            devices = [device for device in workload.devices if device in usable]
            results[workload] = measure(replace(workload, settings=settings), devices, options.patience)
            for device, run in results[workload].runs.items():
                progress = f"{file}: {workload.name}, {device}: {duration(run.seconds)}"
                print(progress, *run.phases, sep="\n  ", file=sys.stderr)
        shown = [results[workload] for workload in workloads]
        if not options.no_peers:
            measure_peers(shown)
        print(describe(file, shown, results), flush=True)

    disagreements = [f"{w.name}: {text}" for w, result in results.items() for text in result.disagreements]
    print(*disagreements or ["All answers agree."], "", sep="\n", flush=True)
    if options.plot:
        print(sweeps.sizes(list(results), sorted(usable), options.patience, options.plot))
    if options.cancel:
        print(sweeps.cancel_delays(list(results.values())))
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
