"""How well edited copies of some pictures find their originals among the rest. Nothing here touches a collection."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from app.errors import Invalid
from app.evaluation.edits import EDITS, is_placed
from app.evaluation.labelled import Track, describe_file, read_frame
from app.runtime.extraction import Extractor
from app.runtime.jobs import in_parallel
from app.settings import Settings, cores
from features.extract import Description
from features.keypoints import FORMAT, KEYPOINTS, vocabulary
from features.keypoints.sought import sought
from retrieval.matching.index import KeypointIndex
from retrieval.matching.query import Query
from retrieval.matching.search import search

MOST_STORED, RESULTS = 2000, 20


@dataclass(frozen=True)
class EditQuality:
    recall: float
    """The share of the copies that matched their original, in the right place."""
    others: int
    """Matches with any other picture. They are wrong, unless the folder holds a picture twice."""


@dataclass(frozen=True)
class CopyQuality:
    originals: int
    stored: int
    recall: float
    by_edit: dict[str, EditQuality]


def measure_copies(files: Sequence[Path], originals: int, track: Track) -> CopyQuality:
    """The first readable files are edited. The last is not stored, since it serves as a background."""
    paths, stored = _read(files[:MOST_STORED], track)
    background, _ = read_frame(paths.pop()).picture, stored.pop()
    records = [np.frombuffer(each.values[KEYPOINTS.name][1], FORMAT) for each in stored]
    index, words = KeypointIndex().updated(np.arange(len(stored)), records), vocabulary.shipped()

    def outcomes_of(row: int) -> list[tuple[bool, int]]:
        picture, rng, outcomes = read_frame(paths[row]).picture, np.random.default_rng(row), []
        for edit in EDITS.values():
            copy = edit(picture, background, rng)
            query = Query(*sought(copy.file(), None))
            found = search(index, query, words.centres, words.spreads, RESULTS, lambda n: stored[n].thumbnail)
            is_found = any(match.image == row and is_placed(match, copy.transform) for match in found)
            outcomes.append((is_found, sum(match.image != row for match in found)))
        return outcomes

    rows = range(min(originals, len(stored)))
    done = track(in_parallel(outcomes_of, rows, cores()), description="Matching copies", total=len(rows))
    hits, others = np.array(list(done)).T
    by_edit = {name: EditQuality(float(hits[n].mean()), int(others[n].sum())) for n, name in enumerate(EDITS)}
    return CopyQuality(len(rows), len(stored), float(hits.mean()), by_edit)


def _read(files: Sequence[Path], track: Track) -> tuple[list[Path], list[Description]]:
    with closing(Extractor.local(Settings().memory_budget_mb << 20)) as extractor:
        described = in_parallel(
            lambda path: describe_file(extractor, path, [KEYPOINTS]), files, extractor.feeders
        )
        tracked = track(described, description="Finding keypoints", total=len(files))
        read = {path: each for each, path in zip(tracked, files, strict=True) if each}
    if len(read) < 2:
        raise Invalid("The folder holds fewer than two readable pictures. Give one with more.")
    return list(read), list(read.values())
