"""Structure: how many of an image's straight lines form corners and parallel groups."""

import numpy as np

from features.descriptor import Descriptor, Floats
from features.frame import Frame
from features.grouping import group
from features.lines import longer_lines
from features.segments import DX, DY, LENGTH, find_segments


def extract(frame: Frame) -> Floats:
    lines = longer_lines(find_segments(frame))
    shares = group(lines).memberships().sum(axis=1) / max(len(lines), 1)
    bins = np.rint(np.arctan2(lines[:, DY], lines[:, DX]) * 8 / np.pi).astype(int) % 8
    lengths = np.bincount(np.searchsorted([14, 20, 30, 50, 90], lines[:, LENGTH]), minlength=6)
    return np.concatenate([shares, np.bincount(bins, lines[:, LENGTH], 8), lengths], dtype=np.float32)


STRUCTURE = Descriptor(
    name="structure",
    version="0",
    label="Straight lines",
    size=18,
    components=tuple(f"value {i}" for i in range(18)),
    extract=extract,
    transform=np.sqrt,
    paper_size=3,
)
