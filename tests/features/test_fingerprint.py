from itertools import combinations

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance
from skimage import data

from features.decode import decode
from features.fingerprint import FINGERPRINT
from features.frame import Frame
from retrieval.duplicates.groups import Duplicates
from retrieval.duplicates.leaders import THRESHOLD
from tests.features.decode.sample_files import encode, scene


def print_of(image, format="BMP", **options):
    return FINGERPRINT.extract(Frame(decode(encode(image, format, **options)).rgb))


def least_distance(images):
    return min(np.linalg.norm(a - b) for a, b in combinations(map(print_of, images), 2))


def test_copies_of_each_photo_form_one_group():
    prints = []
    for pixels in (data.astronaut(), data.coffee(), data.chelsea(), data.camera()):
        photo = Image.fromarray(pixels)
        prints += [
            print_of(photo),
            print_of(photo, "JPEG", quality=20),
            print_of(photo.reduce(3), "WEBP"),
            print_of(ImageEnhance.Brightness(photo).enhance(1.2)),
            print_of(photo.crop((10, 10, photo.width - 10, photo.height - 10))),
        ]
    groups = Duplicates(np.arange(20), np.array(prints)).groups()
    assert np.array_equal(groups, np.arange(20).reshape(4, 5))


def test_plain_colours_differ_but_survive_encoding():
    colours = ["white", "black", "red", "darkred", "blue", "navy", "gray", "silver", (240, 240, 240)]
    plain = [Image.new("RGB", (64, 64), colour) for colour in colours]
    assert least_distance(plain) > THRESHOLD
    for image in plain:
        assert np.linalg.norm(print_of(image) - print_of(image, "JPEG")) < THRESHOLD


def on_white(shape, *arguments, **options):
    image = Image.new("RGB", (300, 300), "white")
    getattr(ImageDraw.Draw(image), shape)(*arguments, **options)
    return image


@pytest.mark.parametrize("box", [(60, 30, 240, 270), (110, 100, 190, 200)])
def test_one_product_in_different_colours_differs(box):
    colours = ["red", "green", "blue", "black", "yellow", "purple", "orange", "silver"]
    assert least_distance([on_white("rounded_rectangle", box, 30, colour) for colour in colours]) > THRESHOLD


def test_drawings_on_white_differ():
    scribbles = np.random.default_rng(0).integers(20, 280, (30, 10)).tolist()
    assert least_distance([on_white("line", points, "black", 2) for points in scribbles]) > THRESHOLD


def sunset(sun, horizon):
    sky = np.linspace((60, 30, 90), (250, 120, 30), 200)[:, None].repeat(300, axis=1)
    image = Image.fromarray(sky.astype(np.uint8))
    draw = ImageDraw.Draw(image)
    draw.circle((sun, horizon - 15), 16, (255, 230, 150))
    draw.rectangle((0, horizon, 300, 200), (25, 15, 30))
    return image


def test_sunsets_differ():
    assert least_distance([sunset(150, 130), sunset(90, 130), sunset(200, 140), sunset(150, 160)]) > THRESHOLD


def test_stored_values():
    values = print_of(scene())
    assert (values.shape, values.dtype) == ((FINGERPRINT.size,), np.float32)
    np.testing.assert_allclose(
        values[::9], [0.157, 0.245, 0.014, -0.238, -0.047, -0.1, 0.105, 0.018], atol=0.005
    )
