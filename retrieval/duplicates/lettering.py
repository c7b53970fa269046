"""Finding print: rows of small marks of one height, with clear space above and below.

One digit can make a page another page, so print is compared more strictly than the rest of a picture, and only at a
size at which a changed digit would show.
"""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from retrieval.compiled import compiled
from retrieval.duplicates.boxes import Pixels

Marks = NDArray[np.int32]
"""A row for each mark: its left, top, width and height in pixels, and its area."""

STROKE = np.ones((11, 11), np.uint8)
"""The strokes of a letter are thinner than this."""
LEAST_INK, FULL_INK = 50, 220
"""How many grey levels a letter stands out by: the faintest that counts, and that of black on white."""
HIGHLIGHTS = 160
LOWEST, TALLEST = 5, 80
MOST_FILLED = 0.8
"""A mark that fills more of its box is a bar or a window."""
SHORTEST_WORD = 4
WIDEST_GAP = 1.5
"""In heights. It spans a space or a dash, so a word here may be a whole line."""
FAINT_INK, STRAY_SHARE = 0.2, 0.01
"""Just above and below a word, next to no pixel has even this share of its ink. In a texture, many have."""
FEWEST_LETTERS = 12
"""Twigs, railings and the like make a few words by chance."""


class Lettering(NamedTuple):
    mask: Pixels
    """255 on and around the words."""
    height: float
    """Of the smaller letters, in pixels."""
    ink: float
    """How many grey levels most of the print spans."""

    def least_change(self, scale: float) -> float:
        """The share of the contrast by which a changed digit is sure to show, once the picture is scaled.

        It was fitted on digits as alike as 6 and 8. At two pixels it is nothing, so such print is never proved.
        """
        return float(np.interp(scale * self.height, (2, 9), (0, 0.15))) * min(self.ink / FULL_INK, 1)


def lettering_of(grey: Pixels) -> Lettering | None:
    """Dark or light print that runs across or down the picture, or None if it has next to none."""
    mask, heights, inks = np.zeros_like(grey), [], []
    # White print over a busy photo, such as a camera's date, stands clear only among the highlights.
    for dark_on_light in (grey, 255 - grey, 255 - np.maximum(grey, HIGHLIGHTS)):
        ink = np.asarray(cv2.morphologyEx(dark_on_light, cv2.MORPH_BLACKHAT, STROKE), np.uint8)
        marks = _marks(ink)
        transposed = marks[:, [1, 0, 3, 2, 4]]
        across, down = (_words(marks, ink), grey, mask), (_words(transposed, ink.T), grey.T, mask.T)
        for words, page, canvas in (across, down):
            for word in words:
                height = int(np.median(word[:, 3]))
                # The margin takes in the short words and the figures that stand beside it.
                canvas[_around(word, 3 * height)] = 255
                heights += [height] * len(word)
                inks += [np.ptp(page[_around(letter[None], 1)]) for letter in word[:SHORTEST_WORD]]
    if len(heights) < FEWEST_LETTERS:
        return None
    return Lettering(mask, float(np.quantile(heights, 0.25)), float(np.median(inks)))


def _marks(ink: Pixels) -> Marks:
    """Ink counts from half of the strongest nearby, which keeps blurred letters apart."""
    threshold = np.maximum(cv2.dilate(ink, STROKE) // 2, LEAST_INK)
    return np.asarray(cv2.connectedComponentsWithStats((ink > threshold).view(np.uint8))[2][1:], np.int32)


def _words(marks: Marks, ink: Pixels) -> Iterator[Marks]:
    left, _, width, height, area = marks.T
    may_be_letter = (height >= LOWEST) & (height <= TALLEST) & (width <= 3 * height)
    is_bar = area > MOST_FILLED * width * height
    order = np.flatnonzero(may_be_letter)[left[may_be_letter].argsort()]
    letters, labels = marks[order], _word_labels(marks[order])
    for label in np.flatnonzero(np.bincount(labels[~is_bar[order]]) >= SHORTEST_WORD):
        word = letters[labels == label]
        if _stands_clear(word, ink):
            yield word


@compiled
def _word_labels(letters: Marks) -> NDArray[np.int64]:
    """Each letter passes its label to the next one on its baseline. They are in order from the left."""
    labels = np.arange(len(letters))
    for one in range(len(letters)):
        left, top, width, height, _ = letters[one]
        for other in range(one + 1, len(letters)):
            other_left, other_top, _, other_height, _ = letters[other]
            gap = other_left - left - width
            if gap > WIDEST_GAP * height:
                break
            # A letter with a tail shares only its top with its neighbour.
            step = min(abs(other_top + other_height - top - height), abs(other_top - top))
            if gap >= -1 and step <= 0.15 * height + 0.5 and 0.6 < other_height / height < 1.67:
                labels[other] = labels[one]
                break
    return labels


def _around(word: Marks, margin: int) -> tuple[slice, slice]:
    left, top = np.maximum(word[:, :2].min(axis=0) - margin, 0)
    right, bottom = (word[:, :2] + word[:, 2:4]).max(axis=0) + margin
    return slice(top, bottom), slice(left, right)


def _stands_clear(word: Marks, ink: Pixels) -> bool:
    rows, columns = _around(word, 1)
    gap = max(2, word[:, 3].min() // 4)
    above, below = slice(max(rows.start - gap, 0), rows.start), slice(rows.stop, rows.stop + gap)
    stray = np.vstack([ink[above, columns], ink[below, columns]]) > FAINT_INK * ink[rows, columns].max()
    return bool(stray.sum() <= STRAY_SHARE * stray.size)
