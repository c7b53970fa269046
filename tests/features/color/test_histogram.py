import numpy as np
import pytest
from skimage import data

from features.color.histogram import BINS, COLOR_HISTOGRAM, color_histogram, mix_values
from features.frame import Frame
from features.reference import to_vectors


def solid(rgb):
    return color_histogram(Frame(np.full((16, 384, 3), rgb, np.uint8)))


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
    assert solid(rgb)[BINS.index(name)] > 0.3
    assert BINS[solid(rgb).argmax()] == name


@pytest.mark.parametrize("unit", [1, 1e-300, 1e300])
def test_a_mix_finds_the_picture_with_its_proportions(unit):
    red, blue = (200, 30, 40), (20, 90, 250)
    pictures = np.array([share * solid(red) + (1 - share) * solid(blue) for share in (0.25, 0.5, 0.75, 1)])
    mix = mix_values([(red, 3 * unit), (blue, unit)])
    assert np.argmax(np.sqrt(pictures) @ np.sqrt(mix)) == 2
    assert mix.sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("sought", "looks_alike", "shares_its_hue"),
    [
        ("15161a", "0a0a0a", "1c2440"),
        ("1a1410", "101010", "482810"),
        ("f0f2f5", "f4f4f4", "b0c8f0"),
        ("8a8580", "858585", "a07850"),
    ],
)
def test_a_colour_with_hardly_a_hue_finds_what_looks_like_it(sought, looks_alike, shares_its_hue):
    query = np.sqrt(mix_values([(tuple(bytes.fromhex(sought)), 1)]))
    alike, of_its_hue = (np.sqrt(solid(tuple(bytes.fromhex(each)))) for each in (looks_alike, shares_its_hue))
    assert np.linalg.norm(query - alike) < np.linalg.norm(query - of_its_hue)


def test_turning_the_picture_changes_nothing():
    photo = data.astronaut()[:256, :384]
    turned = color_histogram(Frame(np.rot90(photo)))
    np.testing.assert_allclose(turned, color_histogram(Frame(photo)), atol=1e-5)


def test_bins_have_no_hard_edges():
    red_to_green = np.array([solid((255 - step, step, 0)) for step in range(256)])
    assert np.abs(np.diff(red_to_green, axis=0)).max() < 0.1


def test_a_pure_colour_finds_the_photo_that_has_it():
    tints = np.array([(1, 0.2, 0.2), (0.2, 1, 0.2), (0.2, 0.2, 1), (1, 1, 1)])
    photos = [color_histogram(Frame((data.camera()[..., None] * tint).astype(np.uint8))) for tint in tints]
    colours = [mix_values([(rgb, 1)]) for rgb in ((255, 0, 0), (0, 255, 0), (0, 0, 255), (128, 128, 128))]
    stored, queries = (to_vectors(COLOR_HISTOGRAM, np.array(values)) for values in (photos, colours))
    assert np.linalg.norm(queries[:, None] - stored, axis=2).argmin(axis=1).tolist() == [0, 1, 2, 3]
