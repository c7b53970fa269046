"""Plain margins: a border, the bars of a letterbox, or the empty ground around a product or a text."""

from features.compiled import compiled
from features.descriptor import Pixels

MEAN_DEVIATION = 4
LARGEST_DEVIATION = 40
"""How far the grey levels of a line may stray from the margin's. Compression leaves ripples beside an edge."""
SMALLEST_BOX = 8


def inside_margins(grey: Pixels) -> tuple[int, int, int, int]:
    """Left, top, right and bottom in pixels. It is the whole picture if the margins would leave nothing."""
    rows, columns = grey.shape
    top, bottom = _plain_rows(grey), rows - _plain_rows(grey[::-1])
    left, right = _plain_rows(grey.T), columns - _plain_rows(grey.T[::-1])
    if min(right - left, bottom - top) < SMALLEST_BOX:
        return 0, 0, columns, rows
    return left, top, right, bottom


@compiled
def _plain_rows(grey: Pixels) -> int:
    """How many of the first rows have the grey level of the very first throughout."""
    rows, columns = grey.shape
    level = grey[0].mean()
    for y in range(rows):
        total = largest = 0.0
        for x in range(columns):
            deviation = abs(grey[y, x] - level)
            total += deviation
            largest = max(largest, deviation)
        if total > MEAN_DEVIATION * columns or largest > LARGEST_DEVIATION:
            return y
    return int(rows)
