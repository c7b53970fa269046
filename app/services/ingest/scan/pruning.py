"""Removing the images whose originals are gone, but not those on a drive that is merely unmounted."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from app.services.collection import Collection
from app.services.ingest.scan.plan import Placement
from app.services.ingest.scan.scope import Scope, is_visible
from app.services.ingest.skipping import last_part, lineage, parent
from app.services.ingest.walking import Listing
from app.store import images, sources
from app.store.database import batches


class Verdict(NamedTuple):
    gone: list[Placement]
    spared: Counter[bytes]
    """How many images each folder that looks unmounted held."""


def judge(missing: Sequence[Placement], listing: Listing, scope: Scope) -> Verdict:
    """A folder counts as empty even with empty subfolders or hidden files, as mount points often have."""
    with_files = {parent(path) for path in listing.files if not last_part(path).startswith(b".")}
    occupied = {folder for each in with_files for folder in lineage(each)}
    verdict = Verdict([], Counter())
    for placement in missing:
        path = placement.images[0].path or b""
        folder = parent(path)
        was_left_behind = all(source.state == "deleted" for source in placement.sources)
        is_there = is_visible(folder) if scope.rules.skips(path) else folder in occupied
        if is_there or was_left_behind:
            verdict.gone.append(placement)
        else:
            empty = [each for each in lineage(folder) if each not in occupied and scope.root_of(each)]
            verdict.spared[empty[-1] if empty else folder] += 1
    return verdict


def prune(collection: Collection, gone: Sequence[Placement]) -> None:
    """Nothing is remembered of them, so a file that does return is added again."""
    for batch in batches(gone):
        with collection.changing() as change:
            sources.forget(change.db, [source.key for placement in batch for source in placement.sources])
            for image in images.in_order(change.db, [placement.images[0].id for placement in batch]):
                if image.missing:
                    images.remove(change.db, image, change.revision)
