"""Writing a segment that may be far larger than memory, a span of terms at a time."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.lib.format import write_array_header_1_0

from retrieval.filters.segment import EMPTY, Segment
from retrieval.filters.terms import EVERYTHING, Span
from retrieval.scan.snapshot import seal

PIECE_BYTES = 16 * 2**20


def spans_to_write(segments: Sequence[Segment]) -> list[Span]:
    """Spans that cover all terms. Beyond its first term, each has at most twice PIECE_BYTES of the segments."""
    step = max(1, PIECE_BYTES // len(segments))
    marks = sorted(term for segment in segments for term in _terms_at_intervals(segment, step))
    cuts = dict.fromkeys([EVERYTHING.start, *marks[len(segments) :: len(segments)], EVERYTHING.stop])
    return [Span(*pair) for pair in pairwise(cuts)]


def write_segment(folder: Path, pieces: Iterable[Segment], size: int) -> None:
    """Write pieces, whose terms ascend and whose ids are below `size`, as one segment that covers their images.

    Each piece must have arrays of its own, and not be a span of a larger segment.
    """
    present = np.zeros(size, bool)
    with ExitStack() as stack:
        text, text_starts, ids, id_starts = (
            stack.enter_context(_growing_array(folder / f"{name}.npy", array.dtype))
            for name, array in EMPTY.postings._asdict().items()
        )
        text_starts.write(EMPTY.postings.text_starts.data)
        id_starts.write(EMPTY.postings.id_starts.data)
        text_size = id_count = 0
        for piece in pieces:
            text.write(piece.postings.text.data)
            text_starts.write((text_size + piece.postings.text_starts[1:]).data)
            ids.write(piece.postings.ids.data)
            id_starts.write((id_count + piece.postings.id_starts[1:]).data)
            text_size += len(piece.postings.text)
            id_count += len(piece.postings.ids)
            piece.mark(present, np.array([0]), np.array([piece.term_count]))
    np.save(folder / "covered.npy", np.flatnonzero(present))
    seal(folder)


def _terms_at_intervals(segment: Segment, step: int) -> Iterator[bytes]:
    """The term in which each further `step` bytes of the segment end."""
    for offset in range(step, segment.nbytes, step):
        yield segment.term(bisect_left(range(segment.term_count), offset, key=segment.bytes_before) - 1)


@contextmanager
def _growing_array(path: Path, dtype: np.dtype[Any]) -> Iterator[BinaryIO]:
    """An .npy file to append to. NumPy leaves room in the header for any length."""
    header = {"descr": dtype.str, "fortran_order": False}
    with path.open("wb") as file:
        write_array_header_1_0(file, header | {"shape": (0,)})
        start = file.tell()
        yield file
        length = (file.tell() - start) // dtype.itemsize
        file.seek(0)
        write_array_header_1_0(file, header | {"shape": (length,)})
