"""Pictures made from others, so that a fit does not learn the quirks of its few sources."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from features.descriptor import Pixels
from features.frame import Frame

SHELF_SIDE = 384


def grey(rgb: Pixels, _: np.random.Generator) -> Pixels:
    return np.dstack([cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)] * 3).astype(np.uint8)


def reduced(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """A thumbnail, which half of the time is cut to a square."""
    working = Frame(rgb).rgb
    if random.random() < 0.5:
        side = min(working.shape[:2])
        top, left = (np.array(working.shape[:2]) - side) // 2
        working = working[top : top + side, left : left + side]
    return np.asarray(cv2.resize(working, None, fx=0.55, fy=0.55, interpolation=cv2.INTER_AREA), np.uint8)


def varied(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """A crop of another shape, sharpness and brightness, which may be mirrored, and may be grey."""
    shares = random.permutation([1, random.uniform(0.62, 1)]) * random.uniform(0.8, 1)
    height, width = np.ceil(np.multiply(rgb.shape[:2], shares)).astype(int)
    top, left = random.integers(0, np.subtract(rgb.shape[:2], [height, width]), endpoint=True)
    crop = rgb[top : top + height, left : left + width][:, :: random.choice([-1, 1])]
    scale = min(1, random.uniform(130, 400) / max(height, width))
    crop = np.asarray(cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
    sharpening = random.uniform(-0.7, 1.2)
    crop = np.asarray(
        cv2.addWeighted(crop, 1 + sharpening, cv2.GaussianBlur(crop, (0, 0), 1), -sharpening, 0)
    )
    if random.random() < 0.4:
        crop = grey(crop, random)
    tones = 255 * np.linspace(0, 1, 256) ** random.uniform(0.7, 1.4)
    return np.asarray(tones.astype(np.uint8)[crop])


def close_up(rgb: Pixels, random: np.random.Generator) -> Pixels:
    """A small square part, turned at random. Some lie between two plain bars, as in a padded thumbnail."""
    side = math.ceil(min(rgb.shape[:2]) * random.uniform(0.3, 0.6))
    top, left = random.integers(0, np.subtract(rgb.shape[:2], side), endpoint=True)
    square = rgb[top : top + side, left : left + side].copy()
    if random.random() < 0.25:
        bar = round(side * random.uniform(0.08, 0.22))
        square[:bar] = square[side - bar :] = random.choice([0, 128, 255])
    return np.ascontiguousarray(np.rot90(square, random.integers(4)))


def shelves(products: Sequence[Pixels], random: np.random.Generator) -> Pixels:
    """Rows of packages, seen at an angle. Like a house front they are all right angles and repeats."""
    rows = []
    count = random.choice([1, 1, 2, 2, 3])
    for _ in range(count):
        height, row = SHELF_SIDE // count, []
        while sum(package.shape[1] for package in row) < SHELF_SIDE:
            size = round(height * random.uniform(0.3, 0.9)), round(height * random.uniform(0.65, 0.88))
            package = cv2.resize(products[random.integers(len(products))], size, interpolation=cv2.INTER_AREA)
            shadow = [int(random.integers(10, 120))] * 3
            package = cv2.copyMakeBorder(
                package, height - size[1], 0, 2, 2, cv2.BORDER_CONSTANT, value=shadow
            )
            row += [package] * random.integers(1, 4)
        board = np.full((height // 10, SHELF_SIDE, 3), random.integers(120, 240), np.uint8)
        rows += [np.hstack(row)[:, :SHELF_SIDE], board]
    front = np.vstack(rows)
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    seen = (0.09 + 0.82 * corners + random.uniform(-0.09, 0.09, (4, 2))) * front.shape[1::-1]
    view = cv2.getPerspectiveTransform(seen.astype(np.float32), corners * SHELF_SIDE)
    return np.asarray(cv2.warpPerspective(front, view, (SHELF_SIDE, SHELF_SIDE)), np.uint8)
