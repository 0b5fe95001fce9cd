"""Hidden Markov models, beside hmmlearn and PyTorch."""

from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from psycopg import Connection

from database import arrays, connect, row
from workload import Input, Peer, PeerRun, Target, Workload, clocked
from workloads._common import SAMPLES, warm_on_gpu

UPDATES = 4


def random_model(states: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dense start, transition and emission probabilities over 8 symbols."""
    random = np.random.default_rng(states)
    start, transition, emission = (random.random(shape) for shape in (states, (states, states), (states, 8)))
    return start / start.sum(), transition / transition.sum(1)[:, None], emission / emission.sum(1)[:, None]


def make_models(_scale: float) -> None:
    with connect() as db:
        db.execute("CREATE TABLE models (states int, model hmm_model)")
        for states in (8, 16, 512):
            parts = [array.tolist() for array in random_model(states)]
            db.execute("INSERT INTO models VALUES (%s, hmm_categorical(%b, %b, %b))", [states, *parts])
        db.execute("ANALYZE models")


MODELS = Input("models", make=make_models)
SEQUENCES = Input("sequences", ("wide", "many", "long"))
READINGS = Input("readings", ("readings",))
TRACKS = Input("tracks", ("tracks",))


def symbols_of(db: Connection, source: str) -> np.ndarray:
    return arrays(db, "obs", source, "i4") - 1


def in_hmmlearn(db: Connection, table: str, states: int, problem: str) -> PeerRun:
    (rows,) = row(db, f"SELECT count(*) FROM {table}")
    sample = min(rows, 8) if states > 100 else rows
    source = f"(SELECT obs FROM {table} ORDER BY id LIMIT {sample}) sample"
    symbols = symbols_of(db, source)
    data = symbols.reshape(-1, 1), [symbols.shape[1]] * sample
    model = import_module("hmmlearn.hmm").CategoricalHMM(
        states, n_iter=1, init_params="", implementation="scaling"
    )
    model.startprob_, model.transmat_, model.emissionprob_ = random_model(states)
    ours = f"FROM {source}, models WHERE states = {states}"
    if problem == "viterbi":
        seconds, (answer, _) = clocked(lambda: model.decode(*data))
        query = f"SELECT sum(hmm_path_log_prob(obs, model, hmm_viterbi(obs, model))) {ours}"
    elif problem == "forward":
        seconds, answer = clocked(lambda: model.score(*data))
        query = f"SELECT sum(hmm_forward(obs, model)) {ours}"
    else:
        seconds, answer = clocked(lambda: model.fit(*data).transmat_[0, 0])
        fit = """hmm_baum_welch(obs, model, '{"max_iter": 1}')"""
        query = f"SELECT (hmm_parameters({fit})).transition[1][1] {ours}"
    return PeerRun(
        seconds * rows / sample, (query, (answer,)), f"scaled from {sample} rows" * (sample < rows)
    )


def sequences_in_torch(db: Connection, table: str, states: int, problem: str) -> PeerRun:
    torch = import_module("torch")
    steps = torch.from_numpy(symbols_of(db, table)).cuda().T
    start, transition, emission = (torch.from_numpy(array).cuda() for array in random_model(states))

    def forward() -> None:
        alpha = start * emission.T[steps[0]]
        for symbols in steps[1:]:
            alpha = (alpha / alpha.sum(1, keepdim=True)) @ transition * emission.T[symbols]

    def viterbi() -> None:
        log_transition, log_emission = transition.log(), emission.T.log()
        best = start.log() + log_emission[steps[0]]
        for symbols in steps[1:]:
            best = (best[:, :, None] + log_transition).max(1).values + log_emission[symbols]

    return PeerRun(
        warm_on_gpu(viterbi if problem == "viterbi" else forward), note="float64, the recursion alone"
    )


def sequence_peers(table: str, states: int, problem: str) -> tuple[Peer, ...]:
    arguments: dict[str, Any] = {"table": table, "states": states, "problem": problem}
    peers = [Peer("hmmlearn", partial(in_hmmlearn, **arguments), "hmmlearn", is_serial=True)]
    if states > 100 and problem != "update":
        peers.append(Peer("PyTorch", partial(sequences_in_torch, **arguments), "torch"))
    return tuple(peers)


def sequence_statement(problem: str, source: str, states: int, is_batch: bool = True) -> str:
    call = f"hmm_{problem}_batch(obs, model) OVER ()" if is_batch else f"hmm_{problem}(obs, model)"
    summary = "answer[1] + answer[cardinality(answer)]" if problem == "viterbi" else "answer"
    answers = f"SELECT {call} AS answer FROM {source}, models WHERE states = {states} OFFSET 0"
    # An aggregate would copy its first row, which costs as much as decoding one long sequence.
    return f"SELECT {'sum' * is_batch}({summary}) FROM ({answers}) answers"


def training(table: str, states: int, updates: int) -> str:
    model = f"(SELECT model FROM models WHERE states = {states})"
    fit = f"""hmm_baum_welch(obs, {model}, '{{"max_iter": {updates}, "tol": 0}}')"""
    return f"SELECT (hmm_parameters({fit})).log_likelihood FROM {table}"


def sequences(table: str, states: int, gpu_ms: list[float], cpu_ratios: list[float]) -> list[Workload]:
    def workload(problem: str, ms: float, ratio: float) -> Workload:
        is_update, is_batch = problem == "update", table != "long"
        return Workload(
            f"{table}, {problem}",
            (SEQUENCES, MODELS),
            training(table, states, 1 + UPDATES)
            if is_update
            else sequence_statement(problem, table, states, is_batch),
            {"gpu": [Target(ms / 1000)], "cpu": [Target(1 / ratio, "hmmlearn")]},
            peers=sequence_peers(table, states, problem),
            is_tuned=True,
            baseline=(training(table, states, 1), UPDATES) if is_update else None,
            size_order="id" if is_batch and problem == "viterbi" else None,
        )

    return list(map(workload, ("viterbi", "forward", "update"), gpu_ms, cpu_ratios))


WORKLOADS = [
    Workload(
        "three Gaussian states for each of readings",
        (READINGS,),
        """SELECT count(model), sum((hmm_parameters(model)).log_likelihood)
           FROM (SELECT hmm_baum_welch_batch(obs, 3) OVER () AS model FROM readings) fitted""",
        {"auto": [Target(3)], "cpu": [Target(20)]},
        ("auto", "cpu"),
    ),
    Workload(
        "three states of gamma and von Mises for each of tracks",
        (TRACKS,),
        """SELECT count(model), sum((hmm_parameters(model)).log_likelihood)
           FROM (SELECT hmm_baum_welch_batch(obs, 3, '{"emission": ["gamma", "von_mises"]}') OVER () AS model
                 FROM tracks) fitted""",
        {"auto": [Target(4)], "cpu": [Target(25)]},
        ("auto", "cpu"),
    ),
    *sequences("wide", 512, [40, 20, 50], [100, 100, 100]),
    *sequences("many", 16, [200, 150, 15], [15, 15, 100]),
    *sequences("long", 8, [120, 60, 30], [5, 10, 15]),
    Workload(
        "real genome",
        (SAMPLES, MODELS),
        sequence_statement("viterbi", "phage", 8, is_batch=False),
        peers=sequence_peers("phage", 8, "viterbi"),
        is_tuned=True,
    ),
]
