import numpy as np
from skimage import data

from features.frame import Frame
from features.texture.wavelet import WAVELET, wavelet


def of_grey(grey):
    return wavelet(Frame(np.dstack([grey] * 3).astype(np.uint8)))


def test_subbands_agree_with_the_haar_matrix():
    photo = data.camera()[:384, :384]
    image, expected = photo.astype(float), []
    for _ in range(3):
        low, high = (np.kron(np.eye(len(image) // 2), taps) / 2**0.5 for taps in ([1, 1], [1, -1]))
        expected += [np.std(a @ image @ b.T) for a, b in ((high, low), (low, high), (high, high))]
        image = low @ image @ low.T
    np.testing.assert_allclose(of_grey(photo), [*expected, image.std()], rtol=1e-4)


def test_level_stripes_show_only_in_horizontal_bands():
    stripes = np.random.default_rng(0).integers(0, 256, (384, 1)).repeat(384, axis=1)
    lit = [name for name, value in zip(WAVELET.components, of_grey(stripes), strict=True) if value > 1]
    assert lit == ["fine horizontal", "medium horizontal", "coarse horizontal", "approximation"]


def test_brightness_changes_nothing():
    photo = data.camera()[:384, :384] // 2
    np.testing.assert_allclose(of_grey(photo + 100), of_grey(photo), rtol=1e-4)
