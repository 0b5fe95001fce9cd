#!/usr/bin/env python3
"""Compares HDBSCAN's clusters and strengths with scikit-learn's.

scikit-learn cuts edges of equal weight one at a time. So this takes a minpoints of 1 and 2, at which random
points have no such edges that matter.

Needs scikit-learn and psycopg, and a database that the PG* variables name.
"""

import sys
from itertools import product

import numpy as np
import psycopg
from sklearn.cluster import HDBSCAN

QUERY = """
    SELECT coalesce((label).cluster_id, -1), (label).strength
    FROM (SELECT n, gpu_hdbscan_detail(v::float8[], %s, %s, %s, %s, %s) OVER (ORDER BY n) AS label
          FROM unnest(%s::text[]) WITH ORDINALITY AS points (v, n)) AS labelled
    ORDER BY n"""


def blobs(dimensions):
    random = np.random.default_rng(dimensions)
    blob = random.integers(8, size=600)
    centres, widths = 5 * random.normal(size=(8, dimensions)), random.uniform(0.2, 2, (8, 1))
    return centres[blob] + widths[blob] * random.normal(size=(len(blob), dimensions))


def in_order_of_first_rows(labels):
    numbers = {-1: -1}
    return [numbers.setdefault(label, len(numbers) - 1) for label in labels]


def main():
    failures = 0
    metrics = ("euclidean", "manhattan", "cosine")
    # Under NumPy 2.4, scikit-learn 1.9 fails on any eps but 0.
    distances = (0.0, 0.7) if np.lib.NumpyVersion(np.__version__) < "2.4.0" else (0.0,)
    cases = list(product((2, 5, 20), metrics, (5, 25), (1, 2), ("eom", "leaf"), distances))
    with psycopg.connect(autocommit=True) as db:
        db.execute("CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE")
        for case in cases:
            dimensions, metric, size, minpoints, selection, eps = case
            points = blobs(dimensions)
            # Under cosine, scikit-learn divides the copies of one point among several clusters.
            if metric != "cosine":
                points[:40] = points[0]
            arrays = ["{" + ",".join(map(repr, point)) + "}" for point in points.tolist()]
            found = db.execute(QUERY, [size, minpoints, selection, eps, metric, arrays]).fetchall()
            labels, strengths = zip(*found, strict=True)
            theirs = HDBSCAN(
                size, minpoints, eps, metric=metric, cluster_selection_method=selection, copy=True
            )
            theirs.fit(points)
            are_same = list(labels) == in_order_of_first_rows(theirs.labels_)
            if not are_same or not np.allclose(strengths, theirs.probabilities_, atol=1e-6):
                print("differs:", case)
                failures += 1
    print(f"{len(cases) - failures} of {len(cases)} cases agree")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
