"""The user's own features, supplied or from a plug-in. They are calibrated on the collection."""

import hashlib
import logging
from typing import Any

import numpy as np

from app.store.catalogue import Entry
from features.descriptor import Descriptor, Distance, FeatureUnavailable, Floats
from features.frame import Frame
from features.reference import calibration_file
from retrieval.calibration import SAMPLE, Calibration
from retrieval.metric import Doubles
from retrieval.outliers import directions

log = logging.getLogger(__name__)


def is_own(descriptor: Descriptor) -> bool:
    return descriptor.kind == "supplied" or not calibration_file(descriptor).exists()


def supplied(name: str, version: str, size: int, distance: Distance, weight: float) -> Descriptor:
    return Descriptor(
        name=name,
        version=version,
        label=name,
        kind="supplied",
        size=size,
        extract=_never_extracted,
        distance=distance,
        weight=weight,
    )


def supplied_descriptor(entry: Entry) -> Descriptor:
    options = entry.options
    return supplied(entry.name, entry.version, options["size"], options["distance"], options["weight"])


def rows(descriptor: Descriptor, values: Floats) -> Floats:
    """Values (n, size) as the rows of the feature's index. One that has no distance, such as NaN, is all NaN."""
    made = np.full((len(values), len(descriptor.components)), np.nan, np.float32)
    known = ~np.isnan(values[:, 0])
    try:
        if known.any():
            made[known] = descriptor.transform(values[known])
    except Exception as error:  # A plug-in may be anyone's code.
        log.warning(
            "Some images are ranked without %s, whose `transform` failed with %r.", descriptor.name, error
        )
    is_usable = np.isfinite(made).all(axis=1)
    if descriptor.distance == "cosine":
        is_usable &= made.any(axis=1)
    made[~is_usable] = np.nan
    return made


def points(descriptor: Descriptor, values: Floats) -> Doubles:
    """The rows as the feature's distance sees them, before any scaling."""
    made = rows(descriptor, values)
    return directions(made) if descriptor.distance == "cosine" else made.astype(np.float64)


def calibration_on(descriptor: Descriptor, values: Floats) -> Calibration:
    """For values that are in no collection, and come in no order."""
    sample = points(descriptor, values[:SAMPLE])
    sample = sample[~np.isnan(sample[:, 0])]
    return Calibration.of(sample) if len(sample) else Calibration.neutral(len(descriptor.components))


def calibration_in(entry: Entry, descriptor: Descriptor) -> Calibration:
    stored = entry.options.get("calibration")
    if stored is None or len(stored["centre"]) != len(descriptor.components):
        return Calibration.neutral(len(descriptor.components))
    return Calibration(
        np.array(stored["centre"]), stored["gain"], np.array(stored["variance"]), stored["count"]
    )


def with_calibration(entry: Entry, calibration: Calibration) -> Entry:
    stored: dict[str, Any] = {name: np.asarray(value).tolist() for name, value in vars(calibration).items()}
    return entry._replace(options=entry.options | {"calibration": stored})


def digest(descriptor: Descriptor, calibration: Calibration | None = None) -> str:
    """A hash of all that decides the feature's rows or, with a calibration, its ranking vectors."""
    hashed = hashlib.sha256(f"{descriptor.key} {descriptor.distance} {len(descriptor.components)}".encode())
    if calibration:
        hashed.update(
            np.concatenate([calibration.centre, calibration.variance, [calibration.gain]]).tobytes()
        )
    return hashed.hexdigest()[:12]


def _never_extracted(_: Frame) -> Floats:
    raise FeatureUnavailable("A supplied feature is not computed from pictures. Send its values instead.")
