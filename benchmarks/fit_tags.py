"""Fit the constants behind `probability` and `remaining`, on every other class of some labelled folders."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from app.evaluation.bench import Bench
from app.evaluation.effort import index_of, lesson_of, session_pages
from app.evaluation.labelled import read_folder
from app.evaluation.simulation import PAGE
from features.registry import CLASSICAL
from retrieval.learning.remaining import pace, scale
from retrieval.learning.tags.candidates import scans
from retrieval.learning.tags.chances import FITTED, Evidence, Network
from retrieval.learning.tags.lesson import Model
from retrieval.learning.tags.suggestions import BACKGROUND_NOISE, evidence_of, shortlist
from retrieval.metric import Doubles, Ids, Mask
from retrieval.scan.joint import JointIndex

SMALLEST_CLASS = 12
TRIALS = 4
"""For each class. All but the first hide some of it, so that the fit cannot learn the classes' size."""
TAGGED_SHARES = (0.1, 0.3, 0.6, 0.9, 1.0)
"""Of the tags that were given in some other way, and so have no refusals."""
UNITS, DECAY = 6, 0.001
MOST_ROUNDS, ROUNDS_PAST_GOAL = 25, 3


class TagState(NamedTuple):
    evidence: Evidence
    ids: Ids
    """The candidates, best first."""
    hits: Mask
    left: int


class Trial(NamedTuple):
    tag_states: list[TagState]
    session_totals: list[tuple[int, int]]
    size: int


def trials(bench: Bench, labels: range, rng: np.random.Generator) -> Iterator[Trial]:
    for label in labels:
        rows = np.flatnonzero(bench.images.labels == label)
        sizes = np.geomspace(len(rows), min(SMALLEST_CLASS, len(rows)), TRIALS).round().astype(int)
        for size in sizes:
            smaller = _without(bench, rng.permutation(rows)[size:])
            yield _trial(smaller, smaller.images.labels == label, rng)


def _without(bench: Bench, rows: Ids) -> Bench:
    images, kept = bench.images, ~np.isin(np.arange(len(bench.vectors)), rows)
    values = {name: each[kept] for name, each in images.values.items()}
    paths, names = list(compress(images.paths, kept)), list(compress(images.names, kept))
    return Bench(
        replace(images, paths=paths, names=names, labels=images.labels[kept], values=values), CLASSICAL
    )


def _trial(bench: Bench, wanted: Mask, rng: np.random.Generator) -> Trial:
    index, rows = index_of(bench), rng.permutation(np.flatnonzero(wanted))
    states = [_tag_state(bench, index, rows[: int(np.ceil(f * len(rows)))], wanted) for f in TAGGED_SHARES]
    marked, found = rows[:1], []
    while _goes_on(found, len(rows)):
        states.append(_tag_state(bench, index, marked, wanted))
        marked = np.append(marked, states[-1].ids[:PAGE] - 1)
        found.append(int(wanted[marked].sum()))

    pages, found = session_pages(bench, "default", rows[0], wanted), [0]
    while _goes_on(found, len(rows) - 1):
        found.append(found[-1] + int(wanted[next(pages).rows].sum()))
    return Trial(states, [(count, n * PAGE - count) for n, count in enumerate(found)], len(rows))


def _goes_on(found: list[int], size: int) -> bool:
    return len(found) < MOST_ROUNDS and sum(count >= 0.97 * size for count in found) <= ROUNDS_PAST_GOAL


def _tag_state(bench: Bench, index: JointIndex, marked: Ids, wanted: Mask) -> TagState:
    lesson = lesson_of(bench, index, marked, wanted)
    model = Model.of(lesson, lesson.background(), BACKGROUND_NOISE)
    ids, profile = shortlist(index, model, scans(model), lesson.unjudged())
    left = int(wanted.sum()) - len(lesson.members)
    return TagState(evidence_of(lesson, model, profile), ids, wanted[ids - 1], left)


def _binned(state: TagState, size: int) -> tuple[Doubles, Doubles, Doubles]:
    """For ever longer runs of ranks: their mean signs, how many of them are relevant, and how many there are."""
    profile, known = state.evidence.unjudged, len(state.hits)
    # The relevant images past the candidates have no rank, so most are put soon after them.
    shares = profile.counts[known:] / profile.ranks[known:] ** 2
    found = np.append(state.hits, (state.left - state.hits.sum()) * shares / shares.sum())
    starts = np.unique([0, *np.geomspace(2, known, 12).astype(int), *range(known, len(found), 6)])
    starts = starts[starts < len(found)]
    counts = np.add.reduceat(profile.counts, starts)
    by_rank = state.evidence.signs(np.arange(len(found)))
    signs = np.add.reduceat(by_rank * profile.counts[:, None], starts) / counts[:, None]
    weight = size**-0.5  # Large classes have more rounds, and more images in each.
    return signs, weight * np.add.reduceat(found, starts), weight * counts


def fit_tags(trials: list[Trial]) -> Network:
    rows = [_binned(state, trial.size) for trial in trials for state in trial.tag_states]
    signs, found, counts = map(np.concatenate, zip(*rows, strict=True))
    mean, deviation, inputs = signs.mean(axis=0), signs.std(axis=0), signs.shape[1] + 1
    standard = (signs - mean) / deviation

    def network_of(weights: Doubles) -> Network:
        return Network(weights[: inputs * UNITS].reshape(inputs, UNITS), weights[inputs * UNITS :])

    def loss(weights: Doubles) -> tuple[float, Doubles]:
        network = network_of(weights)
        layer = network.layer(standard)
        log_odds = layer @ network.output
        errors = (counts * expit(log_odds) - found) / found.sum()
        by_unit = errors[:, None] * network.output[inputs:] * (1 - layer[:, inputs:] ** 2)
        gradient = np.append(layer[:, :inputs].T @ by_unit, errors @ layer) + 2 * DECAY * weights
        misfit = (counts @ np.logaddexp(0, log_odds) - found @ log_odds) / found.sum()
        return misfit + DECAY * weights @ weights, gradient

    start = np.random.default_rng(0).normal(0, 0.2, inputs * UNITS + inputs + UNITS)
    hidden, output = network_of(
        minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 500}).x
    )
    standardising = np.diag([*(1 / deviation), 1])
    standardising[-1, :-1] = -mean / deviation
    return Network(standardising @ hidden, np.append(standardising @ output[:inputs], output[inputs:]))


def fit_sessions(trials: list[Trial]) -> Doubles:
    """A Poisson regression, by Newton's method. Large classes are weighted down, as they have more rounds."""
    rows = [
        (pace(totals[: n + 1]), (size - 1 - found) / np.sqrt(size), scale(found) / np.sqrt(size))
        for _, totals, size in trials
        for n, (found, _) in enumerate(totals)
        if found
    ]
    paces, left, scales = map(np.array, zip(*rows, strict=True))
    coefficients, ridge = np.zeros(paces.shape[1]), 0.01
    for _ in range(30):
        expected = scales * np.exp(paces @ coefficients)
        curvature = (paces.T * expected) @ paces + ridge * np.eye(len(coefficients))
        coefficients += np.linalg.solve(curvature, (left - expected) @ paces - ridge * coefficients)
    return coefficients


def save(trials: list[Trial]) -> None:
    weights = {name: each.round(4).tolist() for name, each in fit_tags(trials)._asdict().items()}
    FITTED.write_text(json.dumps(weights) + "\n")
    print(f"Wrote {FITTED}. For retrieval/learning/remaining.py: {fit_sessions(trials).round(3).tolist()}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+")
    rng, everything = np.random.default_rng(0), []
    for folder in parser.parse_args().folders:
        bench = Bench(read_folder(folder, CLASSICAL), CLASSICAL)
        everything += trials(bench, range(0, len(bench.images.classes), 2), rng)
    save(everything)


if __name__ == "__main__":
    main()
