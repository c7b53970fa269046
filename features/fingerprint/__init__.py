"""A short description by which the copies of a picture find each other. It proposes them, and proves nothing.

A picture is described twice: whole, and inside its plain margins, where a framed copy agrees with it.
"""

from collections.abc import Sequence

import numpy as np

from features.descriptor import Floats, Record
from features.fingerprint.margins import inside_margins
from features.fingerprint.spectrum import SIZE, TURNS, spectrum
from features.frame import Frame

__all__ = ["FINGERPRINT", "SIZE", "TURNS", "fingerprint", "pack", "unpack"]

STORED_ONE = 2048
"""Values are stored as 16-bit integers, in which this stands for 1."""


def fingerprint(frame: Frame) -> bytes:
    """The box inside the margins, the spectrum of the whole picture, and the spectrum of the box."""
    rows, columns = frame.grey.shape
    left, top, right, bottom = inside_margins(frame.grey)
    whole = spectrum(frame.rgb)
    has_margins = (right - left, bottom - top) != (columns, rows)
    inner = spectrum(frame.rgb[top:bottom, left:right]) if has_margins else whole
    box = [left / columns, top / rows, right / columns, bottom / rows]
    return pack(box, whole, inner)


def pack(box: Sequence[float], whole: Floats, inner: Floats) -> bytes:
    values: Floats = np.concatenate([box, whole, inner])
    return np.rint(values * STORED_ONE).astype("<i2").tobytes()


def unpack(records: Sequence[bytes]) -> tuple[Floats, Floats]:
    """The boxes (n, 4) as fractions for left, top, right and bottom, and the spectra (n, 2, SIZE)."""
    stored = np.frombuffer(b"".join(records), "<i2").reshape(len(records), 4 + 2 * SIZE)
    values = stored * np.float32(1 / STORED_ONE)
    return values[:, :4], values[:, 4:].reshape(len(records), 2, SIZE)


FINGERPRINT = Record(
    name="fingerprint", version="2", label="Fingerprint", kind="fingerprint", extract=fingerprint
)
