"""The results as Markdown."""

from collections.abc import Iterable

from measure import Result, Run
from workloads import Target


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if abs(seconds) >= 100:
        return f"{seconds:.0f} s"
    return f"{seconds:.3g} s" if abs(seconds) >= 0.9995 else f"{seconds * 1000:.3g} ms"


def megabytes(size: int) -> str:
    return f"{size / 2**20:,.0f}" if size else ""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]) + "\n"


def outcome(seconds: float, limit: float) -> str:
    return "met" if seconds <= limit else f"**missed** by {seconds / limit:.2f}×"


def against_limit(seconds: float, limit: float) -> str:
    return f"{duration(limit)}: {outcome(seconds, limit)}"


def verdict(result: Result, run: Run, target: Target) -> str:
    references = {"second": 1.0} | {name: p.seconds for name, p in result.peers.items()}
    reference = references.get(target.of)
    seconds = run.compute_seconds if target.engine_only else run.seconds
    wanted = duration(target.factor) if target.of == "second" else f"{1 / target.factor:g}× {target.of}"
    found = "not measured" if reference is None else outcome(seconds, target.factor * reference)
    return f"{'engine ' * target.engine_only}{wanted}: {found}"


def against_peers(results: list[Result], devices: list[str]) -> str:
    def cells(result: Result) -> list[str]:
        ours = min(result.warm[device].seconds for device in devices)
        peers = (
            f"{name} {duration(run.seconds)} ({run.seconds / ours:,.1f}×{'; ' * bool(run.note)}{run.note})"
            for name, run in result.peers.items()
        )
        times = [duration(result.warm[device].seconds) for device in devices]
        return [result.workload.name, *times, "<br>".join(peers)]

    header = [
        "Workload",
        *(device.upper() for device in devices),
        "Peers (their time over pg_shoal's best)",
    ]
    return table(header, map(cells, results))


def breakdown(results: list[Result], device: str) -> str:
    def cells(result: Result) -> list[str]:
        run = result.warm[device]
        rest = max(0, run.seconds - run.read_seconds - run.compute_seconds)
        parts = [result.first[device].seconds, run.read_seconds, run.compute_seconds, rest]
        return [
            result.workload.name,
            *(["", "", duration(run.seconds), ""] if result.workload.baseline else map(duration, parts)),
            megabytes(run.peak_bytes),
            megabytes(run.peak_gpu_bytes),
            "<br>".join(verdict(result, run, target) for target in result.workload.targets.get(device, [])),
        ]

    header = [
        f"On the {device.upper()}",
        "First call",
        "Reading",
        "Engine",
        "Answering",
        "Host MB",
        "GPU MB",
        "Targets",
    ]
    return table(header, map(cells, results))
