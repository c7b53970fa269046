"""Edited copies of a picture, as people make them, with the truth about where the picture went."""

import math
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from features.descriptor import Pixels
from retrieval.matching import geometry
from retrieval.matching.match import Match
from retrieval.metric import Doubles

CORNERS = geometry.rectangle(np.ones(2))
LETTERS = list("etaoinshrdlucmw   ")
WHITE, BLACK = (255, 255, 255), (0, 0, 0)


class Copy(NamedTuple):
    rgb: Pixels
    transform: Doubles
    """From the original to the copy, in fractions of each."""

    def file(self, quality: int = 70) -> bytes:
        bgr = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2BGR)
        return cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, quality))[1].tobytes()


Edit = Callable[[Pixels, Pixels, Generator], Copy]
"""It takes the picture, and another one that it may use as a background."""


def is_placed(match: Match, transform: Doubles) -> bool:
    """Whether a match from a copy to its original puts the middle of the shared part where it belongs."""
    points = (match.outline + 2 * match.outline.mean(axis=0)) / 3
    back = geometry.moved(geometry.moved(points, transform), match.transform)
    return bool(np.abs(back - points).max() < 0.04)


def resized(picture: Pixels, width: float, height: float) -> Pixels:
    size = max(1, round(width)), max(1, round(height))
    method = cv2.INTER_AREA if width < picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def fitted(picture: Pixels, side: float) -> Pixels:
    """With this longer side."""
    height, width = np.multiply(picture.shape[:2], side / max(picture.shape[:2]))
    return resized(picture, width, height)


def _drawn(picture: Pixels, corners: ArrayLike, canvas: Pixels) -> Copy:
    """Draw the picture on the canvas, with its corners at these fractions of it."""
    points = np.asarray(corners, np.float32)
    transform = np.asarray(cv2.getPerspectiveTransform(CORNERS.astype(np.float32), points), np.float64)
    width, height = np.linalg.norm((points[[1, 3]] - points[0]) * canvas.shape[1::-1], axis=1)
    source = resized(picture, width, height)
    warp = _to_pixels(canvas) @ transform @ geometry.inverse(_to_pixels(source))
    cv2.warpPerspective(source, warp, canvas.shape[1::-1], canvas, borderMode=cv2.BORDER_TRANSPARENT)
    return Copy(canvas, transform)


def _to_pixels(picture: Pixels) -> Doubles:
    return geometry.scaling(picture.shape[1], picture.shape[0], (-0.5, -0.5))


def _inset(picture: Pixels, side: float, canvas: Pixels, rng: Generator, slant: float = 0) -> Copy:
    size = np.multiply(picture.shape[1::-1], side / max(picture.shape[:2])) / canvas.shape[1::-1]
    corners = (CORNERS + rng.uniform(-slant, slant, (4, 2))) * size + rng.uniform(0.2, 0.8, 2) * (1 - size)
    return _drawn(picture, corners, canvas)


def _write(canvas: Pixels, top: float, height: float, colour: tuple[int, ...], rng: Generator) -> None:
    text, origin = "".join(rng.choice(LETTERS, 120)), (canvas.shape[1] // 30, round(top + height))
    cv2.putText(canvas, text, origin, cv2.FONT_HERSHEY_SIMPLEX, height / 28, colour, 1 + int(height // 20))


def _cropped(picture: Pixels, side: float, rng: Generator) -> Copy:
    canvas = np.zeros_like(resized(picture, side * picture.shape[1], side * picture.shape[0]))
    return _drawn(picture, (CORNERS - rng.uniform(0.2, 0.8, 2) * (1 - side)) / side, canvas)


def cropped(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    return _cropped(picture, 0.7, rng)


def detail(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    return _cropped(picture, 0.4, rng)


def mirrored(picture: Pixels, _: Pixels, __: Generator) -> Copy:
    return Copy(picture[:, ::-1].copy(), geometry.scaling(-1, 1, (1, 0)))


def turned(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    points = (
        ((CORNERS - 0.5) * picture.shape[1::-1]) @ (1, 1j) * np.exp(1j * rng.uniform(0.2, math.tau - 0.2))
    )
    side = max(picture.shape[:2])
    return _drawn(picture, np.c_[points.real, points.imag] / side + 0.5, np.zeros((side, side, 3), np.uint8))


def squashed(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    width, height = rng.permutation([1, 0.6]) * picture.shape[1::-1]
    return Copy(resized(picture, width, height), np.eye(3))


def shrunk(picture: Pixels, _: Pixels, __: Generator) -> Copy:
    return Copy(fitted(picture, 110), np.eye(3))


def recoloured(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    tones = 255 * (np.roll(picture, 1, axis=2) / 255) ** rng.uniform(0.5, 1.8)
    return Copy(np.asarray(255 - tones if rng.random() < 0.5 else tones, np.uint8), np.eye(3))


def captioned(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    canvas, height = picture.copy(), len(picture)
    for top in (0.04, 0.8):
        _write(canvas, top * height, height / 8, WHITE, rng)
    return Copy(canvas, np.eye(3))


def on_a_page(picture: Pixels, _: Pixels, rng: Generator) -> Copy:
    page = np.full((1000, 760, 3), 250, np.uint8)
    for top in range(30, 970, 24):
        _write(page, top, 15, BLACK, rng)
    return _inset(picture, 340, page, rng)


def photographed(picture: Pixels, other: Pixels, rng: Generator) -> Copy:
    rgb, transform = _inset(picture, 480, resized(other, 960, 720), rng, slant=0.1)
    light = np.linspace(0.5, 1.1, len(rgb), dtype=np.float32)[:, None, None]
    noise = 4 * rng.standard_normal((*rgb.shape[:2], 1), np.float32)
    return Copy((cv2.GaussianBlur(rgb, (0, 0), 1.2) * light + noise).clip(0, 255).astype(np.uint8), transform)


_ALL = (cropped, detail, mirrored, turned, squashed, shrunk, recoloured, captioned, on_a_page, photographed)
EDITS: dict[str, Edit] = {edit.__name__.replace("_", " "): edit for edit in _ALL}
