"""Copies of a picture, and pictures that are nearly but not quite copies."""

import random

import cv2
import numpy as np
from PIL import Image, ImageDraw
from skimage import data

from tests.support.pictures import encode

SHIRT = [(120, 40), (280, 40), (370, 120), (320, 160), (290, 370), (110, 370), (80, 160), (30, 120)]


def jpeg(picture, quality=85):
    return encode(picture, "JPEG", quality=quality)


def real_photo(name="coffee"):
    return Image.fromarray(getattr(data, name)()).convert("RGB")


def scaled(picture, factor):
    return picture.resize([round(side * factor) for side in picture.size])


def trimmed(picture, left, top, right, bottom):
    width, height = picture.size
    return picture.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def written_on(picture, text, at=(0.4, 0.5), size=14, ink=(255, 255, 255, 255)):
    layer = Image.new("RGBA", picture.size, (*ink[:3], 0))
    ImageDraw.Draw(layer).text(np.multiply(at, picture.size).tolist(), text, ink, font_size=size)
    return Image.alpha_composite(picture.convert("RGBA"), layer).convert("RGB")


def with_a_part_moved(picture):
    """As in the next frame of a burst: a part near the middle has moved by 0.7% of the width."""
    y, x = np.indices(picture.size[::-1], np.float32)
    distance = np.hypot(x - 0.45 * picture.width, y - 0.4 * picture.height) / picture.width
    pull = 0.007 * picture.width * np.exp(-np.square(distance / 0.05))
    return Image.fromarray(cv2.remap(np.asarray(picture), x + pull, y + pull, cv2.INTER_CUBIC))


def form(amount):
    """A page on which only the amount varies. At the size of a thumbnail it cannot be read."""
    rng = random.Random(0)
    page = Image.new("RGB", (1000, 1400), "white")
    pen = ImageDraw.Draw(page)
    pen.rectangle((80, 70, 330, 160), "navy")
    for top in range(240, 1200, 60):
        words = ("".join(rng.choices("aeilmnorst", k=rng.randint(3, 8))) for _ in range(12))
        pen.text((80, top), " ".join(words), "black", font_size=16)
    pen.text((700, 1260), f"Total {amount}", "black", font_size=16)
    return page


def shirt(colour, motif=None):
    picture = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(picture).polygon(SHIRT, colour)
    if motif:
        picture.paste(motif.resize((60, 60)), (170, 130))
    return picture
