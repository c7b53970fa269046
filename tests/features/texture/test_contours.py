import numpy as np
from skimage import data

from features.frame import Frame
from features.texture.contours import contours

Y, X = np.mgrid[:384, :384]


def fine_shares(grey):
    """The shares at each angle along the edges, and across them."""
    return contours(Frame(np.dstack([grey] * 3).astype(np.uint8))).reshape(2, 2, 8)[0]


def test_straight_edges_do_not_bend():
    along, _ = fine_shares(128 + 100 * np.sin(X / 9))
    assert along[0] > 0.99


def test_small_blobs_bend():
    along, _ = fine_shares(128 + 60 * (np.sin(X / 4) + np.sin(Y / 4)))
    assert along[2:].sum() > 0.6


def test_thin_lines_face_about_and_broad_ramps_do_not():
    assert fine_shares(128 + 100 * np.sin(X * np.pi / 4))[1, -1] > 0.99
    assert fine_shares(128 + 100 * np.sin(X / 20))[1, 0] > 0.9


def test_a_flat_picture_has_no_contours():
    assert not fine_shares(np.full((384, 384), 90)).any()


def test_turning_the_picture_changes_little():
    photo = data.camera()[:384, :384]
    np.testing.assert_allclose(fine_shares(np.rot90(photo)), fine_shares(photo), atol=2e-3)
