"""Repeat the experiments of the two papers, and print each table beside the paper's own figures.

    python -m benchmarks.papers COREL_CDS BUILDINGS

As in Zhou and Huang, colour is `color_moments`, texture is `wavelet`, weights start equal and the query
counts as a hit. Iqbal and Aggarwal's classifiers see the unscaled values.
"""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from rich.progress import track

from app.evaluation.bench import Bench
from app.evaluation.classification import as_in_paper
from app.evaluation.labelled import Labelled, read_folder
from app.evaluation.ranking import DEPTHS
from features.color.grey_histogram import HISTOGRAM
from features.color.moments import COLOR_MOMENTS
from features.descriptor import Descriptor
from features.structure import STRUCTURE
from features.texture.gabor import GABOR
from features.texture.wavelet import WAVELET
from features.water_filling import WATER_FILLING
from retrieval.measures import hits
from retrieval.metric import Doubles, Ids

AIRCRAFT, TIGERS, HORSES, RACING_CARS = "cd010", "cd108", "cd113", "cd021"
TOP, MOST_ROUNDS, SESSIONS, DRAWS = 20, 8, 20, 50
ALL_THREE = (COLOR_MOMENTS, WAVELET, WATER_FILLING)

SECTION_5_1 = {WATER_FILLING: (6.2, 9.0), WAVELET: (4.7, 7.1)}
TABLES_1_AND_2 = {
    ("aircraft", AIRCRAFT, WATER_FILLING): (3.56, 6.29, 10.92, 18.03),
    ("aircraft", AIRCRAFT, WAVELET): (3.32, 5.75, 9.94, 17.07),
    ("tigers", TIGERS, WATER_FILLING): (1.42, 1.85, 2.41, 2.98),
    ("tigers", TIGERS, WAVELET): (1.38, 1.76, 2.27, 3.21),
}
TABLE_3 = {
    (WATER_FILLING,): (2.25, 3.45, 3.85),
    (COLOR_MOMENTS, WAVELET): (7.05, 10.10, 12.95),
    ALL_THREE: (7.45, 11.20, 15.35),
}
# Accuracy, then recall, precision and efficiency for building, intermediate and non-building.
IQBAL_AND_AGGARWAL = {
    HISTOGRAM: (0.375, [(0.444, 0.392, 0.378), (0.206, 0.389, 0.176), (0.439, 0.353, 0.439)]),
    GABOR: (0.375, [(0.333, 0.556, 0.556), (0.324, 0.216, 0.088), (0.463, 0.452, 0.488)]),
    STRUCTURE: (0.683, [(0.800, 0.837, 0.800), (0.618, 0.467, 0.500), (0.610, 0.781, 0.707)]),
}


def equally(images: Labelled, descriptors: Sequence[Descriptor]) -> Bench:
    return Bench(images, descriptors, np.full(len(descriptors), 1 / len(descriptors)))


def members(images: Labelled, name: str) -> Ids:
    return np.flatnonzero(images.labels == images.classes.index(name))


def mean_hits(images: Labelled, name: str, descriptor: Descriptor, depths: tuple[int, ...]) -> Doubles:
    bench, queries = equally(images, [descriptor]), members(images, name)
    rankings = (bench.search(bench.like(query), max(depths)) for query in queries)
    return np.mean([hits(np.isin(rows, queries), depths) for rows in rankings], axis=0)


def converge(bench: Bench, name: str, method: str) -> tuple[Doubles, Doubles]:
    """Mean hits at first, after one round and at the end; and the mean feature weights at the end."""
    wanted = bench.images.labels == bench.images.classes.index(name)
    counts, weights = [], []
    for query in members(bench.images, name)[:SESSIONS]:
        start = metric = bench.like(query)
        tops = [bench.search(start, TOP)]
        for _ in range(MOST_ROUNDS):  # once the top holds nothing new, further rounds change nothing
            marked = np.setdiff1d(tops, query)
            metric = bench.learned(method, start, np.array([query]), marked, wanted[marked])
            tops.append(bench.search(metric, TOP))
        counts.append([wanted[tops[n]].sum() for n in (0, 1, -1)])
        weights.append(metric.feature_weights)
    return np.mean(counts, axis=0), np.mean(weights, axis=0)


def small_sets(buildings: Labelled) -> Iterable[Labelled]:
    """Draws of 17 buildings and 75 landscapes, the sizes in section 5.1."""
    random, sizes = np.random.default_rng(0), {"building": 17, "non-building": 75}
    for _ in range(DRAWS):
        rows = np.sort(np.hstack([random.choice(members(buildings, c), n, False) for c, n in sizes.items()]))
        values = {name: matrix[rows] for name, matrix in buildings.values.items()}
        yield replace(buildings, labels=buildings.labels[rows], values=values)


def heading(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |")


def beside(ours: Iterable[float], theirs: Iterable[float], decimals: int = 1) -> list[str]:
    return [f"{a:.{decimals}f} ({b:.{decimals}f})" for a, b in zip(ours, theirs, strict=True)]


def names(descriptors: Iterable[Descriptor]) -> str:
    return ", ".join(f"`{descriptor.name}`" for descriptor in descriptors)


def zhou_and_huang(corel: Labelled, buildings: Labelled) -> None:
    heading("Section 5.1, Tables 1 and 2: hits", "Queries", "Feature", *(f"Top {n}" for n in DEPTHS))
    for descriptor, theirs in SECTION_5_1.items():
        ours = np.mean(
            [mean_hits(s, "building", descriptor, (10, 20)) for s in small_sets(buildings)], axis=0
        )
        row("buildings", names([descriptor]), *beside(ours, theirs), "", "")
    for (subject, name, descriptor), theirs in TABLES_1_AND_2.items():
        row(subject, names([descriptor]), *beside(mean_hits(corel, name, descriptor, DEPTHS), theirs))

    heading("Table 3: horses in the top 20, by `opl`", "Features", "At first", "One round", "Converged")
    for descriptors, theirs in TABLE_3.items():
        row(names(descriptors), *beside(converge(equally(corel, descriptors), HORSES, "opl")[0], theirs))

    heading("Figure 13: at convergence", "Queries", "Method", "Hits: C; C, T; C, T, S", "Weights: C, T, S")
    for subject, name in {"racing cars": RACING_CARS, "horses": HORSES}.items():
        for method in ("opl", "mars", "default"):
            sessions = [converge(equally(corel, ALL_THREE[:n]), name, method) for n in (1, 2, 3)]
            found = "; ".join(f"{counts[-1]:.1f}" for counts, _ in sessions)
            row(subject, f"`{method}`", found, ", ".join(f"{u:.2f}" for u in sessions[-1][1]))


def iqbal_and_aggarwal(buildings: Labelled) -> None:
    heading("Tables 1 and 2", "Feature", "Accuracy", "Class", "Recall", "Precision", "Efficiency")
    for descriptor, (accuracy, by_class) in IQBAL_AND_AGGARWAL.items():
        ours = as_in_paper(buildings, descriptor)
        for n, name in enumerate(buildings.classes):
            lead = ["", ""] if n else [names([descriptor]), *beside([ours.accuracy], [accuracy], 3)]
            row(*lead, name, *beside([ours.recall[n], ours.precision[n], ours.efficiency[n]], by_class[n], 2))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corel_cds", type=Path)
    parser.add_argument("buildings", type=Path)
    arguments = parser.parse_args()
    buildings = read_folder(arguments.buildings, [*SECTION_5_1, *IQBAL_AND_AGGARWAL], track)
    corel = read_folder(arguments.corel_cds, ALL_THREE, track)
    print("The papers' figures are in brackets.")
    zhou_and_huang(corel, buildings)
    iqbal_and_aggarwal(buildings)


if __name__ == "__main__":
    main()
