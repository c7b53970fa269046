import numpy as np
import pytest
from scipy.linalg import expm
from skimage import data

from features.frame import Frame
from features.texture.covariance import MEASURES, RIDGE, covariance, measure_maps, pair_names

Y, X = np.mgrid[:384, :384]


def grey(levels):
    return np.dstack([levels] * 3).astype(np.uint8)


def test_values_are_the_logarithm_of_the_weighted_covariance():
    frame = Frame(data.chelsea())
    maps = dict(zip(MEASURES, measure_maps(frame), strict=True))
    samples = [maps[name].ravel() / spread for name, spread in MEASURES.items()]
    expected = np.cov(samples, aweights=maps["roughness"].ravel(), ddof=0) + RIDGE * np.eye(len(MEASURES))
    upper = np.zeros_like(expected)
    upper[np.triu_indices(len(MEASURES))] = covariance(frame)
    np.testing.assert_allclose(expm(upper + np.triu(upper, 1).T), expected, atol=1e-3)


@pytest.mark.parametrize(
    ("measure", "more", "less"),
    [
        ("redness", np.uint8([[[200, 50, 50]]]), np.uint8([[[50, 200, 50]]])),
        ("yellowness", np.uint8([[[200, 200, 50]]]), np.uint8([[[50, 50, 200]]])),
        ("uprightness", grey(X // 8 % 2 * 200), grey(Y // 8 % 2 * 200)),
        ("slant", grey((X + Y) // 8 % 2 * 200), grey(X // 8 % 2 * 200)),
        ("straightness", grey(X // 8 % 2 * 200), grey(data.gravel())),
        ("dark specks", grey(~((X % 8 < 2) & (Y % 8 < 2)) * 200), grey(((X % 8 < 2) & (Y % 8 < 2)) * 200)),
        ("light from below", grey(Y % 64 * 4), grey(255 - Y % 64 * 4)),
    ],
)
def test_measures_mean_what_their_names_say(measure, more, less):
    high, low = (measure_maps(Frame(p))[list(MEASURES).index(measure)].mean() for p in (more, less))
    assert high - low > MEASURES[measure]


def test_sky_above_sand_differs_from_sand_above_sky():
    beach = np.where(Y[..., None] < 192, (90, 150, 240), (220, 190, 120)).astype(np.uint8)
    entry = pair_names(MEASURES).index("yellowness with lowness")
    assert covariance(Frame(beach))[entry] > 0.5 > -0.5 > covariance(Frame(beach[::-1]))[entry]


def test_a_mirror_image_is_the_same():
    photo = data.astronaut()[:256, :384]
    np.testing.assert_allclose(covariance(Frame(photo[:, ::-1])), covariance(Frame(photo)), atol=1e-3)
