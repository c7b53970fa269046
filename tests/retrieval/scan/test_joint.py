import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.calibration import Calibration
from retrieval.metric import Layout, Metric
from retrieval.outliers import directions
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex, Member
from retrieval.scan.sketch import TILE

COUNT, SIZE = TILE + 900, 12
IDS = np.arange(1, COUNT + 1)
OWN = {"tiny": (1e-6, 0, False, 0.9), "rare": (1e6, 0, False, 0.05), "angles": (1, 1e4, True, 0.7)}
"""The scale and the offset of each, whether it is a cosine, and the share of the images that have it."""


def clustered(rng):
    return rng.normal(size=(30, SIZE))[IDS % 30] + 0.3 * rng.normal(size=(COUNT, SIZE))


def index_of(folder, ids, rows, by_direction=False):
    """Most rows are in a snapshot, some of them in a former state, and the rest are recent."""
    layout = Layout(("any",), (SIZE,), np.zeros(SIZE), np.ones(SIZE))
    former = np.vstack([rows[-9:], rows[9:-20]])
    Index.of(ids[:-20], former, by_direction=by_direction).write(folder, layout, np.ones(1))
    recent = np.r_[:9, -20:0]
    return Index.read(folder, by_direction=by_direction).updated(ids[recent], rows[recent])


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    rng = np.random.default_rng(0)
    main = clustered(rng).astype(np.float32)
    main[::40] = np.nan
    points, members = [main], {}
    for name, (scale, offset, by_direction, share) in OWN.items():
        rows = (offset + scale * clustered(rng)).astype(np.float32)
        rows[::500, 2] *= 1e9
        rows[5::7] = rows[5]
        has = rng.random(COUNT) < share
        unscaled = directions(rows) if by_direction else rows.astype(np.float64)
        calibration = Calibration.of(unscaled[has][:512])
        index = index_of(tmp_path_factory.mktemp(name), IDS[has], rows[has], by_direction)
        members[name] = Member(lambda index=index: index, calibration)
        points.append(np.where(has[:, None], calibration.scaled(unscaled), np.nan))
    variance = np.concatenate([np.ones(SIZE), *(member.calibration.variance for member in members.values())])
    layout = Layout(("main", *OWN), (SIZE,) * 4, np.zeros(4 * SIZE), variance)
    return np.hstack(points), JointIndex(
        layout, index_of(tmp_path_factory.mktemp("main"), IDS, main), members
    )


@settings(max_examples=80, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6), k=st.sampled_from([1, 20, 500]), share=st.sampled_from([0.01, 0.5, 1]))
def test_search_over_several_indexes_equals_the_plain_reference(stored, seed, k, share):
    points, index = stored
    rng = np.random.default_rng(seed)
    u = rng.random(4) * (rng.random(4) < 0.5)
    u[rng.integers(4)] += 0.1
    point = np.nan_to_num(points[rng.integers(COUNT)]) + rng.choice([0.01, 0.1, 5]) * rng.normal(
        size=4 * SIZE
    )
    metric = Metric(index.layout, point, u / u.sum(), np.exp(rng.choice([0, 2]) * rng.normal(size=4 * SIZE)))
    allowed = rng.random(COUNT + 1) < share

    found = index.search(metric, k, allowed)

    distances = np.where(allowed[1:], metric.distances(points), np.nan)
    order = np.argsort(distances, kind="stable")[: min(k, np.count_nonzero(~np.isnan(distances)))]
    assert found.ids.tolist() == IDS[order].tolist()
    np.testing.assert_allclose(found.distances, distances[order], rtol=1e-7)
    np.testing.assert_allclose(index.parts(metric, found.ids).sum(axis=1), found.distances**2, rtol=1e-7)
