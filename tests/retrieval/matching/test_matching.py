from functools import cache

import cv2
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont
from skimage import data

from features import keypoints
from features.frame import Frame
from features.keypoints.sought import views
from features.thumbnail import thumbnail
from retrieval.matching import geometry
from retrieval.matching import search as searching
from retrieval.matching.index import KeypointIndex
from retrieval.matching.query import Query
from tests.support.pictures import scene

SIZE = (360, 270)
WORDS = ["amber", "bridge", "candle", "dollar", "engine", "forest", "guitar", "helmet", "island", "jacket"]


@cache
def photo(name):
    grey = Image.fromarray(getattr(data, name)()).convert("L")
    return np.asarray(grey.resize(SIZE, Image.LANCZOS))


def search(query, stored, k=10):
    """The matches by their picture's place in `stored`, counted from 1."""
    frames = [Frame(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)) for grey in stored]
    records = [np.frombuffer(keypoints.KEYPOINTS.encode(frame), keypoints.FORMAT) for frame in frames]
    index = KeypointIndex().updated(np.arange(1, len(stored) + 1), records)
    query, words = Query(query, views(query)), keypoints.vocabulary.shipped()
    found = searching.search(
        index, query, words.centres, words.spreads, k, lambda n: thumbnail(frames[n - 1])
    )
    return {match.image: match for match in found}


def pasted(background, picture, corners):
    """The picture with its corners at fractions of the background, and the transform in fractions."""
    to_fractions = cv2.getPerspectiveTransform(
        np.float32([[0, 0], [1, 0], [1, 1], [0, 1]]), np.float32(corners)
    )
    warp = (
        np.diag([*background.shape[::-1], 1])
        @ to_fractions
        @ np.diag([*(1 / np.array(picture.shape[::-1])), 1])
    )
    result = background.copy()
    soft = cv2.GaussianBlur(picture, (0, 0), 0.6)
    cv2.warpPerspective(soft, warp, result.shape[::-1], result, borderMode=cv2.BORDER_TRANSPARENT)
    return result, to_fractions


def lettered(grey, text, at, size, colour=255):
    picture = Image.fromarray(grey)
    ImageDraw.Draw(picture).text(at, text, colour, ImageFont.load_default(size), stroke_width=1)
    return np.asarray(picture)


def page(seed, size):
    lines = np.random.default_rng(seed).choice(WORDS, (700 // size, 16))
    return lettered(np.full((800, 640), 255, np.uint8), "\n".join(map(" ".join, lines)), (20, 20), size, 0)


def boxed(left, top, right, bottom):
    return [[left, top], [right, top], [right, bottom], [left, bottom]]


PLACES = {
    "a detail": boxed(-0.9, -0.5, 1.6, 2),
    "mirrored": boxed(1, 0, 0, 1),
    "turned": [[0.9, 0], [0.9, 1], [0.3, 1], [0.3, 0]],
    "small": boxed(0.6, 0.1, 0.9, 0.4),
    "squashed": boxed(0.2, 0, 0.65, 1),
    "at a slant": [[0.2, 0.1], [0.8, 0.25], [0.75, 0.8], [0.15, 0.95]],
}


@pytest.mark.parametrize("place", PLACES)
def test_a_copy_and_its_original_find_each_other_and_say_where(place):
    background = cv2.resize(photo("rocket"), (640, 480))
    copy, to_copy = pasted(background, photo("astronaut"), PLACES[place])
    points = np.array([[0.45, 0.3], [0.55, 0.5]])

    forward = search(copy, [photo("coffee"), photo("astronaut")])
    backward = search(photo("astronaut"), [photo("coffee"), copy])

    assert set(forward) == set(backward) == {2}
    assert geometry.moved(points, forward[2].transform @ to_copy) == pytest.approx(points, abs=0.01)
    assert geometry.moved(points, backward[2].transform) == pytest.approx(
        geometry.moved(points, to_copy), abs=0.01
    )
    assert forward[2].mirrored == backward[2].mirrored == (place == "mirrored")
    assert forward[2].query_share == pytest.approx(min(1, geometry.area(np.array(PLACES[place]))), abs=0.03)
    assert forward[2].share == pytest.approx(0.16 if place == "a detail" else 1, abs=0.03)


def test_a_negative_a_faded_copy_and_a_captioned_one_match_and_the_whole_ranks_above_a_part():
    cat = photo("chelsea")
    copies = [
        cat[60:220, 80:300].copy(),
        255 - cat,
        100 + cat // 5,
        lettered(cat, "SOLD OUT", (20, 200), 60),
        cat,
    ]
    found = search(cat, copies)
    assert set(found) == {1, 2, 3, 4, 5}
    assert found[5].score > 0.98
    assert list(found)[-1] == 1


def test_a_drawing_matches_only_itself():
    drawings = [np.asarray(scene(seed, size=SIZE).convert("L")) for seed in range(8)]
    assert set(search(drawings[3][20:, 40:].copy(), drawings)) == {4}


def vase(seed):
    """A plain and symmetric product on white. All have the same stopper."""
    rng, (y, x) = np.random.default_rng(seed), np.mgrid[:400, :400]
    radii = cv2.GaussianBlur(np.interp(y, np.linspace(60, 350, 6), rng.uniform(25, 100, 6)), (0, 0), 12)
    grey = np.where((abs(x - 199.5) < radii) & (y > 60) & (y < 350), rng.integers(60, 180), 250).astype(
        np.uint8
    )
    grey[45:63, 185:215] = 50
    return cv2.GaussianBlur(grey, (0, 0), 0.7)


def test_a_plain_product_matches_only_itself_and_is_not_called_mirrored():
    vases = [vase(seed) for seed in range(16)]
    for n in (0, 3, 6):
        found = search(cv2.resize(vases[n], (150, 150), interpolation=cv2.INTER_AREA), vases)
        assert [(match.image, match.mirrored) for match in found.values()] == [(n + 1, False)]


def test_a_solid_thing_matches_from_another_viewpoint():
    left, right = (keypoints.greyscale(view) for view in data.stereo_motorcycle()[:2])
    assert set(search(left, [photo("coffee"), right])) == {2}


def test_a_picture_that_is_used_twice_still_matches():
    twice = np.hstack([photo("camera"), photo("coins"), photo("camera")])
    assert search(twice, [photo("camera")])[1].query_share == pytest.approx(1 / 3, abs=0.02)
    assert search(photo("camera"), [twice])[1].share == pytest.approx(1 / 3, abs=0.02)


def test_two_pages_that_share_a_picture_match_only_there():
    ours, _ = pasted(page(1, 16), photo("astronaut"), boxed(0.1, 0.1, 0.6, 0.4))
    theirs, _ = pasted(page(2, 16), photo("astronaut"), boxed(0.35, 0.25, 0.85, 0.55))
    outline = search(ours, [theirs])[1].outline
    assert outline.min(axis=0) == pytest.approx((0.35, 0.25), abs=0.06)
    assert outline.max(axis=0) == pytest.approx((0.85, 0.55), abs=0.06)


def tiles():
    return np.tile(cv2.resize(photo("coins"), (40, 40), interpolation=cv2.INTER_AREA), (10, 13))


DRESSES = {
    "a frame": lambda grey: pasted(
        cv2.resize(photo("gravel"), (480, 360)), grey, boxed(0.14, 0.14, 0.86, 0.86)
    )[0],
    "a caption": lambda grey: lettered(
        np.pad(grey, ((0, 90), (0, 0))), "With love from\nthe seaside", (9, 275), 36
    ),
    "a block of text": lambda grey: lettered(
        np.pad(grey, ((0, 180), (0, 0))), "MOTIVATION\nis all it takes to\nwork by day", (20, 285), 46
    ),
    "a watermark": lambda grey: lettered(grey, "© Pixel Barn", (40, 110), 48),
    "a logo": lambda grey: pasted(grey, data.logo()[..., 1].copy(), boxed(0.78, 0.7, 0.97, 0.96))[0],
    "a pattern": lambda grey: pasted(tiles(), grey, boxed(0.25, 0.25, 0.75, 0.75))[0],
}


@pytest.mark.parametrize("dress", DRESSES)
def test_what_pictures_merely_wear_is_no_match(dress):
    stored = [DRESSES[dress](photo(name)) for name in ("coffee", "rocket", "astronaut", "chelsea")]
    assert set(search(stored[3], stored)) == {4}


@pytest.mark.parametrize("dress", DRESSES)
def test_plain_products_that_wear_the_same_are_no_match(dress):
    dressed = [DRESSES[dress](vase(seed)) for seed in range(6)]
    for n in (0, 2):
        assert set(search(dressed[n], dressed)) == {n + 1}


def test_one_product_under_two_captions_matches():
    product, _ = pasted(np.full((400, 400), 250, np.uint8), photo("camera"), boxed(0.25, 0.25, 0.75, 0.7))
    sale, new = lettered(product, "SALE", (20, 20), 40, 0), lettered(product, "New in", (230, 340), 40, 0)
    assert search(sale, [new])[1].share > 0.9


@pytest.mark.parametrize("size", [16, 40])
def test_pages_that_share_a_font_are_no_match(size):
    pages = [page(seed, size) for seed in range(4)]
    assert set(search(pages[0][30:, 20:].copy(), pages)) == {1}


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (200, 300)])
def test_a_blank_query_matches_nothing(shape):
    assert search(np.full(shape, 90, np.uint8), [photo("coffee"), np.full(shape, 90, np.uint8)]) == {}
