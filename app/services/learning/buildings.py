"""The built-in `buildings` classifier: a logistic regression that `benchmarks.fit_buildings` fits.

What is not a building is too varied for one linear score, so the fit has several kinds of it, such as
landscapes and packages. A label's chance is the sum of those of its kinds.
"""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from app.errors import Unavailable
from app.services.catalogue.space import Space
from retrieval.learning.classifiers import log_posterior
from retrieval.metric import Doubles, Floats, Ids

PARAMETERS = Path(__file__).with_name("buildings.json")
"""Fits by name, each with its intercepts, and slopes for every feature key that it reads."""
CLASSICAL_FIT = "classical"
"""The other fits are named by the key of the one semantic feature that they read."""
LABELS = ("building", "intermediate", "non-building")


@dataclass(frozen=True, eq=False)
class Fit:
    columns: Ids
    mean: Doubles
    slopes: Doubles
    """(columns, kinds). The first kinds are the labels, and all further ones belong to the last label."""
    intercepts: Doubles

    def scores(self, rows: Floats) -> Doubles:
        """Log posteriors (m, 3) of ranking vectors. A feature that a row lacks is taken to be average."""
        by_kind = np.nan_to_num(rows[:, self.columns] - self.mean) @ self.slopes + self.intercepts
        return log_posterior(np.logaddexp.reduceat(by_kind, range(len(LABELS)), axis=1))


@dataclass(frozen=True, eq=False)
class BuiltIn:
    fits: tuple[Fit, ...]
    """The best comes last. An image gets the best one that reads any feature that it has."""
    labels: tuple[str, ...] = LABELS

    def scores(self, rows: Floats) -> Doubles:
        scores = self.fits[0].scores(rows)
        for fit in self.fits[1:]:
            is_read = ~np.isnan(rows[:, fit.columns[0]])
            scores[is_read] = fit.scores(rows[is_read])
        return scores


@lru_cache(maxsize=4)
def built_in(space: Space) -> BuiltIn:
    """The fits for the space's features. One that is absent, or of another version, is left out."""
    fits = [fit for stored in json.loads(PARAMETERS.read_text()).values() if (fit := _fit_in(space, stored))]
    if not fits:
        raise Unavailable(
            "No feature that `buildings` reads is in use. Ask again once GET /status shows them filled in."
        )
    return BuiltIn(tuple(fits))


def _fit_in(space: Space, stored: dict[str, Any]) -> Fit | None:
    slopes = {
        name: np.transpose(term["slopes"])
        for name, descriptor in space.descriptors.items()
        if (term := stored["features"].get(descriptor.key))
        and len(term["slopes"][0]) == len(descriptor.components)
    }
    if not slopes:
        return None
    columns = np.concatenate([np.arange(space.layout.width)[space.layout.slices[name]] for name in slopes])
    return Fit(
        columns, space.layout.mean[columns], np.vstack([*slopes.values()]), np.array(stored["intercepts"])
    )
