"""The results as Markdown."""

from collections.abc import Iterable

from measure import Result
from workload import Target, Workload


def duration(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if abs(seconds) >= 100:
        return f"{seconds:.0f} s"
    return f"{seconds:.3g} s" if abs(seconds) >= 0.9995 else f"{seconds * 1000:.3g} ms"


def megabytes(size: int | None) -> str:
    return f"{size / 2**20:,.0f}" if size else ""


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows]) + "\n"


def verdict(target: Target, result: Result, device: str, results: dict[Workload, Result]) -> str:
    if target.of is None:
        reference = 1.0
    elif isinstance(target.of, Workload) and target.of in results:
        runs = results[target.of].runs
        reference = runs.get(device, next(iter(runs.values()))).seconds
    elif target.of in result.peers:
        reference = result.peers[str(target.of)].seconds
    else:
        return "not measured"
    run, limit = result.runs[device], target.factor * reference
    seconds = (run.compute_seconds or 0) if target.engine_only else run.seconds
    outcome = "met" if seconds <= limit else f"**missed** by {seconds / limit:.2f}×"
    return f"{'engine ' * target.engine_only}{duration(limit)}: {outcome}"


def describe(title: str, shown: list[Result], results: dict[Workload, Result]) -> str:
    def cells(result: Result, device: str) -> list[str]:
        run, is_first = result.runs[device], device == next(iter(result.runs))
        peers = (
            f"{name} {duration(peer.seconds)}{', ' * bool(peer.note)}{peer.note}"
            for name, peer in result.peers.items()
        )
        targets = result.workload.targets.get(device, [])
        return [
            result.workload.name * is_first,
            f"auto: {run.device}" if device == "auto" and run.device else device,
            *map(duration, (run.seconds, run.read_seconds, run.compute_seconds)),
            *map(megabytes, (run.peak_bytes, run.peak_gpu_bytes)),
            "<br>".join(peers) * is_first,
            "<br>".join(verdict(target, result, device, results) for target in targets),
        ]

    header = [title, "Device", "Time", "Reading", "Engine", "Host MB", "GPU MB", "Peers", "Target"]
    return table(header, (cells(result, device) for result in shown for device in result.runs))
