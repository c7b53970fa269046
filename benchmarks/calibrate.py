"""Fit the classical features' reference scales and default weights on folders of class subfolders.

    python -m benchmarks.calibrate FOLDER... --objects FOLDER...

It prints precision on classes that the fit did not see, then fits on all and rewrites features/calibration.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from app.errors import Invalid
from app.evaluation.labelled import read_folder, read_frame
from benchmarks.variations import close_up
from benchmarks.weighting import Sample, fit_likeness, fit_weights
from features.color.histogram import COLOR_HISTOGRAM
from features.descriptor import Floats
from features.frame import Frame
from features.reference import CALIBRATION, Doubles, Reference, Whitening, calibration_file, object_likeness
from features.registry import CLASSICAL
from features.subject.background import BACKGROUND
from features.subject.outline import OUTLINE
from features.texture.covariance import COVARIANCE
from retrieval.metric import Ids, Mask

UNWHITENED = {COLOR_HISTOGRAM, BACKGROUND}
"""A search by colours needs the plain distance between histograms, as a pure colour is like no photo.
The background's few components would lose their meaning if their length were evened out."""
SHRINKAGE = 0.1
"""How far the within-class covariance is pulled towards a sphere, in mean variances."""
SATURATION = 2.0
"""The deviations from the centre at which a component starts to saturate."""
VARIANCE_FLOOR = 0.01
PRIOR_FACTORS = {OUTLINE: (0.05, 1.5), COLOR_HISTOGRAM: (0.4, 0.4), COVARIANCE: (1.4, 1.4)}
"""A weight is held near the feature's share of the components, times these for scenes and for objects."""
SAMPLE = 1000
PAGE = 20


@dataclass(frozen=True)
class Labelled:
    features: list[Floats]
    """Each feature's transformed values, shape (images, components)."""
    close_ups: Floats
    """The `background` of a small part of each image. Those of scenes stand for textures."""
    labels: Ids
    of_objects: bool

    def only(self, images: Mask | Ids) -> "Labelled":
        features = [rows[images] for rows in self.features]
        return Labelled(features, self.close_ups[images], self.labels[images], self.of_objects)

    def vectors(self, references: Sequence[Reference]) -> list[Floats]:
        return [reference.scaled(rows) for reference, rows in zip(references, self.features, strict=True)]


def read(folder: Path, of_objects: bool) -> Labelled:
    images = read_folder(folder, CLASSICAL)
    features = [d.transform(images.values[d.name]) for d in CLASSICAL]
    close_ups = read_close_ups(images.paths)
    return Labelled(features, close_ups, images.labels, of_objects).only(np.argsort(images.names))


def read_close_ups(paths: Sequence[Path]) -> Floats:
    rng = np.random.default_rng(0)
    return np.array([BACKGROUND.extract(Frame(close_up(read_frame(path).picture, rng))) for path in paths])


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


def with_object_signs(sets: Sequence[Labelled], references: Sequence[Reference]) -> list[Reference]:
    """The references, of which that of `background` now tells objects from scenes and textures."""
    at = CLASSICAL.index(BACKGROUND)
    objects = [images.features[at] for images in sets if images.of_objects]
    others = [
        rows for images in sets if not images.of_objects for rows in (images.features[at], images.close_ups)
    ]
    signs = fit_likeness(references[at].scaled(np.vstack(objects)), references[at].scaled(np.vstack(others)))
    return [replace(each, object_signs=signs) if f == at else each for f, each in enumerate(references)]


def with_weights(sets: Sequence[Labelled], references: Sequence[Reference]) -> list[Reference]:
    rng = np.random.default_rng(0)

    def sample_of(images: Labelled) -> Sample:
        chosen = images.only(rng.permutation(len(images.labels))[:SAMPLE])
        vectors = chosen.vectors(references)
        parts = np.stack([squared_distances(rows) for rows in vectors], axis=1)
        return Sample(parts, object_likeness(references, vectors), chosen.labels)

    priors = np.transpose([np.multiply(PRIOR_FACTORS.get(d, (1, 1)), len(d.components)) for d in CLASSICAL])
    for_scenes, for_objects = fit_weights([sample_of(images) for images in sets], priors).tolist()
    return [
        replace(reference, weight=(objects + scenes) / 2, shift=(objects - scenes) / 2)
        for reference, scenes, objects in zip(references, for_scenes, for_objects, strict=True)
    ]


def fit(sets: Sequence[Labelled]) -> list[Reference]:
    classes = [images.only(images.labels == label) for images in sets for label in np.unique(images.labels)]
    references = [
        (fit_plain if descriptor in UNWHITENED else fit_whitened)(
            [members.features[f] for members in classes]
        )
        for f, descriptor in enumerate(CLASSICAL)
    ]
    return with_weights(sets, with_object_signs(sets, references))


def precisions(images: Labelled, references: Sequence[Reference]) -> Doubles:
    """For each image as a query, the share of its first page that is of its class."""
    vectors = images.vectors(references)
    likeness = object_likeness(references, vectors).astype(np.float32)[:, None]
    distances = np.zeros((len(likeness), len(likeness)), np.float32)
    for rows, reference in zip(vectors, references, strict=True):
        distances += (reference.weight + reference.shift * likeness) * squared_distances(rows)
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

    fields = {"weight": str(reference.weight), "shift": str(reference.shift)}
    fields |= {name: line(getattr(reference, name)) for name in ("scale", "mean", "variance")}
    if reference.object_signs is not None:
        fields["object_signs"] = line(reference.object_signs)
    if reference.whitening:
        fields["centre"] = line(reference.whitening.centre)
        fields["matrix"] = "[\n" + ",\n".join(line(row) for row in reference.whitening.matrix) + "\n]"
    return "{\n" + ",\n".join(f'"{name}": {text}' for name, text in fields.items()) + "\n}\n"


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", metavar="FOLDER", type=Path, nargs="+", help="scenes and themes")
    parser.add_argument(
        "--objects", metavar="FOLDER", type=Path, nargs="+", required=True, help="single things"
    )
    parser.add_argument("--output", type=Path, default=CALIBRATION, help="the folder to write to")
    options = parser.parse_args(arguments)
    folders = [*options.folders, *options.objects]

    try:
        sets = [read(folder, folder in options.objects) for folder in folders]
    except Invalid as problem:
        raise SystemExit(problem) from None
    references = fit(sets)
    for folder, images, unseen in zip(folders, sets, held_out_precisions(sets), strict=True):
        fitted = precisions(images, references).mean()
        print(f"{folder.name}: P@{PAGE} {unseen:.3f} held out, {fitted:.3f} fitted")
    options.output.mkdir(parents=True, exist_ok=True)
    for descriptor, reference in zip(CLASSICAL, references, strict=True):
        (options.output / calibration_file(descriptor).name).write_text(to_json(reference))
        scenes, objects = reference.weight - reference.shift, reference.weight + reference.shift
        print(
            f"{descriptor.key}: weight {reference.weight:.3f}, from {scenes:.3f} to {objects:.3f} for objects"
        )


if __name__ == "__main__":
    main()
