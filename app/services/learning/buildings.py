"""The built-in `buildings` classifier: a linear discriminant that `benchmarks.fit_buildings` fits."""

import json
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.errors import Unavailable
from app.services.catalogue.space import Space
from retrieval.learning.classifiers import log_posterior
from retrieval.metric import Doubles, Floats

PARAMETERS = Path(__file__).with_name("buildings.json")
"""Fits by name, each with a `Term` for every feature key that it reads."""
CLASSICAL_FIT = "classical"
"""The other fits are named by the key of the semantic feature that they add."""
LABELS = ("building", "intermediate", "non-building")


class Term(NamedTuple):
    """One feature's part of each label's log likelihood."""

    columns: slice
    slopes: Doubles
    intercepts: Doubles


@dataclass(frozen=True, eq=False)
class BuiltIn:
    terms: tuple[Term, ...]
    labels: tuple[str, ...] = LABELS

    def scores(self, rows: Floats) -> Doubles:
        """Log posteriors (m, 3) of ranking vectors. A feature that a row lacks favours no label."""
        parts = [rows[:, term.columns] @ term.slopes + term.intercepts for term in self.terms]
        return log_posterior(np.nansum(parts, axis=0))


@lru_cache(maxsize=4)
def built_in(space: Space) -> BuiltIn:
    """The fit for the space's features. One that is absent, or of another version, is left out."""
    fits = json.loads(PARAMETERS.read_text())
    fit = fits[min(space.keys & fits.keys(), default=CLASSICAL_FIT)]
    terms = tuple(
        Term(
            space.layout.slices[name],
            np.transpose(stored["slopes"]),
            np.array(stored["intercepts"]),
        )
        for name, descriptor in space.descriptors.items()
        if (stored := fit.get(descriptor.key)) and len(stored["slopes"][0]) == len(descriptor.components)
    )
    if not terms:
        raise Unavailable(
            "No feature that `buildings` reads is in use. Ask again once GET /status shows them filled in."
        )
    return BuiltIn(terms)
