"""Times the training of a model for each of many sensors, on a server with default settings."""

import argparse
import math
import re
import sys

from database import connect, has_gpu, prepare
from report import against_limit, duration, megabytes, table
from statements import Run, Statement, measure

# The targets are in seconds, by device.
TARGETS = {"gpu": 3, "cpu": 20}
FITS = Statement(
    "`hmm_baum_welch_batch`, three Gaussian states",
    "readings",
    """SELECT count(model), sum((hmm_parameters(model)).log_likelihood)
       FROM (SELECT hmm_baum_welch_batch(obs, 3) OVER () AS model FROM series) fitted""",
)


def make_series(scale: float) -> None:
    """Gathers each sensor's readings into one array."""
    prepare({"readings"}, scale, workers=None)
    with connect() as db:
        db.execute("""
            CREATE UNLOGGED TABLE IF NOT EXISTS series AS
            SELECT sensor, array_agg(x ORDER BY t) AS obs FROM readings GROUP BY sensor;
            ANALYZE series""")


def cells(device: str, run: Run) -> list[str]:
    verdict = against_limit(run.seconds, TARGETS[device])
    times = [duration(seconds) for seconds in (run.seconds, run.read_seconds, run.compute_seconds)]
    return [FITS.name, run.device or "", *times, megabytes(run.peak_bytes), verdict]


def agree(one: object, other: object) -> bool:
    """Each answer is one row, with the number of models and the sum of their log-likelihoods."""
    assert isinstance(one, list) and isinstance(other, list)
    return all(math.isclose(a, b, rel_tol=1e-9) for a, b in zip(one[0], other[0], strict=True))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the share of the 10,000 sensors")
    parser.add_argument("--filter", default="", help="a regular expression for the inputs' names")
    options = parser.parse_args()
    if not re.search(options.filter, FITS.input):
        return 0

    make_series(options.scale)
    runs = {"cpu": measure(FITS, "cpu")}
    if has_gpu():
        runs["gpu"] = measure(FITS, "auto")
    header = ["A model for each sensor", "Device", "Time", "Reading", "Engine", "Host MB", "Target"]
    print(table(header, (cells(device, run) for device, run in runs.items())), flush=True)
    if all(agree(run.answer, runs["cpu"].answer) for run in runs.values()):
        return 0
    print("The devices disagree on the models.")
    return 1


if __name__ == "__main__":
    sys.exit(main())
