"""Water-filling features: how long, how branched and how closed an image's edges are.

Zhou and Huang, "Edge-Based Structural Features for Content-Based Image Retrieval", section 4.2.
"""

import numpy as np

from features.descriptor import Descriptor, Floats
from features.edges import edge_map
from features.flooding import Counts, EdgeSets, flood
from features.frame import Frame

TIME_BINS = (1, 4, 8, 16, 32, 64, 128)
FORK_BINS = (1, 2, 4, 8, 16, 32, 64)


def _histogram(keys: Counts, lower_edges: tuple[int, ...], partner: Counts) -> list[float]:
    """The number of sets in each bin of `keys`, followed by the mean of `partner` in each bin."""
    bins = np.searchsorted(lower_edges[1:], keys, side="right")
    counts = np.bincount(bins, minlength=len(lower_edges))
    return [*counts, *np.bincount(bins, partner, len(lower_edges)) / np.maximum(counts, 1)]


def summarise(sets: EdgeSets) -> Floats:
    time, forks, loops = sets[:3]
    if not len(time):
        return np.zeros(44, np.float32)
    slowest, most_forked = time.argmax(), forks.argmax()
    return np.array(
        [
            time[slowest],
            forks[slowest],
            forks[most_forked],
            time[most_forked],
            *_histogram(time, TIME_BINS, forks),
            loops.sum(),
            loops.max(),
            *_histogram(forks, FORK_BINS, time),
            *(f(p) for p in sets[3:] for f in (np.sum, np.max)),
        ],
        np.float32,
    )


def extract(frame: Frame) -> Floats:
    return summarise(flood(edge_map(frame)).sets)


def transform(values: Floats) -> Floats:
    return np.log1p(values[:, :20])


WATER_FILLING = Descriptor(
    name="water_filling",
    version="0",
    label="Edges",
    size=44,
    components=tuple(f"value {i}" for i in range(20)),
    extract=extract,
    transform=transform,
    paper_size=20,
)
