"""Putting back the copies that the store has lost, when a scan or a feed has their files at hand."""

from collections.abc import Set

from app.services.collection import Collection
from app.store import file_uses, gaps

MOST_ASKED_SINGLY = 1000
"""For more files than this, listing the whole store is quicker."""


def lost_among(collection: Collection, hashes: Set[str]) -> Set[str]:
    storage = collection.files.storage
    if len(hashes) > MOST_ASKED_SINGLY:
        return hashes - set(storage.names())
    return {sha256 for sha256 in hashes if not storage.exists(sha256)}


def store_again(collection: Collection, image_id: int, sha256: str, data: bytes) -> None:
    with collection.files.storing(sha256, data), collection.changing() as change:
        gaps.retry_now(change.db, [image_id])
        was_removed_meanwhile = not file_uses.used_among(change.db, [sha256])
        if was_removed_meanwhile:
            file_uses.discard(change.db, sha256)
