"""Fit the classical features' reference scales and default weights on folders of class subfolders.

    python -m benchmarks.calibrate FOLDER...

It prints precision on classes that the fit did not see, then fits on all and rewrites features/calibration.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from app.errors import Invalid
from app.evaluation.labelled import read_folder
from features.color.histogram import COLOR_HISTOGRAM
from features.descriptor import Floats
from features.reference import CALIBRATION, Doubles, Reference, Whitening, calibration_file
from features.registry import CLASSICAL
from retrieval.metric import Ids, Mask

UNWHITENED = {COLOR_HISTOGRAM}
"""A search by colours needs the plain distance between histograms, as a pure colour is like no photo."""
SHRINKAGE = 0.2
"""How far the within-class covariance is pulled towards a sphere, in mean variances."""
SATURATION = 2.0
"""The deviations from the centre at which a component starts to saturate."""
VARIANCE_FLOOR = 0.01
PRIOR_STRENGTH = 0.1
"""How firmly each weight is held near the feature's share of the components."""
SAMPLE = 1000
PAGE = 20


@dataclass(frozen=True)
class Labelled:
    features: list[Floats]
    """Each feature's transformed values, shape (images, components)."""
    labels: Ids

    def only(self, images: Mask | Ids) -> "Labelled":
        return Labelled([rows[images] for rows in self.features], self.labels[images])

    def vectors(self, references: Sequence[Reference]) -> list[Floats]:
        return [reference.scaled(rows) for reference, rows in zip(references, self.features, strict=True)]


def read(folder: Path) -> Labelled:
    images = read_folder(folder, CLASSICAL)
    return Labelled([d.transform(images.values[d.name]) for d in CLASSICAL], images.labels).only(
        np.argsort(images.names)
    )


def floored(variances: Doubles) -> Doubles:
    return np.asarray(np.maximum(variances, VARIANCE_FLOOR * variances.mean()))


def scaled_reference(vectors: Floats | Doubles, sizes: Doubles, whitening: Whitening | None) -> Reference:
    """Scales that multiply the components' variances in proportion to `sizes`, and bring their total to 1."""
    scale = np.sqrt(vectors.var(axis=0) @ sizes / sizes)
    scaled = vectors / scale
    return Reference(scale, scaled.mean(axis=0), floored(scaled.var(axis=0)), 0, whitening)


def fit_plain(classes: Sequence[Floats]) -> Reference:
    rows = np.vstack(classes)
    return scaled_reference(rows, np.ones(rows.shape[1]), None)


def fit_whitened(classes: Sequence[Floats]) -> Reference:
    """One feature's reference, but for its weight, from its rows in each class."""
    rows = np.vstack(classes)
    within = np.cov(np.vstack([members - members.mean(axis=0) for members in classes]), rowvar=False)
    spread = np.sqrt(within.diagonal() + SHRINKAGE * within.diagonal().mean())
    variances, axes = np.linalg.eigh(within / np.outer(spread, spread))
    matrix = (axes / np.sqrt(variances + SHRINKAGE * variances.mean())) @ axes.T / spread[:, None]
    deviation = np.sqrt(floored((rows @ matrix).var(axis=0)))
    whitening = Whitening(rows.mean(axis=0, dtype=np.float64), matrix / (SATURATION * deviation))
    # What still varies after whitening varies between classes, so it gets back some of its size.
    return scaled_reference(whitening(rows), deviation, whitening)


def squared_distances(vectors: Floats) -> Floats:
    lengths = np.square(vectors).sum(axis=1)
    return np.asarray(lengths[:, None] + lengths - 2 * vectors @ vectors.T)


def neighbour_loss(parts: Floats, labels: Ids, weights: Doubles, sharpness: float) -> tuple[float, Doubles]:
    """Minus the log chance that an image picks a neighbour of its class (Goldberger et al.'s NCA).

    `parts` holds each feature's squared distances, shape (features, images, images). The gradient is by
    each weight, and last by the sharpness.
    """
    distances = np.tensordot(weights.astype(np.float32), parts, 1)
    np.fill_diagonal(distances, np.inf)
    chance = softmax(-float(sharpness) * distances, axis=1)
    same = labels[:, None] == labels
    right = (chance * same).sum(axis=1, keepdims=True)
    padded = right + 0.003  # A hopeless image must not steer the fit.
    pull = chance * (same - right) / padded / len(labels)
    by_weight = np.tensordot(parts, pull)
    return -float(np.log(padded).mean()), np.append(sharpness * by_weight, weights @ by_weight)


def fit_weights(sets: Sequence[Labelled], references: Sequence[Reference]) -> Doubles:
    rng = np.random.default_rng(0)
    samples = [images.only(rng.permutation(len(images.labels))[:SAMPLE]) for images in sets]
    parts = [np.array([squared_distances(v) for v in sample.vectors(references)]) for sample in samples]
    prior = np.log([len(reference.scale) for reference in references])

    def objective(point: Doubles) -> tuple[float, Doubles]:
        shifts, sharpnesses = point[: len(prior)], np.exp(point[len(prior) :])
        weights = softmax(prior + shifts)
        total = PRIOR_STRENGTH * np.mean(shifts**2)
        by_shift, by_sharpness = 2 * PRIOR_STRENGTH * shifts / len(prior), []
        for part, sample, sharpness in zip(parts, samples, sharpnesses, strict=True):
            share = len(sample.labels) / sum(len(other.labels) for other in samples)
            loss, gradient = neighbour_loss(part, sample.labels, weights, sharpness)
            total += share * loss
            by_shift += share * weights * (gradient[:-1] - weights @ gradient[:-1])
            by_sharpness.append(share * sharpness * gradient[-1])
        return total, np.append(by_shift, by_sharpness)

    start = np.append(np.zeros(len(prior)), np.full(len(sets), np.log(10)))
    best = minimize(objective, start, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x
    return np.asarray(softmax(prior + best[: len(prior)]))


def fit(sets: Sequence[Labelled]) -> list[Reference]:
    classes = [images.only(images.labels == label) for images in sets for label in np.unique(images.labels)]
    references = [
        (fit_plain if descriptor in UNWHITENED else fit_whitened)(
            [members.features[f] for members in classes]
        )
        for f, descriptor in enumerate(CLASSICAL)
    ]
    weights = fit_weights(sets, references)
    return [replace(r, weight=float(weight)) for r, weight in zip(references, weights, strict=True)]


def precisions(images: Labelled, references: Sequence[Reference]) -> Doubles:
    """For each image as a query, the share of its first page that is of its class."""
    weighted = [v * r.weight**0.5 for v, r in zip(images.vectors(references), references, strict=True)]
    distances = squared_distances(np.hstack(weighted))
    np.fill_diagonal(distances, np.inf)
    page = np.argsort(distances, axis=1)[:, : min(PAGE, len(distances) - 1)]
    return np.asarray((images.labels[page] == images.labels[:, None]).mean(axis=1))


def held_out_precisions(sets: Sequence[Labelled]) -> list[float]:
    """Each set's mean precision, when every query is ranked by a fit on the other half of the classes."""
    fits = [fit([images.only(images.labels % 2 != half) for images in sets]) for half in (0, 1)]
    return [float(np.choose(s.labels % 2, [precisions(s, fitted) for fitted in fits]).mean()) for s in sets]


def to_json(reference: Reference) -> str:
    """One line for each list of numbers, to five digits."""

    def line(numbers: Doubles) -> str:
        return json.dumps([float(f"{number:.5g}") for number in numbers])

    fields = {"weight": str(reference.weight)}
    fields |= {name: line(getattr(reference, name)) for name in ("scale", "mean", "variance")}
    if reference.whitening:
        fields["centre"] = line(reference.whitening.centre)
        fields["matrix"] = "[\n" + ",\n".join(line(row) for row in reference.whitening.matrix) + "\n]"
    return "{\n" + ",\n".join(f'"{name}": {text}' for name, text in fields.items()) + "\n}\n"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+")
    parser.add_argument("--output", type=Path, default=CALIBRATION, help="the folder to write to")
    options = parser.parse_args(arguments)

    try:
        sets = [read(folder) for folder in options.folders]
    except Invalid as problem:
        raise SystemExit(problem) from None
    references = fit(sets)
    for folder, images, unseen in zip(options.folders, sets, held_out_precisions(sets), strict=True):
        fitted = precisions(images, references).mean()
        print(f"{folder.name}: P@{PAGE} {unseen:.3f} held out, {fitted:.3f} fitted")
    options.output.mkdir(parents=True, exist_ok=True)
    for descriptor, reference in zip(CLASSICAL, references, strict=True):
        (options.output / calibration_file(descriptor).name).write_text(to_json(reference))
        print(f"{descriptor.key}: weight {reference.weight:.3f}")


if __name__ == "__main__":
    main()
