import numpy as np
import pytest

from features.frame import Frame, halved


@pytest.mark.parametrize(
    ("size", "working"), [((20, 30), (256, 384)), ((900, 600), (384, 256)), ((1, 500), (16, 384))]
)
def test_the_working_image_has_a_fixed_longer_side(size, working):
    assert Frame(np.zeros((*size, 3), np.uint8)).rgb.shape == (*working, 3)


def test_small_views_share_one_grid():
    frame = Frame(np.zeros((255, 384, 3), np.uint8))
    assert frame.small.shape[:2] == frame.hsv.shape[:2] == frame.pyramid[2].shape == (63, 96)


def test_halving_averages_whole_blocks():
    image = np.array([[0, 4, 10, 10, 99], [8, 4, 30, 30, 99], [99] * 5], np.uint8)
    assert halved(image).tolist() == [[4, 20]]
