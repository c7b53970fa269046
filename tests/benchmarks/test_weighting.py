import numpy as np
from scipy.optimize import approx_fprime

from benchmarks.calibrate import squared_distances
from benchmarks.weighting import Sample, fit_likeness, fit_weights, weights_loss


def sample(signals, likeness, images=100):
    """Two features, each of which tells five classes apart as well as its signal is strong."""
    rng, labels = np.random.default_rng(0), np.arange(images) % 5
    features = [
        np.float32(np.eye(5)[labels] * signal + rng.normal(size=(images, 5))) / 3 for signal in signals
    ]
    return Sample(
        np.stack([squared_distances(rows) for rows in features], axis=1), np.full(images, likeness), labels
    )


def test_each_kind_of_query_weights_the_feature_that_tells_its_classes_apart():
    for_scenes, for_objects = fit_weights([sample((2, 0), -1), sample((0, 2), 1)], np.ones((2, 2)))
    assert for_scenes[0] > 2 * for_scenes[1]
    assert for_objects[1] > 2 * for_objects[0]


def test_the_loss_gradient_agrees_with_differences():
    samples = [sample((1, 0), -0.5, 30), sample((0, 1), 0.8, 20)]

    def loss(point):
        return weights_loss(point, samples, np.array([[1, 2], [3, 1]]))

    point = np.array([0.3, -0.2, 0.1, 0.5, 1, 1.5])
    np.testing.assert_allclose(loss(point)[1], approx_fprime(point, lambda p: loss(p)[0], 1e-3), atol=2e-3)


def test_likeness_runs_from_minus_one_to_one():
    objects, others = np.random.default_rng(0).normal(size=(2, 100, 2)) + np.array([[[8, 0]], [[0, 0]]])
    *slopes, intercept = fit_likeness(objects, others)
    assert np.tanh(objects @ slopes + intercept).mean() > 0.9
    assert np.tanh(others @ slopes + intercept).mean() < -0.9
