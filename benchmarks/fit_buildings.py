"""Fit the built-in `buildings` classifier, and print its cross-validated accuracy.

    python -m benchmarks.fit_buildings LABELLED PHOTOS...

LABELLED has the subfolders building, intermediate and non-building. Its pictures are small, square and grey,
and the classifier must not depend on that. So each is also seen in another shape and sharpness, and the
colour PHOTOS (folders of subfolders) show which features see colour and how a photo's vector moves when
it is made small, square and grey. The former are left out; the latter counts as noise. The names of those
subfolders play no part in the fit; further photos of the first folder are classified as a check.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from rich.progress import track

from app.evaluation.labelled import class_files, read_frame
from app.services.catalogue.space import Space
from app.services.learning.buildings import CLASSICAL_FIT, LABELS, PARAMETERS
from app.settings import Settings, cores
from features.descriptor import Descriptor, Pixels
from features.frame import Frame
from features.registry import CLASSICAL
from features.semantic import MODELS, Embedder
from retrieval.learning.classifiers import class_means, log_posterior
from retrieval.metric import Doubles, Ids

View = Callable[[Pixels, np.random.Generator], Pixels]

PHOTOS_EACH, CHECKED, FOLDS = 150, 500, 10
COLOUR_BLIND = 0.02
"""The share of its reference variance by which a feature may move when a photo turns grey."""
NOISE = 2.0
"""How much the shifts of photos count, against the spread within a class."""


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


def vectors_of(paths: Sequence[Path], views: Sequence[View], descriptors: Sequence[Descriptor]) -> Doubles:
    """Shape (views, images, width)."""
    space = Space(descriptors)

    def see(number: int) -> Doubles:
        rgb, random = read_frame(paths[number]).picture, np.random.default_rng(number)
        frames = [Frame(view(rgb, random)) for view in views]
        return space.vectors({d.name: np.array([d.extract(f) for f in frames]) for d in descriptors})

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
        floor = layout.spread(layout.total(covariance.diagonal()) / layout.sizes)
        covariance += np.diag(covariance.diagonal() + floor) / 2 * layout.width / len(among)
        slopes = np.linalg.solve(covariance, (means - means.mean(axis=0)).T).T
        return slopes, -slopes * (means + means.mean(axis=0)) / 2

    def held_out(self) -> Doubles:
        """Log likelihoods (views, images, labels), each from a fit that saw no view of that image."""
        folds = np.arange(len(self.labels)) % FOLDS
        likelihoods = np.empty((*self.views.shape[:2], len(LABELS)))
        for fold in range(FOLDS):
            slopes, intercepts = self.discriminant(np.flatnonzero(folds != fold))
            likelihoods[:, folds == fold] = self.views[:, folds == fold] @ slopes.T + intercepts.sum(axis=1)
        return likelihoods


def calibrated(training: Training) -> tuple[Doubles, Doubles]:
    """The discriminant, scaled so that held-out posteriors are neither timid nor overconfident."""
    held_out, labels = training.held_out(), training.labels
    plain, on_varied = np.mean(held_out.argmax(axis=2) == labels, axis=1)
    print(f"  cross-validated accuracy {plain:.3f}, on varied copies {on_varied:.3f}")

    def fitness(gain: float) -> float:
        return sum(log_posterior(gain * view)[np.arange(len(labels)), labels].sum() for view in held_out)

    gain = max(np.geomspace(0.05, 2, 17), key=fitness)
    slopes, intercepts = training.discriminant(np.arange(len(labels)))
    return gain * slopes, gain * intercepts


def stored(space: Space, slopes: Doubles, intercepts: Doubles) -> dict[str, object]:
    def rounded(numbers: Doubles) -> list[float]:
        return [float(f"{number:.4g}") for number in numbers]

    return {
        descriptor.key: {
            "calibration": Space([descriptor]).version,
            "slopes": [rounded(row) for row in slopes[:, space.layout.slices[name]]],
            "intercepts": rounded(intercepts[:, space.layout.slices[name]].sum(axis=1)),
        }
        for name, descriptor in space.descriptors.items()
    }


def print_labels_given(paths: Sequence[Path], said: Ids) -> None:
    folders = np.array([path.parent.name for path in paths])
    for name in np.unique(folders):
        counts = np.bincount(said[folders == name], minlength=len(LABELS))
        print(f"  {name}: " + ", ".join(f"{n} {label}" for n, label in zip(counts, LABELS, strict=True)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("photos", type=Path, nargs="+")
    arguments = parser.parse_args()
    paths = class_files(arguments.labelled)
    labels = np.array([LABELS.index(path.parent.name) for path in paths])
    photos = [path for folder in arguments.photos for path in class_files(folder)[:PHOTOS_EACH]]
    checked = class_files(arguments.photos[0])[PHOTOS_EACH:][:CHECKED]

    @cache
    def seen_by(*descriptors: Descriptor) -> tuple[Doubles, Doubles, Doubles]:
        whole, reduced = vectors_of(photos, [as_it_is, like_the_set], descriptors)
        [to_check] = vectors_of(checked, [as_it_is], descriptors)
        return vectors_of(paths, [as_it_is, varied], descriptors), whole - reduced, to_check

    def fit(name: str, *groups: Sequence[Descriptor]) -> dict[str, object]:
        parts = zip(*(seen_by(*group) for group in groups), strict=True)
        views, shifts, to_check = (np.concatenate(each, axis=-1) for each in parts)
        space = Space([descriptor for group in groups for descriptor in group])
        print(name)
        slopes, intercepts = calibrated(Training(space, views, labels, shifts))
        print_labels_given(checked, np.argmax(to_check @ slopes.T + intercepts.sum(axis=1), axis=1))
        return stored(space, slopes, intercepts)

    classical = colour_blind(photos)
    fits = {CLASSICAL_FIT: fit(CLASSICAL_FIT, classical)}
    for model in MODELS:
        semantic = Embedder(model, Settings().cache).descriptor
        fits[semantic.key] = fit(semantic.key, classical, [semantic])
    PARAMETERS.write_text(json.dumps(fits, separators=(",", ":")).replace("},", "},\n") + "\n")


if __name__ == "__main__":
    main()
