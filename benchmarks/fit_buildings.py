"""Fit the built-in `buildings` classifier, and print its accuracy on pictures that a fit has not seen.

    python -m benchmarks.fit_buildings LABELLED... --others FOLDER... --products FOLDER

Each LABELLED has the subfolders building, intermediate and non-building. The other folders have a subfolder
for each class. Those named by --buildings are of buildings, those named by --skip are left out, and the rest
are not of buildings. Made-up shelves are filled from the products and the first of the others.

This renews the fit on the classical features or, with --model, the one on that model's embedding.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from app.services.catalogue.space import Space
from app.services.learning.buildings import CLASSICAL_FIT, LABELS, PARAMETERS, Fit
from app.settings import Settings
from benchmarks.building_examples import FOLDS, Folders, Source
from features.registry import CLASSICAL
from features.semantic import MODELS, Embedder
from retrieval.metric import Doubles, Floats, Ids

PENALTY = 0.015
"""On a feature's squared slopes, divided by its number of components."""
SHIFT_PENALTIES = (0.1, 0.015)
"""On the change in the scores when a photo turns grey, and when it is reduced, as sources differ so."""
OTHERS_WEIGHT = 0.45
"""What a picture from outside the labelled folders counts for."""


@dataclass(frozen=True, eq=False)
class Training:
    space: Space
    sources: Sequence[Source]
    penalty: Doubles
    """The matrix P for which a kind's slopes s cost s·P·s."""

    def fit(self, without_fold: int | None = None) -> Fit:
        """Multinomial logistic regression, on every view of the images."""
        rows = np.vstack(
            [view[source.folds != without_fold] for source in self.sources for view in source.views]
        )
        kinds = np.concatenate(
            [source.kinds[source.folds != without_fold] for source in self.sources for _ in source.views]
        )
        shares = np.where(kinds < len(LABELS), 1, OTHERS_WEIGHT)
        shares, truth = (shares / shares.sum())[:, None], np.eye(kinds.max() + 1)[kinds]
        # In these coordinates the penalty is the plain sum of squares, and the search converges far sooner.
        costs, axes = np.linalg.eigh(self.penalty)
        basis = axes * np.sqrt(costs.min() / costs)
        points = np.column_stack([(rows - self.space.layout.mean) @ basis, np.ones(len(rows))]).astype(
            np.float32
        )

        def objective(flat: Doubles) -> tuple[float, Doubles]:
            slopes = flat.reshape(points.shape[1], -1)
            log_chances = log_softmax(points @ slopes.astype(np.float32), axis=1)
            errors = (shares * (np.exp(log_chances) - truth)).astype(np.float32)
            loss = costs.min() * flat @ flat - np.sum(shares * truth * log_chances)
            return loss, 2 * costs.min() * flat + (points.T @ errors).ravel()

        start = np.zeros(points.shape[1] * truth.shape[1])
        best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 80}).x
        *slopes, intercepts = best.reshape(points.shape[1], -1)
        return Fit(np.arange(len(basis)), self.space.layout.mean, basis @ slopes, intercepts)

    def print_accuracies(self) -> None:
        by_fold = [self.fit(without_fold=fold) for fold in range(FOLDS)]
        for source in self.sources:
            labels = np.minimum(source.kinds, len(LABELS) - 1)
            said = np.choose(source.folds, [said_by(fit, source.views[0]) for fit in by_fold])
            figures = f"{source.name}: {np.mean(said == labels):.3f} cross-validated"
            if source.kinds.min() < len(LABELS):
                rest = replace(self, sources=[each for each in self.sources if each is not source])
                unseen = said_by(rest.fit(), source.views[0])
                figures += f", {np.mean(unseen == labels):.3f} by a fit without this source"
                figures += f", which finds {np.mean(unseen[labels == 0] == 0):.3f} of its buildings"
            print(figures)


def said_by(fit: Fit, rows: Floats) -> Ids:
    return np.asarray(fit.scores(rows).argmax(axis=1))


def classical_training(folders: Folders) -> Training:
    space = Space(CLASSICAL)
    penalty = np.diag(PENALTY / space.layout.spread(np.array(space.layout.sizes)))
    for strength, shifts in zip(SHIFT_PENALTIES, folders.shifts(space), strict=True):
        penalty += strength * shifts.T @ shifts / len(shifts)
    return Training(space, folders.sources(space, most=1000, copies=1), penalty)


def semantic_training(folders: Folders, model: str) -> Training:
    """An embedding is slow, and hardly moves with the look of a source, so a few plain pictures are enough."""
    space = Space([Embedder(model, Settings().cache).descriptor])
    return Training(space, folders.sources(space, most=200, copies=0), 1e-4 * np.eye(space.layout.width))


def stored(space: Space, fit: Fit) -> dict[str, object]:
    def rounded(numbers: Doubles) -> list[float]:
        return [float(f"{number:.4g}") for number in numbers]

    features = {
        descriptor.key: {
            "calibration": Space([descriptor]).version,
            "slopes": [rounded(kind) for kind in fit.slopes[space.layout.slices[name]].T],
        }
        for name, descriptor in space.descriptors.items()
    }
    return {"intercepts": rounded(fit.intercepts), "features": features}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labelled", metavar="LABELLED", type=Path, nargs="+")
    parser.add_argument("--others", metavar="FOLDER", type=Path, nargs="+", required=True)
    parser.add_argument("--products", metavar="FOLDER", type=Path, required=True)
    parser.add_argument("--skip", metavar="CLASS", nargs="+", default=())
    parser.add_argument("--buildings", metavar="CLASS", nargs="+", default=())
    parser.add_argument("--model", choices=MODELS)
    options = parser.parse_args()

    folders = Folders(options.labelled, options.others, options.products, options.skip, options.buildings)
    training = semantic_training(folders, options.model) if options.model else classical_training(folders)
    training.print_accuracies()
    space, fit = training.space, training.fit()

    name = min(space.keys) if options.model else CLASSICAL_FIT
    fits = json.loads(PARAMETERS.read_text()) | {name: stored(space, fit)}
    PARAMETERS.write_text(json.dumps(fits, separators=(",", ":")).replace("},", "},\n") + "\n")


if __name__ == "__main__":
    main()
