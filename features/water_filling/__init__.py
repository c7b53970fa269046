"""Water-filling features: how long, how branched and how closed an image's edges are.

Zhou and Huang, "Edge-Based Structural Features for Content-Based Image Retrieval", section 4.2.
"""

from itertools import pairwise

import cv2
import numpy as np

from features.canvas import dimmed, stroke
from features.descriptor import Descriptor, Floats, Pixels
from features.frame import WORKING_SIDE, Frame, mean_strength
from features.water_filling.edges import edge_map
from features.water_filling.flooding import Counts, EdgeSets, flood

TIME_BINS = (1, 4, 8, 16, 32, 64, 128)
FORK_BINS = (1, 2, 4, 8, 16, 32, 64)
"""The lower edge of each bin."""
RUN_LENGTHS = (2, 4, 8)
GRID = 4

TIME_COLOURS = {1: "#5566e8", 16: "#a855f7", 32: "#ec4899", 64: "#ff6b4a", 128: "#fbb034", 256: "#fef08a"}
"""The overlay's colour from each filling time up to the next."""

VALUES = np.dtype(
    [
        ("slowest", np.float32, 2),  # the largest filling time, and that set's fork count
        ("most_forked", np.float32, 2),  # the largest fork count, and that set's filling time
        ("sets_by_time", np.float32, len(TIME_BINS)),
        ("forks_by_time", np.float32, len(TIME_BINS)),
        ("loops", np.float32, 2),  # the total, and the largest
        ("sets_by_forks", np.float32, len(FORK_BINS)),
        ("time_by_forks", np.float32, len(FORK_BINS)),
        *((primitive, np.float32, 2) for primitive in EdgeSets._fields[3:]),  # the total, and the largest
        ("runs", np.float32, (3, len(RUN_LENGTHS))),  # horizontal, vertical, diagonal
        ("water_by_cell", np.float32, (GRID, GRID)),
        ("mean_strength", np.float32),
        ("width", np.float32),
        ("height", np.float32),
    ]
)
"""What each value is, in order. The paper's are the first 20."""


def summarise(sets: EdgeSets) -> list[float]:
    """The paper's vectors, then the total and the largest of its other primitives: the first 44 `VALUES`."""
    time, forks, loops = sets[:3]
    extremes = [0, 0, 0, 0]
    if len(time):
        slowest, most_forked = time.argmax(), forks.argmax()
        extremes = [time[slowest], forks[slowest], forks[most_forked], time[most_forked]]
    others = np.array(sets[3:])
    return [
        *extremes,
        *_histogram(time, TIME_BINS, forks),
        loops.sum(),
        loops.max(initial=0),
        *_histogram(forks, FORK_BINS, time),
        *np.column_stack([others.sum(axis=1), others.max(axis=1, initial=0)]).ravel(),
    ]


def extract(frame: Frame) -> Floats:
    """The `VALUES`, in pixels of the working image."""
    strength = frame.edge_strength
    edges = edge_map(strength)
    height, width = edges.shape
    layout = [*_straight_runs(edges), *_water_by_cell(edges), mean_strength(strength), width, height]
    return np.array([*summarise(flood(edges).sets), *layout], np.float32)


def transform(values: Floats) -> Floats:
    """Lengths over width + height, counts over the area, and the rest as shares of the water."""
    named = np.ascontiguousarray(values, np.float32).view(VALUES)[:, 0]
    width, height = named["width"][:, None], named["height"][:, None]
    per_side, per_area = 2 * WORKING_SIDE / (width + height), WORKING_SIDE**2 / (width * height)
    water = named["water_amount"][:, :1] + 1
    time = named["sets_by_forks"] * named["time_by_forks"]
    forks = named["sets_by_time"] * named["forks_by_time"]
    flows = np.column_stack([named["horizontal_flow"], named["vertical_flow"]])
    density = named["water_by_cell"] * (GRID**2 / (width * height))[:, None]
    return np.column_stack(
        [
            np.log1p(named["slowest"][:, :1] * per_side),
            np.log1p(named["most_forked"][:, :1]),
            np.log1p(named["sets_by_time"] * per_area),
            np.log1p(named["loops"][:, :1] * per_area),
            np.sqrt(forks.sum(axis=1, keepdims=True) / (water + 10)),
            water / (width * height),
            np.log((named["horizontal_cover"][:, 0] + 100) / (named["vertical_cover"][:, 0] + 100)),
            flows[:, ::2] / (time.sum(axis=1, keepdims=True) + 1),
            np.log1p(flows[:, 1::2] * per_side),
            np.sqrt(named["runs"].reshape(len(values), 3 * len(RUN_LENGTHS))[:, :-1] / water),
            np.sqrt(density.mean(axis=2)),
            np.sqrt(density[:, 1:-1, 1:-1].mean(axis=(1, 2))),
            np.sqrt(density[:, 1:-1, :: GRID - 1].mean(axis=(1, 2))),
            np.log(named["mean_strength"] + 4),
        ]
    )


COMPONENTS = (
    "longest filling time",
    "most forks",
    *(f"edges filled in {low} to {high - 1}" for low, high in pairwise(TIME_BINS)),
    f"edges filled in {TIME_BINS[-1]} or more",
    "loops",
    "forks per pixel",
    "edge density",
    "wide against tall",
    "horizontal flow",
    "vertical flow",
    "longest horizontal flow",
    "longest vertical flow",
    *(f"{way} runs of {length}" for way in ("horizontal", "vertical") for length in RUN_LENGTHS),
    *(f"diagonal runs of {length}" for length in RUN_LENGTHS[:-1]),
    *(f"edges {place}" for place in ("at the top", "above the middle", "below the middle", "at the bottom")),
    "edges in the centre",
    "edges at the sides",
    "contrast",
)


def overlay(frame: Frame) -> Pixels:
    """Each set of edges in the colour of its filling time."""
    filled = flood(edge_map(frame.edge_strength))
    canals, owners = filled.canals()
    bins = _bins(filled.sets.filling_time, tuple(TIME_COLOURS))[owners]
    canvas = dimmed(frame)
    for index, colour in enumerate(TIME_COLOURS.values()):
        stroke(canvas, canals[bins == index], colour, 2)
    return canvas


def _bins(keys: Counts, lower_edges: tuple[int, ...]) -> Counts:
    return np.searchsorted(lower_edges[1:], keys, side="right")


def _histogram(keys: Counts, lower_edges: tuple[int, ...], partner: Counts) -> list[float]:
    """The number of sets in each bin of `keys`, followed by the mean of `partner` in each bin."""
    bins = _bins(keys, lower_edges)
    counts = np.bincount(bins, minlength=len(lower_edges))
    return [*counts, *np.bincount(bins, partner, len(lower_edges)) / np.maximum(counts, 1)]


def _straight_runs(edges: Pixels) -> list[int]:
    """How many pixels start a run of each of `RUN_LENGTHS`: horizontal, vertical, on either diagonal."""
    width = edges.shape[1]
    counts = np.zeros((3, len(RUN_LENGTHS)), np.intp)
    for way, step in ((0, 1), (1, width), (2, width - 1), (2, width + 1)):
        starts = edges.ravel()  # the map's empty rim keeps a run from wrapping round
        for index, length in enumerate(RUN_LENGTHS):
            half = step * length // 2
            starts = starts[:-half] & starts[half:]
            counts[way, index] += cv2.countNonZero(starts)
    return list(counts.ravel())


def _water_by_cell(edges: Pixels) -> list[int]:
    rows, columns = ([side * cut // GRID for cut in range(GRID + 1)] for side in edges.shape)
    return [
        cv2.countNonZero(edges[top:bottom, left:right])
        for top, bottom in pairwise(rows)
        for left, right in pairwise(columns)
    ]


WATER_FILLING = Descriptor(
    name="water_filling",
    version="1",
    label="Edges",
    size=VALUES.itemsize // 4,
    components=COMPONENTS,
    extract=extract,
    transform=transform,
    paper_size=20,
    overlay=overlay,
)
