import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.special import log_softmax
from scipy.stats import multivariate_normal

from retrieval.learning.classifiers import METHODS, fit, log_posterior
from retrieval.metric import Layout

LAYOUT = Layout(("telling", "idle"), (3, 2), np.zeros(5), np.ones(5))
every_method = pytest.mark.parametrize("method", METHODS)


def blobs(each, width, seed=0, apart=4.0):
    """Three classes, each `apart` along an axis of its own."""
    labels = np.repeat(np.arange(3), each)
    rows = np.random.default_rng(seed).normal(size=(len(labels), width)) + apart * np.eye(3, width)[labels]
    return rows.astype(np.float32), labels


@every_method
def test_separate_classes_are_told_apart(method):
    rows, truth = blobs(100, 5, seed=1)
    assert np.mean(fit(method, *blobs(10, 5)).scores(rows).argmax(axis=1) == truth) > 0.95


def test_nearest_is_minus_the_distance_to_the_nearest_example():
    (examples, labels), rows = blobs(4, 5), blobs(7, 5, seed=1)[0]
    expected = -cdist(rows, examples).reshape(21, 3, 4).min(axis=2)
    np.testing.assert_allclose(fit("nearest", examples, labels).scores(rows), expected, atol=1e-6)


def test_bayes_is_the_log_posterior_of_maximum_likelihood_gaussians():
    (examples, labels), rows = blobs(5000, 3, apart=1), blobs(7, 3, seed=1, apart=1)[0]
    examples[labels == 0] *= 2
    gaussians = [multivariate_normal(own.mean(0), np.cov(own.T, bias=True)) for own in np.split(examples, 3)]
    expected = log_softmax([gaussian.logpdf(rows) for gaussian in gaussians], axis=0).T
    np.testing.assert_allclose(fit("bayes", examples, labels).scores(rows), expected, atol=5e-3)


def test_the_default_ignores_a_direction_in_which_every_class_varies():
    def accuracy(method):
        (examples, labels), (rows, truth) = blobs(10, 60, apart=6), blobs(100, 60, seed=1, apart=6)
        for each in (examples, rows):
            each += 8 * np.random.default_rng(2).normal(size=(len(each), 1))
        return np.mean(fit(method, examples, labels).scores(rows).argmax(axis=1) == truth)

    assert accuracy("default") > 0.95 > accuracy("nearest")


@every_method
def test_a_feature_without_weight_is_never_read(method):
    examples, labels = blobs(10, 5)
    expected = fit(method, examples[:, :3], labels).scores(examples[:, :3])
    examples[:, 3:] = np.inf
    scores = fit(method, examples, labels, LAYOUT, np.array([1.0, 0])).scores(examples)
    np.testing.assert_allclose(scores, expected, atol=1e-6)


@every_method
def test_rows_that_lack_a_feature_are_classified_by_the_rest(method):
    examples, labels = blobs(10, 5, apart=9)
    examples[::2, 3:] = np.nan
    scores = fit(method, examples, labels, LAYOUT, np.array([0.5, 0.5])).scores(examples)
    assert (scores.argmax(axis=1) == labels).all()


AWKWARD = {
    "one example a class": blobs(1, 5),
    "hundreds of dimensions": blobs(10, 700),
    "constant columns": (np.pad(blobs(3, 3)[0], [(0, 0), (0, 4)]), blobs(3, 3)[1]),
    "identical examples": (np.ones((6, 4), np.float32), np.arange(6) % 2),
    "all missing": (np.full((4, 3), np.nan, np.float32), np.arange(4) % 2),
}


@every_method
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_examples_give_finite_scores(method, case):
    examples, labels = AWKWARD[case]
    rows = np.vstack([examples, 1e4 * blobs(2, examples.shape[1])[0]])
    assert np.isfinite(fit(method, examples, labels).scores(rows)).all()


@every_method
def test_best_matches_do_not_tie_when_the_classes_are_far_apart(method):
    scores = fit(method, *blobs(10, 300, apart=300)).scores(blobs(50, 300, seed=1, apart=300)[0])
    assert len(np.unique(scores[:50, 0])) == 50


def test_log_posteriors_are_exact_and_keep_their_order_past_certainty():
    likelihoods = np.c_[np.geomspace(1e-3, 1e9, 60), np.zeros(60), np.zeros(60)]
    scores = log_posterior(likelihoods)
    np.testing.assert_allclose(scores, log_softmax(likelihoods, axis=1), atol=1e-12)
    assert (np.diff(scores[:, 0]) > 0).all()
