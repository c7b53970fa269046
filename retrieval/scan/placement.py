"""Telling which images have changed between two states of an index."""

import weakref
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retrieval.metric import Ids


@dataclass(frozen=True, eq=False)
class Placement:
    """Where an index has each image, to tell later which have changed. It keeps no snapshot alive."""

    _snapshot_ids: "weakref.ref[Ids]"
    _rows: NDArray[np.int32]

    def moved_since(self, other: "Placement") -> Ids | None:
        """The images that the two hold differently. It is None if they do not share a snapshot."""
        snapshot_ids = self._snapshot_ids()
        if snapshot_ids is None or snapshot_ids is not other._snapshot_ids():
            return None
        if self._rows is other._rows:
            return np.empty(0, np.int64)
        shorter, longer = sorted((self._rows, other._rows), key=len)
        return np.append(
            np.flatnonzero(shorter != longer[: len(shorter)]), np.arange(len(shorter), len(longer))
        )
