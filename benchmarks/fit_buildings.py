"""Fit the built-in `buildings` classifier, and print its cross-validated accuracy.

    python -m benchmarks.fit_buildings LABELLED PHOTOS...

LABELLED has the subfolders building, intermediate and non-building. Its pictures are small, square and grey,
and the classifier must not depend on that. So each is also seen in another shape and sharpness, and the
colour PHOTOS (any folders, unlabelled) show which features see colour and how a photo's vector moves when
it is made small, square and grey. The former are left out; the latter counts as noise.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from app.services.buildings import CLASSICAL_FIT, LABELS, PARAMETERS
from app.services.evaluation.labelled import class_files, read_frame
from app.services.space import Space
from app.settings import Settings, cores
from features.descriptor import Descriptor, Pixels
from features.frame import Frame
from features.reference import reference
from features.registry import CLASSICAL
from features.semantic import MODELS, Embedder
from retrieval.classifiers import class_means, log_posterior
from retrieval.metric import Doubles, Ids

View = Callable[[Pixels, np.random.Generator], Pixels]

PHOTOS_EACH, FOLDS = 150, 10
COLOUR_BLIND = 0.02
"""The share of its reference variance by which a feature may move when a photo turns grey."""
NOISE, SHRINKAGE, SEMANTIC_WEIGHT = 1.0, 1.0, 4.0


def as_it_is(rgb: Pixels, _: np.random.Generator) -> Pixels:
    return rgb


def grey(rgb: Pixels, _: np.random.Generator) -> Pixels:
    return cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)


def like_the_set(rgb: Pixels, random: np.random.Generator) -> Pixels:
    side = min(rgb.shape[:2])
    top, left = ((length - side) // 2 for length in rgb.shape[:2])
    square = grey(rgb[top : top + side, left : left + side], random)
    return cv2.resize(square, (256, 256), interpolation=cv2.INTER_AREA)


def varied(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """A mirrored landscape or portrait crop, blurred or sharpened, and lighter or darker."""
    height, width = np.multiply(rgb.shape[:2], random.permutation([1, random.uniform(0.62, 0.8)])).astype(int)
    top, left = random.integers(0, np.subtract(rgb.shape[:2], [height, width]), endpoint=True)
    crop = cv2.flip(rgb[top : top + height, left : left + width], 1)
    sharpening = random.uniform(-1, 1)
    crop = cv2.addWeighted(crop, 1 + sharpening, cv2.GaussianBlur(crop, (0, 0), 1), -sharpening, 0)
    return (255 * (crop / 255) ** random.uniform(0.7, 1.4)).astype(np.uint8)


def vectors_of(paths: Sequence[Path], views: Sequence[View], descriptor_set: Sequence[Descriptor]) -> Doubles:
    """Shape (views, images, width)."""
    space = Space(descriptor_set)

    def see(number: int) -> Doubles:
        rgb, random = read_frame(paths[number]).picture, np.random.default_rng(number)
        frames = [Frame(view(rgb, random)) for view in views]
        return space.vectors({d.name: np.array([d.extract(f) for f in frames]) for d in descriptor_set})

    with ThreadPoolExecutor(cores()) as pool:
        seen = track(pool.map(see, range(len(paths))), "Reading images", len(paths), transient=True)
        return np.stack(list(seen), axis=1, dtype=np.float64)


def colour_blind(photos: Sequence[Path]) -> list[Descriptor]:
    coloured, greyed = vectors_of(photos[:40], [as_it_is, grey], CLASSICAL)
    moved = Space(CLASSICAL).layout.total(np.mean((coloured - greyed) ** 2, axis=0))
    return [descriptor for descriptor, by in zip(CLASSICAL, moved, strict=True) if by < COLOUR_BLIND]


@dataclass(frozen=True, eq=False)
class Training:
    space: Space
    views: Doubles
    """(views, images, width); the first view is the image as it is."""
    labels: Ids
    shifts: Doubles
    """(photos, width): a photo's vector less that of its small grey square."""

    def discriminant(self, among: Ids) -> tuple[Doubles, Doubles]:
        """Slopes and intercepts, both (labels, width), so that each feature has its own share of both."""
        rows, labels = np.vstack(self.views[:, among]), np.tile(self.labels[among], len(self.views))
        means, layout = class_means(rows, labels), self.space.layout
        within = rows - means[labels]
        covariance = within.T @ within / len(rows) + NOISE * self.shifts.T @ self.shifts / len(self.shifts)
        variance = covariance.diagonal()
        floor = layout.spread(layout.total(variance) / layout.sizes)
        slopes = np.linalg.solve(
            covariance + SHRINKAGE * np.diag(variance + floor) / 2, (means - means.mean(axis=0)).T
        ).T
        return slopes, -slopes * (means + means.mean(axis=0)) / 2

    def held_out(self) -> Doubles:
        """Log likelihoods (views, images, labels), each from a fit that saw no view of that image."""
        folds = np.arange(len(self.labels)) % FOLDS
        likelihoods = np.empty((*self.views.shape[:2], len(LABELS)))
        for fold in range(FOLDS):
            slopes, intercepts = self.discriminant(np.flatnonzero(folds != fold))
            likelihoods[:, folds == fold] = self.views[:, folds == fold] @ slopes.T + intercepts.sum(axis=1)
        return likelihoods


def fitted(name: str, training: Training) -> dict[str, dict[str, list[float]]]:
    """The parameters to ship, scaled so that held-out posteriors are neither timid nor overconfident."""
    held_out, labels = training.held_out(), training.labels
    accuracies = np.mean(held_out.argmax(axis=2) == labels, axis=1)
    print(f"| {name} | {accuracies[0]:.3f} | {accuracies[1:].mean():.3f} |")

    def fitness(gain: float) -> float:
        return sum(log_posterior(gain * view)[np.arange(len(labels)), labels].sum() for view in held_out)

    gain = max(np.geomspace(0.05, 2, 17), key=fitness)
    slopes, intercepts = (gain * each for each in training.discriminant(np.arange(len(labels))))
    return {
        descriptor.key: {
            "slopes": [rounded(row) for row in slopes[:, part] / reference(descriptor).scale],
            "intercepts": rounded(intercepts[:, part].sum(axis=1)),
        }
        for descriptor, part in zip(
            training.space.descriptors.values(), training.space.layout.slices.values(), strict=True
        )
    }


def rounded(numbers: Doubles) -> list[float]:
    return [float(f"{number:.5g}") for number in numbers]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("photos", type=Path, nargs="+")
    arguments = parser.parse_args()
    paths = class_files(arguments.labelled)
    labels = np.array([LABELS.index(path.parent.name) for path in paths])
    photos = [path for folder in arguments.photos for path in class_files(folder)[:PHOTOS_EACH]]

    def seen_by(descriptors: Sequence[Descriptor]) -> tuple[Doubles, Doubles]:
        whole, reduced = vectors_of(photos, [as_it_is, like_the_set], descriptors)
        return vectors_of(paths, [as_it_is, varied], descriptors), whole - reduced

    classical = colour_blind(photos)
    views, shifts = seen_by(classical)
    print("| Fit | Cross-validated accuracy | On varied copies |\n| --- | --- | --- |")
    fits = {CLASSICAL_FIT: fitted(CLASSICAL_FIT, Training(Space(classical), views, labels, shifts))}
    for model in MODELS:
        semantic = Embedder(model, Settings().cache).descriptor
        more_views, more_shifts = seen_by([semantic])
        space = Space([*classical, semantic])
        training = Training(space, np.dstack([views, more_views]), labels, np.hstack([shifts, more_shifts]))
        fits[semantic.key] = fitted(semantic.key, training)
    PARAMETERS.write_text(json.dumps(fits, separators=(",", ":")).replace("},", "},\n") + "\n")


if __name__ == "__main__":
    main()
