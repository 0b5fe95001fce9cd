#!/usr/bin/env python3
"""Compares HDBSCAN with scikit-learn, and its outlier scores with the hdbscan package.

Those two cut edges of equal weight one at a time, and take copies to be infinitely dense. So this takes
points without copies, and a minpoints of 1 and 2, at which they have no such edges that matter.

Needs scikit-learn, hdbscan and psycopg, and a database that the PG* variables name.
"""

import sys
from collections.abc import Iterable
from itertools import product

import hdbscan
import numpy as np
import psycopg
from sklearn.cluster import HDBSCAN

QUERY = """
    SELECT coalesce((label).cluster_id, -1), (label).strength, (label).outlier_score
    FROM (SELECT n, gpu_hdbscan_detail(v::float8[], %s, %s, %s, %s, %s, %s) OVER (ORDER BY n) AS label
          FROM unnest(%s::text[]) WITH ORDINALITY AS points (v, n)) AS labelled
    ORDER BY n"""


def blobs(dimensions: int, count: int) -> np.ndarray:
    random = np.random.default_rng(dimensions)
    blob = random.integers(count, size=300)
    centres, widths = 5 * random.normal(size=(count, dimensions)), random.uniform(0.2, 2, (count, 1))
    return centres[blob] + widths[blob] * random.normal(size=(len(blob), dimensions))


def in_order_of_first_rows(labels: Iterable[int]) -> list[int]:
    numbers = {-1: -1}
    return [numbers.setdefault(label, len(numbers) - 1) for label in labels]


def main() -> int:
    failures = 0
    metrics = ("euclidean", "manhattan", "cosine")
    # Under NumPy 2.4, scikit-learn 1.9 fails on any eps but 0.
    distances = (0.0, 0.7) if np.lib.NumpyVersion(np.__version__) < "2.4.0" else (0.0,)
    cases = list(
        product((2, 5, 20), (1, 8), metrics, (5, 25), (1, 2), ("eom", "leaf"), distances, (False, True))
    )
    # With an eps, pg_shoal may select the root whatever single_cluster says.
    cases = [case for case in cases if case[6] == 0 or (case[7] and case[5] == "eom")]
    with psycopg.connect(autocommit=True) as db:
        db.execute("CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE")
        for case in cases:
            dimensions, count, metric, size, minpoints, selection, eps, single = case
            points = blobs(dimensions, count)
            arrays = ["{" + ",".join(map(repr, point)) + "}" for point in points.tolist()]
            found = db.execute(QUERY, [size, minpoints, selection, eps, metric, single, arrays]).fetchall()
            labels, strengths, scores = zip(*found, strict=True)
            theirs = HDBSCAN(
                size,
                minpoints,
                eps,
                metric=metric,
                cluster_selection_method=selection,
                allow_single_cluster=single,
                copy=True,
            ).fit(points)
            # Its min_samples leaves the row itself out. A minpoints of 1 gives the same tree as 2.
            exact = hdbscan.HDBSCAN(
                size, 1, metric=metric, algorithm="generic", approx_min_span_tree=False
            ).fit(points)
            if not (
                list(labels) == in_order_of_first_rows(theirs.labels_)
                and np.allclose(strengths, theirs.probabilities_, atol=1e-5)
                and np.allclose(scores, exact.outlier_scores_, atol=1e-5)
            ):
                print("differs:", case)
                failures += 1
    print(f"{len(cases) - failures} of {len(cases)} cases agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
