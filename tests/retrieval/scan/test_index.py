import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrieval.metric import Layout, Metric
from retrieval.scan.index import Index
from retrieval.scan.sketch import STEP, TILE
from retrieval.scan.snapshot import DamagedSnapshot, Snapshot

LAYOUT = Layout(("a", "b", "c"), (5, 21, 11), np.linspace(-1, 1, 37), np.linspace(0.01, 0.3, 37))


def awkward_vectors(rng, count):
    """Clusters, with exact ties, wild outliers, a constant component and rows that lack a feature."""
    vectors = rng.normal(size=(40, 37))[rng.integers(40, size=count)] + 0.2 * rng.normal(size=(count, 37))
    vectors[rng.integers(count, size=count // 4)] = vectors[rng.integers(min(count, 9), size=count // 4)]
    vectors[rng.integers(count, size=5), rng.integers(37, size=5)] *= 1e4
    vectors[:, 3] = 7
    vectors[rng.integers(count, size=count // 50), LAYOUT.slices["c"]] = np.nan
    return vectors.astype(np.float32)


def random_metric(rng, vectors):
    u = rng.random(3) * (rng.random(3) < 0.7)
    u[rng.integers(3)] += 0.1
    point = np.nan_to_num(vectors[rng.integers(len(vectors))]) + rng.choice([0, 0.1, 30]) * rng.normal(
        size=37
    )
    return Metric(LAYOUT, point, u / u.sum(), np.exp(rng.choice([0, 3]) * rng.normal(size=37)))


def plain_search(metric, ids, vectors, k):
    distances = metric.distances(vectors)
    order = np.lexsort((ids, distances))
    order = order[~np.isnan(distances[order])][:k]
    return ids[order], distances[order]


def snapshot_index(folder, ids, vectors):
    Index.of(ids, vectors).write(folder, LAYOUT, np.ones(3))
    return Index.read(folder)


@pytest.fixture(scope="module", params=[30, TILE + 70, 24 * TILE], ids=["tiny", "two tiles", "threaded"])
def stored(request, tmp_path_factory):
    ids = np.arange(1, request.param + 1)
    vectors = awkward_vectors(np.random.default_rng(0), len(ids))
    return ids, vectors, snapshot_index(tmp_path_factory.mktemp("snapshot"), ids, vectors)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6), k=st.sampled_from([1, 20, 500]), share=st.sampled_from([0.0002, 0.01, 0.5, 1])
)
def test_search_equals_the_plain_reference(stored, seed, k, share):
    ids, vectors, index = stored
    rng = np.random.default_rng(seed)
    changed = np.append(rng.choice(ids, 10, replace=False), len(ids) + np.arange(1, 6))
    removed = np.append(rng.choice(ids, 5), changed[-1])
    fresh = vectors[rng.integers(len(ids), size=15)]
    index = index.updated(changed, fresh).without(removed)
    everything = np.vstack([vectors, fresh[-5:]])
    everything[changed - 1] = fresh
    allowed = rng.random(len(index.present)) < share
    kept = np.setdiff1d(np.flatnonzero(allowed), [0, *removed])
    metric = random_metric(rng, vectors)

    found = index.search(metric, k, allowed)

    expected_ids, expected_distances = plain_search(metric, kept, everything[kept - 1], k)
    assert found.ids.tolist() == expected_ids.tolist()
    np.testing.assert_allclose(found.distances, expected_distances, rtol=1e-9)


def test_a_missing_feature_counts_as_it_does_for_images_on_average():
    rng = np.random.default_rng(0)
    population = rng.normal(LAYOUT.mean, np.sqrt(LAYOUT.variance), (20_000, 37)).astype(np.float32)
    metric = Metric(LAYOUT, rng.normal(size=37), np.array([0.5, 0, 0.5]), rng.random(37))
    lacking = np.repeat(population[:1], 2, axis=0)
    lacking[:, LAYOUT.slices["c"]] = lacking[1, LAYOUT.slices["a"]] = np.nan

    assert metric.parts(lacking)[0, 2] == pytest.approx(metric.parts(population)[:, 2].mean(), rel=0.01)
    assert Index.of(np.array([1, 2]), lacking).search(metric, 2).ids.tolist() == [1]


def test_max_distance_includes_a_distance_that_was_reported(stored):
    _, vectors, index = stored
    metric = Metric(LAYOUT, np.nan_to_num(vectors[20]) + 0.01, np.full(3, 1 / 3), np.ones(37))
    nearest = index.search(metric, 25)
    within = index.search(metric, 25, max_distance=nearest.distances[9])
    assert within.ids.tolist() == nearest.ids[nearest.distances <= nearest.distances[9]].tolist()


def test_copies_share_one_row_and_come_in_order_of_id(tmp_path):
    ids, vectors = np.arange(1, 3 * TILE), np.ones((3 * TILE - 1, 37), np.float32)
    vectors[::2] = 2
    index = snapshot_index(tmp_path, ids, vectors).without(np.array([4]))
    assert len(Snapshot.read(tmp_path).vectors) == TILE
    assert index.search(Metric(LAYOUT, np.zeros(37), np.full(3, 1 / 3), np.ones(37)), 3).ids.tolist() == [
        2,
        6,
        8,
    ]


def test_an_update_leaves_the_earlier_index_as_it_was():
    before = Index.of(np.array([1, 2]), np.ones((2, 37), np.float32))
    after = before.updated(np.array([2, 9]), np.zeros((2, 37), np.float32)).without(np.array([1, 77]))
    assert (before.ids.tolist(), after.ids.tolist()) == ([1, 2], [2, 9])
    assert (before.vectors(np.array([2])) == 1).all()
    assert (after.vectors(np.array([2])) == 0).all()


def test_scores_come_from_every_images_row(stored):
    ids, vectors, index = stored
    index = index.updated(ids[:2], vectors[2:4]).without(ids[4:6])
    scores = index.scores(lambda rows: rows[:, 0])
    np.testing.assert_array_equal(scores[index.ids], index.vectors(index.ids)[:, 0])
    assert np.isnan(scores[~index.present]).all()
    assert index.stale_rows == 4


@pytest.mark.parametrize("name", ["codes.npy", "vectors.npy", "ids.npy", "checksums.json"])
@pytest.mark.parametrize("harm", [lambda data: data[:-9], lambda data: data[:-2] + b"\x55" + data[-1:]])
def test_damage_to_a_snapshot_is_noticed(tmp_path, name, harm):
    snapshot_index(tmp_path, np.arange(1, 31), awkward_vectors(np.random.default_rng(0), 30))
    (tmp_path / name).write_bytes(harm((tmp_path / name).read_bytes()))
    with pytest.raises(DamagedSnapshot):
        Snapshot.read(tmp_path)


@pytest.mark.parametrize("scale", [1e-30, 1e-6, 1e30])
def test_wild_rows_leave_the_others_codes_fine_at_any_scale(tmp_path, scale):
    rng = np.random.default_rng(0)
    vectors = (scale * rng.normal(100, 1, (500, 37))).astype(np.float32)
    vectors[::100] *= 1e5
    ids = np.arange(1, 501)
    index = snapshot_index(tmp_path, ids, vectors)
    assert Snapshot.read(tmp_path).summaries[0, STEP].max() < scale / 20
    for row in (0, 1):
        metric = Metric(LAYOUT, vectors[row].astype(np.float64), np.ones(3) / 3, np.ones(37))
        assert index.search(metric, 9).ids.tolist() == plain_search(metric, ids, vectors, 9)[0].tolist()
