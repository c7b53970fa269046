import numpy as np
import pytest
from PIL import Image, ImageOps
from skimage import data

from features.fingerprint import TURNS, fingerprint, unpack
from features.frame import Frame
from retrieval.duplicates.boxes import turned
from tests.support.pictures import scene


def unpacked(picture):
    boxes, spectra = unpack([fingerprint(Frame(np.asarray(picture)))])
    return boxes[0], spectra[0]


@pytest.mark.parametrize("turn", range(8))
def test_the_spectrum_of_a_turned_picture_follows_from_the_upright_one(turn):
    photo = data.chelsea()
    expected = TURNS[turn] @ unpacked(photo)[1][0]
    np.testing.assert_allclose(unpacked(turned(photo, turn))[1][0], expected, atol=0.01)


def test_a_framed_picture_agrees_with_the_bare_one_inside_its_margins():
    photo = Image.fromarray(data.chelsea()).resize((300, 200))
    box, (whole, inner) = unpacked(ImageOps.expand(photo, (30, 10, 54, 70), "white"))
    np.testing.assert_allclose(box, [30 / 384, 10 / 280, 330 / 384, 210 / 280], atol=0.001)
    bare = unpacked(photo)[1][0]
    assert np.linalg.norm(inner - bare) < 0.1 < 1 < np.linalg.norm(whole - bare)


def test_a_plain_picture_is_not_all_margin():
    box, (whole, inner) = unpacked(Image.new("RGB", (64, 64), "navy"))
    assert box.tolist() == [0, 0, 1, 1]
    assert np.array_equal(whole, inner)


def test_stored_values():
    _, (whole, _) = unpacked(scene(0))
    np.testing.assert_allclose(
        whole[::9], [0.113, -0.139, 0.174, -0.057, 0.089, -0.173, 0.015, 0.127], atol=0.005
    )
