import numpy as np
import pytest
from skimage import data

from features.color.histogram import BINS, COLOR_HISTOGRAM, color_histogram, mix_values
from features.frame import Frame
from features.reference import to_vectors


@pytest.mark.parametrize(
    ("rgb", "name"),
    [
        ((255, 0, 0), "light vivid red"),
        ((255, 0, 1), "light vivid red"),
        ((0, 0, 255), "light vivid blue"),
        ((0, 128, 128), "medium vivid cyan"),
        ((0, 0, 3), "black"),
        ((128, 128, 128), "grey"),
        ((255, 255, 255), "white"),
    ],
)
def test_a_colour_falls_in_the_bin_of_its_name(rgb, name):
    assert mix_values([(rgb, 1)])[BINS.index(name)] > 0.3
    assert BINS[mix_values([(rgb, 1)]).argmax()] == name


@pytest.mark.parametrize("unit", [1, 1e-300, 1e300])
def test_a_mix_equals_a_picture_of_it(unit):
    picture = np.full((256, 384, 3), (200, 30, 40), np.uint8)
    picture[:64] = (20, 90, 250)
    mix = mix_values([((200, 30, 40), 3 * unit), ((20, 90, 250), unit)])
    np.testing.assert_allclose(color_histogram(Frame(picture)), mix, atol=1e-4)
    assert mix.sum() == pytest.approx(1)


def test_turning_the_picture_changes_nothing():
    photo = data.astronaut()[:256, :384]
    turned = color_histogram(Frame(np.rot90(photo)))
    np.testing.assert_allclose(turned, color_histogram(Frame(photo)), atol=1e-5)


def test_bins_have_no_hard_edges():
    red_to_green = np.array([mix_values([((255 - step, step, 0), 1)]) for step in range(256)])
    assert np.abs(np.diff(red_to_green, axis=0)).max() < 0.1


def test_a_pure_colour_finds_the_photo_that_has_it():
    tints = np.array([(1, 0.2, 0.2), (0.2, 1, 0.2), (0.2, 0.2, 1), (1, 1, 1)])
    photos = [color_histogram(Frame((data.camera()[..., None] * tint).astype(np.uint8))) for tint in tints]
    colours = [mix_values([(rgb, 1)]) for rgb in ((255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128))]
    stored, queries = (to_vectors(COLOR_HISTOGRAM, np.array(values)) for values in (photos, colours))
    assert np.linalg.norm(queries[:, None] - stored, axis=2).argmin(axis=1).tolist() == [0, 1, 2, 3]
