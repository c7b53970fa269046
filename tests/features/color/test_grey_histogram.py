import numpy as np
from skimage import data

from features.color.grey_histogram import HISTOGRAM, grey_histogram
from features.frame import Frame


def test_each_level_gets_its_share():
    picture = np.full((256, 384, 3), 255, np.uint8)
    picture[:64] = 10
    expected = np.zeros(256)
    expected[[10, 255]] = 0.25, 0.75
    np.testing.assert_allclose(grey_histogram(Frame(picture)), expected)


def test_the_order_of_pixels_does_not_matter():
    photo = data.astronaut()[:384, :384]
    shuffled = np.random.default_rng(0).permutation(photo.reshape(-1, 3)).reshape(photo.shape)
    np.testing.assert_array_equal(grey_histogram(Frame(photo)), grey_histogram(Frame(shuffled)))


def test_pooling_keeps_every_level_and_has_no_jumps():
    bands = HISTOGRAM.transform(np.eye(256, dtype=np.float32)) ** 2
    np.testing.assert_allclose(bands.sum(axis=1), 1, rtol=1e-5)
    assert np.abs(np.diff(bands, axis=0)).max() < 0.03
