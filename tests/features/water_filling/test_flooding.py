import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse.csgraph import shortest_path
from skimage.measure import regionprops

from features.water_filling import summarise
from features.water_filling.flooding import flood

A = "#####... #.#.#... #.#.#... #.###... ..#..... .##..... ........ ........"
B = "#####.## #.#.#..# #.#.#..# #.###..# ..#....# .##.#..# .......# ..######"
C = "#######. #.....#. #######. #...#.#. #...#.#. #######. ........ ........"


def parse(drawing):
    return np.array([[cell == "#" for cell in row] for row in drawing.split()], np.uint8)


def random_map(seed):
    rng = np.random.default_rng(seed)
    return (rng.random(rng.integers(1, 20, 2)) < rng.uniform(0.15, 0.7)).astype(np.uint8)


def longest_run(mask):
    runs, _ = ndimage.label(mask, [[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    return np.bincount(runs.ravel())[1:].max()


def primitives_of_graph(edges, region):
    rows, columns = region.coords.T
    down, right = np.abs(rows[:, None] - rows), np.abs(columns[:, None] - columns)
    beside = edges[rows[:, None], columns] | edges[rows, columns[:, None]]
    linked = (down + right == 1) | ((down == 1) & (right == 1) & (beside == 0))
    degree = linked.sum(axis=1)
    time = 1 + shortest_path(linked, unweighted=True, indices=np.argmax(degree < 2)).max()
    forks = 1 + sum(degree == 3) + 2 * sum(degree == 4) + all(degree > 1)
    loops = degree.sum() // 2 - len(degree) + 1
    mask = region.image
    return time, forks, loops, len(degree), *mask.shape[::-1], longest_run(mask), longest_run(mask.T)


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (A, [(12, 3, 1, 18, 5, 6)]),
        (B, [(14, 1, 0, 14, 6, 8), (12, 3, 1, 18, 5, 6), (1, 1, 0, 1, 1, 1)]),
        (C, [(12, 6, 3, 29, 7, 6)]),
    ],
)
def test_primitives_are_the_papers(drawing, expected):
    sets = flood(parse(drawing)).sets
    assert list(zip(*sets[:5], sets.vertical_flow, strict=True)) == expected


@pytest.mark.parametrize(
    ("drawing", "expected"), [(A, [12, 3, 3, 12]), (B, [14, 1, 3, 12]), (C, [12, 6, 6, 12])]
)
def test_extremes_are_the_papers(drawing, expected):
    assert summarise(flood(parse(drawing)).sets)[:4] == expected


def test_histograms_hold_counts_and_their_partners_means():
    values = summarise(flood(parse(B)).sets)
    assert values[4:18] == [*(1, 0, 2, 0, 0, 0, 0), *(1, 0, 2, 0, 0, 0, 0)]
    assert values[18:20] == [1, 1]
    assert values[20:34] == [*(2, 1, 0, 0, 0, 0, 0), *(7.5, 12, 0, 0, 0, 0, 0)]
    assert values[34:] == [33, 18, 12, 6, 15, 8, 12, 6, 15, 8]


@pytest.mark.parametrize("seed", range(40))
def test_primitives_agree_with_graph_algorithms(seed):
    edges = random_map(seed)
    regions = regionprops(ndimage.label(edges, np.ones((3, 3)))[0])
    expected = sorted(primitives_of_graph(edges, region) for region in regions)
    assert sorted(zip(*flood(edges).sets, strict=True)) == expected


@pytest.mark.parametrize("seed", range(10))
def test_forks_loops_and_water_survive_flips_and_quarter_turns(seed):
    edges = random_map(seed)
    views = [np.rot90(side, turns) for side in (edges, edges.T) for turns in range(4)]
    assert len({tuple(sorted(zip(*flood(view).sets[1:4], strict=True))) for view in views}) == 1


def test_canals_are_the_links_of_each_set():
    canals, owners = flood(parse("##.# ..#. #... #...")).canals()
    found = {(owner, *sorted(map(tuple, ends))) for ends, owner in zip(canals.tolist(), owners, strict=True)}
    assert found == {(0, (0, 0), (1, 0)), (0, (1, 0), (2, 1)), (0, (2, 1), (3, 0)), (1, (0, 2), (0, 3))}
