"""Adding files and folders. Safe to repeat, and to interrupt."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from app.errors import Damaged, NotFound, TooLarge, Unsupported
from app.runtime.extraction import Extractor, feature_errors, require_file_size
from app.runtime.jobs import Job, Jobs, Progress, in_parallel
from app.services.collection import Collection
from app.services.images import editing, removing
from app.services.images.details import Details, Patch
from app.services.ingest import one_image
from app.services.ingest.walk import Found, walk
from app.services.recorded_jobs import recorded
from app.store import images, sources
from app.store.database import batches
from app.store.sources import Known
from app.store.tables.images import images as image_table
from features.decode.formats import identify

NOT_AN_IMAGE = "not an image"


class Skipped(NamedTuple):
    name: str
    kind: str
    detail: str


def add_paths(
    collection: Collection,
    extractor: Extractor,
    jobs: Jobs,
    paths: Sequence[Path],
    tags: Sequence[str] = (),
    *,
    in_place: bool,
    prune: bool = False,
) -> Progress:
    """Counts each file as added, known, updated, moved or skipped, and each absent original as missing or pruned."""
    details = Details(tags=list(tags))
    for path in paths:
        if not path.exists():
            raise NotFound(f"{path} does not exist. Check the path, and that its drive is mounted.")
    roots = list(dict.fromkeys(path.resolve() for path in paths))
    subject = ", ".join(os.fsencode(root.name).decode(errors="replace") for root in roots[:3])
    with recorded(jobs, collection.database).run("import", subject, 0) as job:
        known = _known_under(collection, roots)
        unchanged, changed = [], []
        for found in (found for root in roots for found in walk(root, avoid=collection.folder / "files")):
            seen = known.pop(found.source.path, None) if found.source else None
            if seen and seen.source == found.source and (in_place or not seen.in_place):
                unchanged.append(seen.image_id)
            else:
                changed.append(found)
            job.progress.total += 1
            job.advance(by=0)
        _tag(collection, unchanged, details.tags)
        job.advance("known", len(unchanged))

        def add_one(found: Found) -> one_image.Outcome | Skipped:
            return _add(collection, extractor, found, details, in_place)

        for outcome in in_parallel(add_one, changed, extractor.feeders):
            _count(job, outcome)
        if known:
            _settle_absent(
                collection,
                job,
                [k for path, k in _known_under(collection, roots).items() if path in known],
                prune,
            )
    return job.progress


def _known_under(collection: Collection, roots: Sequence[Path]) -> dict[bytes, Known]:
    with collection.database.reading() as db:
        return {known.source.path: known for root in roots for known in sources.under(db, os.fsencode(root))}


def _tag(collection: Collection, ids: Sequence[int], tags: list[str]) -> None:
    with collection.database.reading() as db:
        stored = images.column(db, image_table.c.tags, ids if tags else [])
        lacking = [image_id for image_id, has in stored if not set(tags) <= set(has)]
    patch = Patch(add_tags=tags)
    for batch in batches(lacking):
        with collection.changing() as change:
            editing.edit(change, [(image_id, patch) for image_id in batch])


def _add(
    collection: Collection, extractor: Extractor, found: Found, details: Details, in_place: bool
) -> one_image.Outcome | Skipped:
    if found.source is None:
        return Skipped(found.name, "unreadable", found.trouble)
    try:
        with found.source.file.open("rb") as file, feature_errors():
            identify(file.read(1024))  # spares reading the whole of a video
            require_file_size(found.source.size)
            file.seek(0)
            data = file.read()
        named = Details(name=found.name, tags=details.tags)
        return one_image.add(collection, extractor, data, named, found.source, in_place=in_place).outcome
    except OSError as error:
        return Skipped(found.name, "unreadable", f"It cannot be read ({error.strerror}).")
    except ValidationError:
        return Skipped(
            found.name, "past a limit", "Its path is too long for a name. Add a folder nearer to it."
        )
    except (Unsupported, Damaged, TooLarge) as problem:
        kind = {Unsupported: NOT_AN_IMAGE, Damaged: "damaged", TooLarge: "past a limit"}[type(problem)]
        return Skipped(found.name, kind, str(problem))


def _count(job: Job, outcome: one_image.Outcome | Skipped) -> None:
    if isinstance(outcome, Skipped):
        job.progress.reasons[outcome.kind] += 1
        if outcome.kind != NOT_AN_IMAGE:
            job.fail(outcome.name, outcome.detail)
    job.advance("skipped" if isinstance(outcome, Skipped) else outcome)


def _settle_absent(collection: Collection, job: Job, unseen: Sequence[Known], prune: bool) -> None:
    absent = [known.image_id for known in unseen if known.in_place and known.source.is_gone()]
    job.progress.counts["pruned" if prune else "missing"] = len(absent)
    if prune:
        for batch in batches(absent):
            removing.remove(collection, batch)
