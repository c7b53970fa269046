"""The pictures that the built-in `buildings` classifier is fitted on, as ranking vectors."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.progress import track

from app.evaluation.labelled import class_files, read_frame
from app.services.catalogue.space import Space
from app.services.learning.buildings import LABELS
from benchmarks.variations import grey, reduced, shelves, varied
from features.descriptor import Pixels
from features.frame import Frame
from retrieval.metric import Floats, Ids

View = Callable[[Pixels, np.random.Generator], Pixels]
FOLDS = 5


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    views: Floats
    """(views, images, width); the first view is the image as it is."""
    kinds: Ids
    """For each image, the place of its label in `LABELS`, or a later number for a further kind of non-building."""
    folds: Ids


def as_it_is(rgb: Pixels, _: np.random.Generator) -> Pixels:
    return rgb


def pictures_at(paths: Iterable[Path]) -> Iterable[Pixels]:
    return (read_frame(path).picture for path in paths)


def vectors_of(space: Space, pictures: Iterable[Pixels], views: Sequence[View] = (as_it_is,)) -> Floats:
    """Shape (views, images, width)."""
    random, descriptors = np.random.default_rng(0), space.descriptors.values()

    def see(rgb: Pixels) -> Floats:
        frames = [Frame(view(rgb, random)) for view in views]
        return space.vectors({d.name: np.array([d.extract(frame) for frame in frames]) for d in descriptors})

    return np.stack([see(rgb) for rgb in track(pictures, "Reading images", transient=True)], axis=1)


@dataclass(frozen=True)
class Folders:
    labelled: Sequence[Path]
    others: Sequence[Path]
    products: Path
    skipped: Collection[str]
    building_classes: Collection[str]
    """The classes among the others that are of buildings."""

    def files(self, folder: Path, most: int) -> list[Path]:
        return [path for path in class_files(folder) if path.parent.name not in self.skipped][:most]

    def sources(self, space: Space, most: int, copies: int) -> list[Source]:
        """Up to `most` images of each labelled folder and half as many of the rest, and varied copies of each."""
        sources = []
        for folder in self.labelled:
            paths = self.files(folder, most)
            views = vectors_of(space, pictures_at(paths), [as_it_is, *[varied] * 2 * copies])
            labels = np.array([LABELS.index(path.parent.name) for path in paths])
            sources.append(Source(folder.name, views, labels, np.arange(len(paths)) % FOLDS))
        for kind, folder in enumerate([*self.others, self.products], len(LABELS)):
            paths = self.files(folder, most // 2)
            views = vectors_of(space, pictures_at(paths), [as_it_is, *[varied] * copies])
            # A class lies in one fold, so that it is judged by a fit that has seen none of it.
            classes = [path.parent.name for path in paths]
            folds = np.unique(classes, return_inverse=True)[1] % FOLDS
            kinds = np.array([0 if name in self.building_classes else kind for name in classes])
            sources.append(Source(folder.name, views, kinds, folds))
        return [*sources, self._shelves(space, most // 3, kind=len(LABELS) + len(self.others) + 1)]

    def _shelves(self, space: Space, count: int, kind: int) -> Source:
        paths = [path for folder in (self.products, self.others[0]) for path in self.files(folder, 100)]
        packages, random = [Frame(rgb).rgb for rgb in pictures_at(paths)], np.random.default_rng(0)
        folds = np.arange(count) % FOLDS
        pictures = (varied(shelves(packages[fold::FOLDS], random), random) for fold in folds)
        return Source("made-up shelves", vectors_of(space, pictures), np.full(count, kind), folds)

    def shifts(self, space: Space) -> Floats:
        """How vectors move when a photo turns grey, and when it is reduced: shape (2, photos, width)."""
        paths = [path for folder in (*self.others, self.products) for path in self.files(folder, 120)]
        views = vectors_of(space, pictures_at(paths), [as_it_is, grey, reduced])
        return np.asarray(views[1:] - views[0])
