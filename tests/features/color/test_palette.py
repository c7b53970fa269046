import numpy as np
from skimage import data

from features.color.palette import BINS, palette
from features.frame import Frame


def test_a_small_detailed_subject_outweighs_a_plain_backdrop():
    picture = np.full((256, 384, 3), (0, 0, 255), np.uint8)
    picture[80:176, 144:240] = data.grass()[:96, :96, None] * np.array([1, 0, 0])
    shares = dict(zip(BINS, palette(Frame(picture)), strict=True))
    assert sum(share for name, share in shares.items() if name.endswith("red")) > 0.5


def test_a_flat_picture_still_has_its_colour():
    assert palette(Frame(np.full((8, 8, 3), (255, 255, 0), np.uint8)))[BINS.index("light vivid yellow")] > 0.8


def test_turning_the_picture_changes_nothing():
    photo = data.astronaut()[:256, :384]
    np.testing.assert_allclose(palette(Frame(np.rot90(photo))), palette(Frame(photo)), atol=1e-5)
