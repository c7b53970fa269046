import numpy as np
import pytest
from skimage import data

from features.frame import Frame
from features.water_filling import TIME_COLOURS, VALUES, WATER_FILLING

ROWS, COLUMNS = np.mgrid[:256, :384]


def frame_of(grey):
    return Frame(np.dstack([grey.astype(np.uint8)] * 3))


def vector(frame):
    return WATER_FILLING.transform(WATER_FILLING.extract(frame)[None])[0]


def two_boxes():
    grey = np.zeros((256, 384))
    grey[20:50, 20:70] = grey[100:220, 150:350] = 200
    return frame_of(grey)


def test_each_box_is_one_loop_that_fills_from_both_sides():
    values = WATER_FILLING.extract(two_boxes()).view(VALUES)[0]
    assert values["loops"].tolist() == [2, 1]
    assert values["sets_by_time"].tolist() == [0, 0, 0, 0, 0, 1, 1]
    assert values["slowest"][0] == pytest.approx(120 + 200, abs=4)
    assert values["horizontal_flow"][1] == pytest.approx(200, abs=4)
    assert values["vertical_cover"][1] == pytest.approx(120, abs=2)
    np.testing.assert_allclose(values["runs"][:, 0], [2 * (50 + 200), 2 * (30 + 120), 0], atol=20)
    assert values["water_by_cell"].sum() == values["water_amount"][0]
    assert values["water_by_cell"][0, 0] == pytest.approx(2 * (30 + 50), abs=8)


def test_a_negative_has_the_same_values():
    grey = data.camera()[:256, :384]
    np.testing.assert_array_equal(*(WATER_FILLING.extract(frame_of(view)) for view in (grey, 255 - grey)))


def test_stored_vector():
    expected = [
        6.1325, 6.1800, 4.9767, 3.9797, 2.5649, 2.4423, 0.9163, 0.9163, 0.9163, 5.8245, 0.3927, 0.0481,
        0.2480, 0.3048, 0.2624, 3.5779, 3.9396, 0.5502, 0.3303, 0.1619, 0.5391, 0.3546, 0.2433, 0.6794,
        0.2393, 0.1473, 0.2680, 0.2791, 0.1452, 0.3287, 0.2041, 2.7466,
    ]  # fmt: skip
    np.testing.assert_allclose(vector(frame_of(data.camera()[64:320, 64:448])), expected, atol=1e-3)


@pytest.mark.parametrize(
    "grey",
    [
        np.full((256, 384), 90),
        np.random.default_rng(0).integers(0, 256, (256, 384)),
        np.random.default_rng(0).integers(0, 256, (16, 384)),
        np.random.default_rng(0).integers(0, 256, (384, 16)),
        (ROWS + COLUMNS) // 3 % 2 * 255,
    ],
    ids=["flat", "noise", "low", "narrow", "hatching"],
)
def test_odd_images_give_finite_vectors_and_an_overlay(grey):
    assert WATER_FILLING.extract(frame_of(grey)).shape == (WATER_FILLING.size,)
    assert np.isfinite(vector(frame_of(grey))).sum() == len(WATER_FILLING.components)
    assert WATER_FILLING.overlay(frame_of(grey)).shape == (3 * grey.shape[0], 3 * grey.shape[1], 3)


def test_overlay_colours_each_set_by_its_filling_time():
    picture = WATER_FILLING.overlay(two_boxes())
    assert bytes.fromhex(TIME_COLOURS[64][1:]) in map(bytes, picture[50:70, 135])
    assert bytes.fromhex(TIME_COLOURS[256][1:]) in map(bytes, picture[290:310, 750])
