"""A picture as the first steps of a proof see it."""

from functools import cached_property

import cv2
import numpy as np

from retrieval.duplicates.boxes import TRANSPOSED, Box, Pixels, grey_of, turned
from retrieval.duplicates.styles import Style, style_of


class Thumbnail:
    """A small RGB picture, the box inside its margins, and what is derived from them once."""

    def __init__(self, rgb: Pixels, content: Box, size: tuple[int, int]) -> None:
        """`size` is the original's width and height."""
        self.rgb, self.content, self.size = rgb, content, size

    @cached_property
    def grey(self) -> Pixels:
        return grey_of(self.rgb)

    @cached_property
    def coarse(self) -> Pixels:
        rows, columns = self.grey.shape
        size = max(columns // 2, 1), max(rows // 2, 1)
        return np.asarray(cv2.resize(self.grey, size, interpolation=cv2.INTER_LINEAR), np.uint8)

    @cached_property
    def style(self) -> Style:
        return style_of(self.grey)

    @cached_property
    def brightness(self) -> float:
        return float(cv2.mean(self.grey[self.content.slices(self.grey.shape)])[0])

    def lit_like(self, model: "Thumbnail") -> "Thumbnail":
        """A grey thumbnail with the tones of another, whatever their relation. It serves only for aligning."""
        from skimage.exposure import match_histograms

        lit = Thumbnail(self.rgb, self.content, self.size)
        lit.grey = match_histograms(self.grey, model.grey).astype(np.uint8)
        return lit

    def turned(self, turn: int) -> "Thumbnail":
        if not turn:
            return self
        size = self.size[::-1] if turn & TRANSPOSED else self.size
        return Thumbnail(turned(self.rgb, turn), self.content.turned(turn), size)
