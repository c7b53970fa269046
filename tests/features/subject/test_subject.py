import cv2
import numpy as np
import pytest
from skimage import data

from features.frame import Frame
from features.subject.background import BACKGROUND
from features.subject.finding import subject_map
from features.subject.outline import OUTLINE, outline
from features.subject.surface import SUBJECT, subject

WHITE, BLUE, RED, GREEN = (255, 255, 255), (40, 70, 160), (210, 40, 30), (40, 170, 60)
SHAPES = {
    "box": [(-1, -1), (1, -1), (1, 1), (-1, 1)],
    "diamond": [(0, -1), (1, 0), (0, 1), (-1, 0)],
    "wedge": [(-1, -1), (1, 1), (-1, 1)],
}


def drawn(shape, colour=RED, background=WHITE, centre=(192, 144), radius=80):
    picture = np.full((288, 384, 3), background, np.uint8)
    cv2.fillPoly(picture, [np.array(SHAPES[shape], np.int32) * radius + centre], colour)
    return Frame(picture)


def labelled(descriptor, frame):
    return dict(zip(descriptor.components, descriptor.extract(frame), strict=True))


@pytest.mark.parametrize("background", [WHITE, BLUE, (0, 0, 0)])
def test_a_plain_background_is_not_the_subject_even_in_the_middle(background):
    ring = cv2.circle(np.full((384, 384, 3), background, np.uint8), (192, 192), 90, RED, 50)
    likelihood = subject_map(Frame(ring))
    on_ring, in_hole, in_corner = likelihood[48, 70], likelihood[48, 48], likelihood[4, 4]
    assert on_ring > 10 * in_hole > 10 * in_corner > 0


def test_a_box_has_level_edges_at_the_top_and_upright_ones_at_the_side():
    box = labelled(OUTLINE, drawn("box"))
    assert box["top middle, edges 90° from upright"] > 2 * box["top middle, edges 0° from upright"]
    assert box["upper side, edges 0° from upright"] > 2 * box["upper side, edges 90° from upright"]


def test_only_a_lopsided_shape_is_called_so():
    box, wedge = (labelled(OUTLINE, drawn(shape))["upper middle, lopsidedness"] for shape in ("box", "wedge"))
    assert wedge > 0.2 > 0.1 > box


@pytest.mark.parametrize(
    "change",
    [{"centre": (150, 120)}, {"radius": 55}, {"colour": WHITE, "background": BLUE}],
    ids=["moved", "smaller", "recoloured"],
)
def test_the_outline_is_that_of_the_shape_alone(change):
    same, other = outline(drawn("diamond", **change)), outline(drawn("box"))
    original = outline(drawn("diamond"))
    assert np.linalg.norm(same - original) < 0.35 * np.linalg.norm(other - original)


@pytest.mark.parametrize("descriptor", [OUTLINE, SUBJECT, BACKGROUND], ids=lambda descriptor: descriptor.name)
def test_a_mirror_image_is_the_same(descriptor):
    photo = data.astronaut()[:256, :384]
    mirrored = descriptor.extract(Frame(photo[:, ::-1]))
    np.testing.assert_allclose(mirrored, descriptor.extract(Frame(photo)), atol=2e-3)


def test_the_subject_has_its_own_colour_and_not_that_of_the_background():
    red_on_green = labelled(SUBJECT, drawn("box", RED, GREEN))["redness"]
    green_on_red = labelled(SUBJECT, drawn("box", GREEN, RED))["redness"]
    assert red_on_green > 5 > -5 > green_on_red


def test_a_subject_is_nearer_to_itself_on_another_background_than_to_another_on_the_same():
    def on(background, photo):
        picture = np.full((384, 384, 3), background, np.uint8)
        picture[92:292, 92:292] = photo[50:250, 150:350]
        return subject(Frame(picture))

    cat, moved, coffee = on(WHITE, data.chelsea()), on(BLUE, data.chelsea()), on(WHITE, data.coffee())
    assert np.linalg.norm(moved - cat) < 0.7 * np.linalg.norm(coffee - cat)


def test_a_drawing_stands_apart_on_a_plain_rim_and_gravel_is_alike_all_over():
    drawing = labelled(BACKGROUND, drawn("diamond"))
    gravel = labelled(BACKGROUND, Frame(np.dstack([data.gravel()] * 3)))
    assert (drawing["plain rim"], gravel["plain rim"]) == pytest.approx((1, 0), abs=0.01)
    assert drawing["subject stands apart"] > 3 * gravel["subject stands apart"]
    assert gravel["busier in the middle"] == pytest.approx(1, abs=0.02)
