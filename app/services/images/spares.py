"""Merging every group into its keeper, and moving the spare in-place files out of the user's folders."""

import errno
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from app.errors import Conflict, OriginalMissing, Problem
from app.services.collection import Collection
from app.services.file_store import FileStore
from app.services.images.editing import find_all
from app.services.images.merging import merge_checked, merged_labels, require_mergeable
from app.services.images.outputs import checked_output
from app.services.indexes.groups.members import Group
from app.services.shapes import path_as_text
from app.store.disk import sync_path
from app.store.images import Image


class Move(NamedTuple):
    source: Path
    destination: Path


class Outcome(NamedTuple):
    group: Group
    moves: list[Move]
    skipped: str | None = None
    """Why the group was not merged."""


def move_spares(
    collection: Collection, groups: Sequence[Group], folder: Path, *, dry_run: bool
) -> Iterator[Outcome]:
    """Files move before their images are merged, so a run that is cut short is finished by the next one."""
    for group in groups:
        moved = []
        try:
            with collection.database.reading() as db:
                keeper, *spares = find_all(db, [group.keep, *group.ids[group.ids != group.keep].tolist()])
            _require_safe(collection.files, keeper, spares)
            for move in _moves(collection, keeper, spares, folder.absolute()):
                if not dry_run:
                    _move(move)
                moved.append(move)
            if not dry_run:
                merge_checked(collection, keeper, spares)
        except Problem as problem:
            yield Outcome(group, moved, str(problem))
        except OSError as error:
            name = path_as_text(error.filename or folder)
            yield Outcome(
                group, moved, f"{name} cannot be used ({error.strerror}). Mend that, and run again."
            )
        else:
            yield Outcome(group, moved)


def _require_safe(files: FileStore, keeper: Image, spares: Sequence[Image]) -> None:
    if not keeper.in_place:
        raise Conflict("Its best copy is in the store, and not in your folders. Merge it on the page.")
    require_mergeable(files, keeper, spares)
    metadata = merged_labels(keeper, spares).metadata
    conflicts = {
        field for spare in spares for field, value in spare.metadata.items() if value != metadata[field]
    }
    if conflicts:
        raise Conflict(
            f"Its metadata conflict in {', '.join(sorted(conflicts))}. Edit them, or merge it alone."
        )


def _moves(collection: Collection, keeper: Image, spares: Sequence[Image], folder: Path) -> list[Move]:
    """A move for each spare file that is there. Raises Conflict unless all of them are safe."""
    moves = []
    for spare in spares:
        source = spare.original if spare.in_place else None
        if source is None or not os.path.lexists(source):
            continue
        destination = folder / source.relative_to(source.anchor)
        try:
            collection.files.read(spare)
        except OriginalMissing:
            raise Conflict(f"{path_as_text(source)} has changed. Add its folder again first.") from None
        if keeper.original and keeper.original.resolve() == source.resolve():
            raise Conflict(f"{path_as_text(source)} and the kept file are one file, reached through a link.")
        if os.path.lexists(destination):
            raise Conflict(f"{path_as_text(destination)} exists already. Choose another folder.")
        checked_output(destination, collection)
        moves.append(Move(source, destination))
    return moves


def _move(move: Move) -> None:
    source, destination = move
    destination.parent.mkdir(parents=True, exist_ok=True)
    destination.touch(exist_ok=False)  # This claims the name, so that the only file ever replaced is our own.
    try:
        _move_over(source, destination)
    except OSError:
        with suppress(OSError):
            destination.unlink()
        raise


def _move_over(source: Path, destination: Path) -> None:
    try:
        source.replace(destination)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        # The copy on the other drive must survive a power cut before the file leaves this one.
        shutil.copy2(source, destination)
        sync_path(destination)
        sync_path(destination.parent)
        source.unlink()
