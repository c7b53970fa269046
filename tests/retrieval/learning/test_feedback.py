from dataclasses import replace

import numpy as np
import pytest

from retrieval.learning.feedback import BACKGROUND, METHODS, Evidence, learn
from retrieval.metric import Layout, Metric

LAYOUT = Layout(("colour", "shape", "texture"), (8, 8, 8), np.zeros(24), np.full(24, 1 / 8))
EQUAL = np.full(3, 1 / 3)
SHAPE = LAYOUT.slices["shape"]
every_method = pytest.mark.parametrize("method", METHODS)


def images(count, seed=0):
    return np.random.default_rng(seed).normal(0, 8**-0.5, (count, 24)).astype(np.float32)


def of_one_shape(count, seed=1):
    """Images that agree in shape and in nothing else."""
    rows = images(count, seed)
    rows[:, SHAPE] = 0.3 + rows[:, SHAPE] / 4
    return rows


def evidence(query, marked, grades, background=None, prior=EQUAL):
    start = Metric(LAYOUT, query.astype(float), prior, np.ones(24))
    unjudged = images(BACKGROUND, seed=9) if background is None else background
    return Evidence(start, True, prior, marked, np.array(grades, float), unjudged)


def from_words(marked, grades):
    """A start that lies far from every image, in the direction of the one shape."""
    start = Metric(LAYOUT, LAYOUT.spread(np.array([0, 3.0, 0])), np.array([0, 1.0, 0]), np.ones(24))
    return replace(evidence(start.point, marked, grades), start=start, start_is_example=False)


def liking_one_shape(prior=EQUAL):
    query, *liked = of_one_shape(11)
    return evidence(query, np.vstack([liked, images(10, seed=2)]), [1] * 10 + [-1] * 10, prior=prior)


def nearest(metric, rows, k):
    return np.argsort(metric.distances(rows), kind="stable")[:k]


def assert_sound(metric):
    assert np.isfinite([metric.point, metric.component_weights]).all()
    assert metric.component_weights.min() >= 0
    assert metric.feature_weights.min() >= 0
    assert metric.feature_weights.sum() == pytest.approx(1)


@every_method
def test_weight_moves_to_the_feature_that_the_relevant_images_share(method):
    given, collection = liking_one_shape(), np.vstack([of_one_shape(50, seed=3), images(1000, seed=4)])
    learned = learn(method, given)
    assert learned.feature_weights.argmax() == 1
    before, after = (np.sum(nearest(metric, collection, 50) < 50) for metric in (given.start, learned))
    assert after >= 1.5 * before


@every_method
def test_weight_moves_to_the_component_that_the_relevant_images_share(method):
    rows = images(21)
    rows[:, 0] = 0.2
    assert learn(method, evidence(rows[0], rows[1:], [1] * 20)).component_weights.argmax() == 0


@every_method
def test_a_higher_grade_pulls_the_point_nearer(method):
    query, *pair = images(3)
    for_first, for_second = (learn(method, evidence(query, np.array(pair), g)) for g in ([3, 1], [1, 3]))
    assert np.linalg.norm(for_first.point - pair[0]) < np.linalg.norm(for_second.point - pair[0])


def test_opl_follows_the_published_formulas():
    rows = images(6)
    learned = learn("opl", evidence(rows[0], rows[1:], [1] * 5))
    variances = rows.var(axis=0).reshape(3, 8)
    w = variances.prod(axis=1, keepdims=True) ** (1 / 8) / variances
    u = (w * variances).sum(axis=1) ** -0.5
    np.testing.assert_allclose(learned.point, rows.mean(axis=0), atol=1e-6)
    np.testing.assert_allclose(learned.component_weights, w.ravel(), rtol=1e-4)
    np.testing.assert_allclose(learned.feature_weights, u / u.sum(), rtol=1e-4)


def test_mars_weights_components_by_their_inverse_deviation():
    rows = images(6)
    w = learn("mars", evidence(rows[0], rows[1:], [1] * 5)).component_weights
    np.testing.assert_allclose(np.ptp((w * rows.std(axis=0)).reshape(3, 8), axis=1), 0, atol=1e-6)


@every_method
def test_a_feature_without_weight_stays_out(method):
    assert learn(method, liking_one_shape(prior=np.array([0.5, 0, 0.5]))).feature_weights[1] == 0


@every_method
def test_without_marks_the_start_is_kept(method):
    given = evidence(images(1)[0], images(0), [])
    assert learn(method, given) is given.start


@pytest.mark.parametrize("unjudged", [0, BACKGROUND])
def test_with_only_negatives_their_neighbours_sink_and_the_other_neighbours_stay(unjudged):
    query, step = images(1)[0], 0.2 * np.sign(images(2, seed=5))
    unwanted, others = (query + way + images(10, seed=n) / 8 for n, way in enumerate(step))
    collection = np.vstack([others, unwanted[3:], images(1000, seed=7)])
    learned = learn("default", evidence(query, unwanted[:3], [-1] * 3, images(unjudged, seed=9)))
    ranks = np.argsort(nearest(learned, collection, len(collection)))
    assert ranks[:10].max() < 20
    assert ranks[:10].max() < ranks[10:17].min()


def test_when_most_of_the_collection_is_relevant_the_rest_goes_last():
    collection = np.vstack([of_one_shape(270, seed=3), images(30, seed=4)])
    query, *liked = of_one_shape(21)
    learned = learn("default", evidence(query, np.array(liked), [1] * 20, collection[::2]))
    assert np.mean(nearest(learned, collection, 200) < 270) > 0.95


def test_a_broad_search_backs_farther_away_from_a_mistake_than_a_narrow_one():
    query, *liked = of_one_shape(20)
    mistake = of_one_shape(1, seed=5)
    mistake[:, :8] = 0.5

    def retreat(wanted):
        unjudged = np.vstack([of_one_shape(wanted, seed=3), images(BACKGROUND - wanted, seed=4)])
        unjudged[wanted:, SHAPE] /= 2
        learned = learn("default", evidence(query, np.vstack([liked, mistake]), [1] * 19 + [-1], unjudged))
        return -learned.point[:8].mean()

    assert retreat(wanted=85) > retreat(wanted=2) + 0.5


@every_method
def test_marks_bring_every_feature_into_a_search_by_words(method):
    learned = learn(method, from_words(of_one_shape(8), [1] * 8))
    assert learned.feature_weights.min() > 0
    assert np.mean(nearest(learned, np.vstack([of_one_shape(50, seed=3), images(1000)]), 30) < 50) > 0.7


def test_words_still_lead_when_only_negatives_are_marked():
    collection = np.vstack([of_one_shape(50, seed=3), images(1000, seed=4)])
    given = from_words(images(5, seed=2), [-1] * 5)
    before, after = (nearest(metric, collection, 50) for metric in (given.start, learn("default", given)))
    assert len(np.intersect1d(before, after)) >= 35


def lacking_a_feature():
    given = liking_one_shape()
    given.marked[::3, SHAPE] = given.background[::2, :8] = np.nan
    return given


AWKWARD = {
    "three images": lambda: evidence(images(1)[0], images(2, seed=1), [1, -1], images(0)),
    "one negative": lambda: evidence(images(1)[0], images(1, seed=1), [-3], images(0)),
    "10,000 marks": lambda: evidence(images(1)[0], images(10_000), np.resize([3, -1, 1, -2], 10_000)),
    "identical": lambda: evidence(
        np.ones(24), np.ones((4, 24), "f4"), [1, 1, -1, -1], np.ones((9, 24), "f4")
    ),
    "far outliers": lambda: evidence(images(1)[0], images(4) * 1e4, [1, 1, -1, -1]),
    "missing features": lacking_a_feature,
    "words and one image": lambda: replace(from_words(images(1), [-1]), background=images(0)),
}


@every_method
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_evidence_gives_a_sound_metric(method, case):
    assert_sound(learn(method, AWKWARD[case]()))
