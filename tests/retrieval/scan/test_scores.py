import numpy as np

from retrieval.metric import Layout
from retrieval.scan.index import Index
from retrieval.scan.joint import JointIndex
from retrieval.scan.scores import highest, score_table

LAYOUT = Layout(("a",), (2,), np.zeros(2), np.ones(2))


def test_only_changed_images_are_scored_again_until_the_snapshot_changes(tmp_path):
    scored = []

    def score(rows):
        scored.append(len(rows))
        return rows[:, 0].astype(np.float64)

    vectors = np.random.default_rng(0).normal(size=(104, 2)).astype(np.float32)
    first = Index.of(np.arange(1, 101), vectors[:100])
    second = first.updated(np.array([3, 140]), vectors[100:102]).without(np.array([5]))
    second.write(tmp_path, LAYOUT, np.ones(1))
    third = Index.read(tmp_path).updated(np.array([3, 7]), vectors[102:])
    table, counts = None, []
    for index in (first, first, second, third):
        scored.clear()
        table = score_table(JointIndex(LAYOUT, index, {}), score, table)
        counts.append(sum(scored))
        np.testing.assert_array_equal(table.scores[index.ids], index.vectors(index.ids)[:, 0])
    assert counts[:3] == [100, 0, 2]


def test_highest_equals_a_plain_sort():
    rng = np.random.default_rng(0)
    scores = rng.integers(300, size=20_000).astype(np.float64)
    scores[::7] = np.nan
    for share, count in [(1, 20), (0.5, 1), (0.01, 50), (0.001, 1000)]:
        allowed = rng.random(len(scores)) < share
        ids = np.flatnonzero(allowed & ~np.isnan(scores))
        assert (
            highest(scores, count, allowed).ids.tolist()
            == ids[np.argsort(-scores[ids], kind="stable")][:count].tolist()
        )
