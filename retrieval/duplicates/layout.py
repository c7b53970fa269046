"""Whether two aligned pictures cover the same ground, and which part of them to compare."""

import numpy as np

from retrieval.duplicates.boxes import WHOLE, Box, Pixels

LEAST_SHARED = 0.76
"""Of what lies inside either picture's margins. A trim of 5% from each side leaves 0.81."""
LEAST_FRAMED = 0.28
"""The share of its file that a picture must fill for the rest to be a frame. An upright video fills 0.32."""
SLIVER = 0.012
"""Less than this share of a side is rounding."""


def is_trim_or_frame(own: Box, other: Box, place: Box) -> bool:
    """Whether one picture is the other, less a little of its edges or with other margins.

    `own` and `other` are the boxes inside the margins, and `place` is all of the second picture. All three are
    in fractions of the first.
    """
    if (
        own.overlap(place).area < LEAST_SHARED * own.area
        or other.overlap(WHOLE).area < LEAST_SHARED * other.area
    ):
        return False
    # After a pan or a scroll, each picture shows something that the other lacks.
    if max(own.beyond(place)) > SLIVER and max(other.beyond(WHOLE)) > SLIVER:
        return False
    # With the same canvas in another place, it is the subject that has moved.
    same_canvas = max(abs(place.width - 1), abs(place.height - 1)) < SLIVER
    return not (same_canvas and max(place.beyond(WHOLE)) > SLIVER)


def has_caption(grey: Pixels, other: Box) -> bool:
    """Whether there are marks outside the other picture's content that a plain line sets apart from it.

    What a trim cuts off continues the picture. A caption, a footer or a toolbar does not.
    """
    rows, columns = other.slices(grey.shape)
    strips = (
        grey[: rows.start, columns][::-1],
        grey[rows.stop :, columns],
        grey[rows, : columns.start].T[::-1],
        grey[rows, columns.stop :].T,
    )
    for strip in strips:
        spans = np.ptp(strip, axis=1) if strip.size else np.empty(0)
        past_a_plain_line = np.logical_or.accumulate(spans < 40)
        if (spans[past_a_plain_line] > 90).any():
            return True
    return False


def inside_unlike_frames(first: Pixels, second: Pixels, shared: Box, content: Box) -> Box:
    """The shared box, less the sides on which two aligned RGB pictures have frames of different greys.

    A white border and a black letterbox are packaging. Margins in colour may be the subject, and stay.
    """
    if content.area < LEAST_FRAMED * shared.area:
        return shared
    edges = list(shared)
    for side in range(4):
        opposite = (side + 2) % 4
        strip = Box(*(content[side] if edge == opposite else shared[edge] for edge in range(4))).overlap(
            shared
        )
        margins = [picture[strip.slices(picture.shape)] for picture in (first, second)]
        if margins[0].size:
            colours = np.array([margin.mean(axis=(0, 1)) for margin in margins])
            if np.ptp(colours, axis=1).max() < 16 and np.ptp(colours, axis=0).max() > 24:
                # Margins are found to within a pixel of the thumbnail, which is many of the original.
                pixel = 1 / first.shape[1 - side % 2]
                edges[side] = content[side] + (pixel if side < 2 else -pixel)
    return Box(*edges)


def extent(content: Box, compared: Box) -> float:
    """The area of a picture itself: what was compared, and what lies beyond that but inside its margins."""
    left, top, right, bottom = (reach if reach > SLIVER else 0 for reach in content.beyond(compared))
    return (compared.width + left + right) * (compared.height + top + bottom)
