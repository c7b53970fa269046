import numpy as np
from skimage import color, data

from features.color.moments import COLOR_MOMENTS, color_moments
from features.frame import Frame


def test_moments_agree_with_scikit_image_colours():
    frame = Frame(data.chelsea())
    hue, saturation, value = color.rgb2hsv(frame.small).reshape(-1, 3).T
    wheel = saturation * value * np.exp(2j * np.pi * hue)
    expected = [
        (x.mean(), x.std(), np.cbrt(np.mean((x - x.mean()) ** 3)))
        for x in (hue, saturation, value, wheel.real, wheel.imag)
    ]
    np.testing.assert_allclose(color_moments(frame), np.ravel(expected), atol=0.01)


def test_turning_the_picture_changes_nothing():
    photo = data.astronaut()[:256, :384]
    np.testing.assert_allclose(color_moments(Frame(np.rot90(photo))), color_moments(Frame(photo)), atol=1e-5)


def test_reds_on_either_side_of_hue_zero_are_near():
    reds = np.array([color_moments(Frame(np.array([[rgb]], np.uint8))) for rgb in ((255, 8, 0), (255, 0, 8))])
    assert np.ptp(reds[:, 0]) > 0.9
    assert np.ptp(COLOR_MOMENTS.transform(reds), axis=0).max() < 0.1
