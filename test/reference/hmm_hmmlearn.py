#!/usr/bin/env python3
"""Compares scores, paths, posteriors and five updates with hmmlearn's, from the same starting models.
Autoregressions and stationary fits are compared with the Markov switching regression of statsmodels.

Needs hmmlearn 0.3.3, statsmodels and psycopg, and a database with pg_shoal that the PG* variables name.
"""

import json
import logging
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import psycopg
from hmmlearn import hmm
from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

UPDATES = 5
TOLERANCE = 1e-9
SYMBOLS = 6
DIMENSIONS = 3
COMPONENTS = 2
# The last is long enough to be cut into pieces.
LENGTHS = [300, 1, 57, 2500]
ATTRIBUTES = {
    "start": "startprob_",
    "transition": "transmat_",
    "emission": "emissionprob_",
    "weights": "weights_",
    "means": "means_",
    "covariances": "covars_",
    "rates": "lambdas_",
}


def distributions(random, rows, columns, density=1.0):
    weights = random.uniform(0.1, 1, (rows, columns)) * (random.random((rows, columns)) < density)
    weights[np.arange(rows), (np.arange(rows) + 1) % columns] += 0.5
    return weights / weights.sum(axis=1, keepdims=True)


def random_fields(random, family, states, density):
    fields = {
        "kind": family.split()[0],
        "start": distributions(random, 1, states)[0],
        "transition": distributions(random, states, states, density),
    }
    shape = (states, DIMENSIONS)
    if family == "categorical":
        fields["emission"] = distributions(random, states, SYMBOLS)
        fields["symbols"] = np.arange(SYMBOLS)
    elif family == "poisson":
        fields["rates"] = random.uniform(2, 12, shape)
    else:
        gaussians = (states, COMPONENTS) if fields["kind"] == "mixture" else (states,)
        form = family.split()[1]
        fields["means"] = random.uniform(-2, 2, (*gaussians, DIMENSIONS))
        fields["covariances"] = random_covariances(random, form, gaussians)
        if form in ("tied", "spherical"):
            fields["covariance"] = form
        if fields["kind"] == "mixture":
            fields["weights"] = distributions(random, states, COMPONENTS)
    return fields


def random_covariances(random, form, gaussians):
    """Covariances as pg_shoal holds them, with every copy of those that are equal."""
    if form in ("diag", "spherical"):
        variances = random.uniform(0.5, 2, (*gaussians, DIMENSIONS if form == "diag" else 1))
        return np.broadcast_to(variances, (*gaussians, DIMENSIONS))
    shape = (*gaussians, DIMENSIONS, DIMENSIONS)
    factors = random.uniform(-0.7, 0.7, (*gaussians[:-1], 1, *shape[-2:]) if form == "tied" else shape)
    return np.broadcast_to(factors @ factors.swapaxes(-1, -2) + np.eye(DIMENSIONS), shape)


def as_in_peer(fields, name):
    """Returns a parameter as hmmlearn holds it, with one copy of equal covariances."""
    values = np.array(fields[name])
    if name != "covariances" or "covariance" not in fields:
        return values
    return values[..., 0, :, :] if fields["covariance"] == "tied" else values[..., 0]


def of_peer(peer, name):
    if name != "covariances":
        return getattr(peer, ATTRIBUTES[name])
    values = peer.covars_ if isinstance(peer, hmm.GMMHMM) else peer._covars_
    is_widened = peer.covariance_type == "spherical" and values.shape == peer.means_.shape
    return values[..., 0] if is_widened else values


def peer_of(family, fields):
    """The model in hmmlearn, set to train by plain maximum likelihood."""
    common = {"n_components": len(fields["start"]), "n_iter": UPDATES, "tol": -np.inf, "init_params": ""}
    if family == "categorical":
        peer = hmm.CategoricalHMM(n_features=SYMBOLS, **common)
    elif family == "poisson":
        peer = hmm.PoissonHMM(**common)
    elif fields["kind"] == "mixture":
        # hmmlearn takes a mixture's covariances about the old means, so only the first update can agree.
        peer = hmm.GMMHMM(n_mix=COMPONENTS, covariance_type=family.split()[1], **common | {"n_iter": 1})
    else:
        peer = hmm.GaussianHMM(covariance_type=family.split()[1], covars_prior=0, **common)
    for name in ATTRIBUTES.keys() & fields.keys():
        setattr(peer, ATTRIBUTES[name], as_in_peer(fields, name))
    return peer


def compare(connection, random, family, states, density):
    """Yields the name of each quantity, our value and hmmlearn's."""
    source = peer_of(family, random_fields(random, family, states, density))
    sequences = [source.sample(length, random_state=seed)[0] for seed, length in enumerate(LENGTHS)]
    steps = np.concatenate(sequences)
    fields = random_fields(random, family, states, density)
    peer = peer_of(family, fields)
    model = json.dumps(fields, default=np.ndarray.tolist)

    connection.execute("TRUNCATE sequences")
    for row, sequence in enumerate(sequences):
        connection.execute("INSERT INTO sequences VALUES (%s, %s)", [row, sequence.astype(float).tolist()])
    answers = connection.execute(
        """SELECT hmm_forward_batch(obs, model) OVER w, hmm_viterbi_batch(obs, model) OVER w,
                  hmm_path_log_prob(obs, model, hmm_viterbi(obs, model)),
                  hmm_posterior_batch(obs, model) OVER w
           FROM sequences, CAST(%s AS hmm_model) model WINDOW w AS (ORDER BY id) ORDER BY id""",
        [model],
    )
    scores, paths, path_scores, posteriors = zip(*answers, strict=True)
    yield "scores", scores, [peer.score(sequence) for sequence in sequences]
    yield "path scores", path_scores, [peer.decode(sequence)[0] for sequence in sequences]
    # Repeated symbols make paths tie, and hmmlearn leaves ties to rounding.
    if family != "categorical":
        yield "paths", np.concatenate(paths) - 1, peer.predict(steps, LENGTHS)
    yield "posteriors", np.concatenate(posteriors), peer.predict_proba(steps, LENGTHS)

    (bic,) = connection.execute(
        """SELECT hmm_bic(hmm_baum_welch(obs, %s::hmm_model, '{"max_iter": 0}'), %s) FROM sequences""",
        [model, len(steps)],
    ).fetchone()
    # hmmlearn counts the mixture weights of only one state.
    uncounted = (states - 1) * (COMPONENTS - 1) if "weights" in fields else 0
    yield "BIC", bic, peer.bic(steps, LENGTHS) + uncounted * np.log(len(steps))

    (fitted,) = connection.execute(
        "SELECT hmm_baum_welch(obs, %s::hmm_model, %s::jsonb ORDER BY id)::jsonb FROM sequences",
        [model, json.dumps({"max_iter": peer.n_iter, "tol": 0})],
    ).fetchone()
    peer.fit(steps, LENGTHS)
    is_mixture = fields["kind"] == "mixture"
    for name in sorted(ATTRIBUTES.keys() & fields.keys() - ({"covariances"} if is_mixture else set())):
        yield f"updated {name}", as_in_peer(fitted, name), of_peer(peer, name)
    if not is_mixture:
        yield "updated score", fitted["log_likelihood"], peer.score(steps, LENGTHS)


def compare_autoregression(connection, random, states, lags):
    """Yields the same for statsmodels, which is given the earlier numbers as regressors."""
    transition = distributions(random, states, states)
    intercepts, variances = random.uniform(-2, 2, states), random.uniform(0.5, 2, states)
    coefficients = random.uniform(-0.9, 0.9, (states, lags)) / lags
    # statsmodels starts from the stationary distribution, which the steps that emit nothing leave as it is.
    start = np.linalg.matrix_power(transition, 1000)[0]
    series, total, scores, posteriors = connection.execute(
        """SELECT numbers, hmm_forward(numbers, model),
                  ARRAY(SELECT hmm_step_log_prob(x, model) OVER (ORDER BY t)
                        FROM unnest(numbers) WITH ORDINALITY steps (x, t) ORDER BY t),
                  hmm_posterior(numbers, model)
           FROM hmm_autoregressive(%s, %s, %s, %s, %s) model, hmm_sample(model, 2500, 1)""",
        [array.tolist() for array in (start, transition, intercepts, coefficients, variances)],
    ).fetchone()
    earlier = np.column_stack([series[lags - lag : -lag] for lag in range(1, lags + 1)])
    peer = MarkovRegression(np.array(series[lags:]), states, exog=earlier, switching_variance=True)
    theirs = peer.smooth(
        np.concatenate([transition.T[:-1].ravel(), intercepts, coefficients.T.ravel(), variances])
    )
    yield "score", total, theirs.llf
    yield "step scores", scores[lags:], theirs.llf_obs
    yield "posteriors", posteriors[lags:], theirs.smoothed_marginal_probabilities


def compare_stationary_fit(
    connection: psycopg.Connection, random: np.random.Generator, states: int, steps: int
) -> Iterator[tuple[str, Any, Any]]:
    """Yields the same for a default fit of one sequence. statsmodels maximises that likelihood directly."""
    transition = 0.15 * distributions(random, states, states) + 0.85 * np.eye(states)
    truth = (transition[0], transition, 3.0 * np.arange(states), random.uniform(0.3, 1.5, states))
    series, fitted, bic = connection.execute(
        """SELECT array_agg(x ORDER BY t), hmm_fit(x, %(k)s, %(options)s ORDER BY t)::jsonb,
                  hmm_bic(hmm_fit(x, %(k)s, %(options)s ORDER BY t), count(*))
           FROM hmm_sample(hmm_gaussian(%(0)s, %(1)s, %(2)s, %(3)s), %(steps)s, 1),
                unnest(numbers) WITH ORDINALITY steps (x, t)""",
        {"k": states, "steps": steps, "options": '{"tol": 1e-14, "max_iter": 5000}'}
        | {str(i): array.tolist() for i, array in enumerate(truth)},
    ).fetchall()[0]
    peer = MarkovRegression(np.array(series), states, switching_variance=True)
    rows = np.array(fitted["transition"])
    ours = np.concatenate([rows.T[:-1].ravel(), fitted["means"], fitted["covariances"]])
    yield "score", fitted["log_likelihood"], peer.loglike(ours)
    yield "BIC", bic, peer.smooth(ours).bic
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        optima = [peer.fit(start, em_iter=0, gtol=1e-9, cov_type="none").llf for start in (ours, None)]
    yield "optimum", fitted["log_likelihood"], np.nanmax(optima)


def comparisons(connection):
    """Yields the name of each case, and its quantities."""
    random = np.random.default_rng(1)
    forms = ("diag", "full", "tied", "spherical")
    families = [
        "categorical",
        "poisson",
        *(f"{kind} {form}" for kind in ("gaussian", "mixture") for form in forms),
    ]
    cases = [(family, 4, 1.0) for family in families] + [("categorical", 34, 1.0), ("categorical", 40, 0.06)]
    for family, states, density in cases:
        yield f"{family}, {states} states", compare(connection, random, family, states, density)
    for states, lags in ((2, 1), (3, 4)):
        yield f"autoregressive, {states} states", compare_autoregression(connection, random, states, lags)
    for states, steps in ((2, 60), (2, 1000), (3, 400)):
        yield f"stationary, {states} states", compare_stationary_fit(connection, random, states, steps)


def main():
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    failed = False
    with psycopg.connect(autocommit=True) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS pg_shoal CASCADE")
        connection.execute("CREATE TEMP TABLE sequences (id int, obs float8[])")
        for case, quantities in comparisons(connection):
            for quantity, ours, theirs in quantities:
                error = np.max(np.abs(np.subtract(ours, theirs)) / np.maximum(1, np.abs(theirs)))
                holds = np.shape(ours) == np.shape(theirs) and error <= TOLERANCE
                failed |= not holds
                print(f"{'ok' if holds else 'FAILED':6} {error:7.1e}  {case}: {quantity}")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
