import cv2
import numpy as np
import pytest
from skimage import data

from features.frame import Frame
from features.structure import L_COLOUR, STRUCTURE, U_COLOUR
from features.structure.grouping import group
from features.structure.line_statistics import soft_histogram
from features.structure.lines import longer_lines
from features.structure.segments import DX, DY, LENGTH, find_segments

ROWS, COLUMNS = np.mgrid[:256, :384]


def frame_of(grey):
    return Frame(np.dstack([grey.astype(np.uint8)] * 3))


def drawn(*polygons):
    """Light shapes on a dark ground. One that runs off the picture leaves an open outline."""
    fine = np.full((4 * 256, 4 * 384), 30, np.uint8)
    cv2.fillPoly(fine, [np.rint(4 * np.array(corners)).astype(np.int32) for corners in polygons], 220)
    return frame_of(cv2.resize(fine, (384, 256), interpolation=cv2.INTER_AREA))


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def grouping_of(frame):
    return group(longer_lines(find_segments(frame)))


def counts(frame):
    grouping = grouping_of(frame)
    return len(grouping.lines), len(grouping.l_junctions), len(grouping.u_junctions)


def vector(frame):
    return STRUCTURE.transform(STRUCTURE.extract(frame)[None])[0]


def test_an_l():
    frame = drawn(box(200, 100, 400, 300))
    assert counts(frame) == (2, 1, 0)
    assert STRUCTURE.extract(frame)[:4].tolist() == [1, 0, 0, 0]


def test_a_u():
    frame = drawn(box(150, -10, 230, 120))
    assert counts(frame) == (3, 2, 1)
    np.testing.assert_allclose(STRUCTURE.extract(frame)[:3], [1, 1, 2 / 3])


def test_a_grid_of_windows():
    frame = drawn(*(box(x, y, x + 30, y + 40) for x in range(50, 300, 50) for y in range(40, 200, 60)))
    assert counts(frame) == (60, 60, 60)
    assert STRUCTURE.extract(frame)[:3].tolist() == [1, 1, 1]


def test_stripes_are_parallel_but_not_significant():
    assert STRUCTURE.extract(frame_of(COLUMNS // 20 % 2 * 200))[:4].tolist() == [0, 0, 0, 1]


def test_scattered_lines_form_no_junction_and_no_significant_group():
    grey = np.zeros((256, 384), np.uint8)
    for index, centre in enumerate((x, y) for x in range(50, 350, 70) for y in range(50, 220, 75)):
        half = 22 * np.array([np.cos(index), np.sin(index)])
        cv2.line(grey, *np.rint([centre - half, centre + half]).astype(int), 255, 1, cv2.LINE_AA)
    assert counts(frame_of(grey))[0] >= 15
    assert STRUCTURE.extract(frame_of(grey))[:3].tolist() == [0, 0, 0]


@pytest.mark.parametrize("degrees", range(0, 90, 5))
def test_a_rectangle_is_found_at_any_angle(degrees):
    frame = drawn(cv2.boxPoints(((190, 128), (160, 70), degrees)))
    assert counts(frame) == (4, 4, 4)
    lines = grouping_of(frame).lines
    np.testing.assert_allclose(np.sort(lines[:, LENGTH]), [70, 70, 160, 160], atol=4)
    error = (np.degrees(np.arctan2(lines[:, DY], lines[:, DX])) - degrees + 45) % 90 - 45
    np.testing.assert_allclose(error, 0, atol=0.5)


def test_a_mirror_image_has_nearly_the_same_vector():
    grey = data.camera()
    np.testing.assert_allclose(vector(frame_of(grey)), vector(frame_of(grey[:, ::-1])), atol=0.08, rtol=0.08)


def test_soft_bins_split_a_weight_between_neighbours():
    histogram = soft_histogram(np.array([-5.0, 15, 99]), (0, 10, 30), np.array([1.0, 4, 2]))
    assert histogram.tolist() == [1, 3, 3]


def test_stored_vector():
    expected = [
        0.3433, 0.1562, 0.4463, 0.5843, 0.4388, 0.3697, 0.3442, 0.4014, 0.3432, 0.3393, 0.3842, 0.4332,
        0.5836, 0.5308, 0.4235, 0.0495, 0.0903, 0.0639, 0.0651, 0.1009, 0.0802, 0.0432, 0.0751, 0.0666,
        0.5668, 0.5389, 0.4306, 0.4093, 0.0705, 1.1606, 0.8134, 1.2716, 0.2070, 3.6421, 1.1093, 0.9690,
    ]  # fmt: skip
    np.testing.assert_allclose(vector(frame_of(data.camera()[64:320, 64:448])), expected, atol=1e-3)


def test_a_flat_image_has_only_zeros():
    assert not vector(frame_of(np.full((256, 384), 90))).any()


@pytest.mark.parametrize(
    "grey",
    [
        np.full((256, 384), 90),
        np.random.default_rng(0).integers(0, 256, (256, 384)),
        np.random.default_rng(0).integers(0, 256, (16, 384)),
        np.random.default_rng(0).integers(0, 256, (384, 16)),
        (ROWS + COLUMNS) // 3 % 2 * 255,
        ((ROWS % 12 < 3) | (COLUMNS % 12 < 3)) * 255,
    ],
    ids=["flat", "noise", "low", "narrow", "hatching", "mesh"],
)
def test_odd_images_give_finite_vectors_and_an_overlay(grey):
    assert np.isfinite(vector(frame_of(grey))).sum() == len(STRUCTURE.components) == STRUCTURE.size
    assert STRUCTURE.overlay(frame_of(grey)).shape == (3 * grey.shape[0], 3 * grey.shape[1], 3)


def test_overlay_tells_an_l_from_a_u():
    picture = STRUCTURE.overlay(drawn(box(50, -10, 130, 120), box(200, 160, 400, 300)))
    assert bytes.fromhex(U_COLOUR[1:]) in map(bytes, picture[350:370, 270])
    assert bytes.fromhex(L_COLOUR[1:]) in map(bytes, picture[470:490, 900])
