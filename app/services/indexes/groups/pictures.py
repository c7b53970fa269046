"""What a proof reads of stored images: fingerprints, thumbnails and originals."""

import math
from collections.abc import Sequence
from functools import lru_cache, partial

from sqlalchemy import Connection

from app.errors import Damaged, OriginalMissing, TooLarge, Unsupported
from app.runtime.extraction import Extractor
from app.services.file_store import FileStore
from app.services.indexes.groups.originals import pixels_to_compare
from app.store import images, thumbnails, values
from app.store.images import Image
from features.decode import ImageError, decode, is_raw
from features.descriptor import Pixels
from features.fingerprint import FINGERPRINT, fingerprint, unpack
from features.frame import WORKING_SIDE, Frame
from retrieval.duplicates import keeper, proof
from retrieval.duplicates.boxes import Box
from retrieval.duplicates.thumbnails import Thumbnail


def fingerprints(db: Connection, ids: Sequence[int]) -> dict[int, bytes]:
    """In order of id. The thumbnail stands in for an original that the backfill has not read, or cannot."""
    found = {id: data for id, _, data in values.read(db, ids, {FINGERPRINT.name: FINGERPRINT.version})}
    for id in set(ids) - found.keys():
        if (rgb := _stored_thumbnail(db, id)) is not None:
            found[id] = fingerprint(Frame(rgb))
    return dict(sorted(found.items()))


class StoredPictures:
    """Keeps the latest pictures, since one leader is often compared with many. It serves one round of proofs."""

    def __init__(self, db: Connection, files: FileStore, extractor: Extractor) -> None:
        self._db, self._files, self._extractor = db, files, extractor
        self.unread: set[int] = set()
        """The images whose originals were needed and absent."""
        self._image = lru_cache(256)(self._read_image)
        self._thumbnail = lru_cache(64)(self._read_thumbnail)
        self._original = lru_cache(3)(self._read_original)

    def thumbnail(self, id: int) -> Thumbnail | None:
        return self._thumbnail(id)

    def quality(self, id: int) -> float:
        image = self._image(id)
        return keeper.quality(self.size(image), image.width * image.height, image.media_type) if image else 0

    def size(self, image: Image) -> int:
        """The original's bytes, or 0 if that is not known."""
        try:
            return int(image.facts.get("bytes") or len(self._files.read(image)))
        except OriginalMissing:
            return 0

    def are_copies(self, known: int, new: int, fit: proof.Fit) -> bool:
        known_rgb = self._original(known)
        new_rgb = None if known_rgb is None else self._original(new)
        return known_rgb is not None and new_rgb is not None and proof.are_copies(known_rgb, new_rgb, fit)

    def _read_image(self, id: int) -> Image | None:
        return images.by_ids(self._db, [id]).get(id)

    def _read_thumbnail(self, id: int) -> Thumbnail | None:
        image = self._image(id)
        if image is None or _holds_more_than_is_seen(image.media_type):
            return None
        rgb, record = _stored_thumbnail(self._db, id), fingerprints(self._db, [id]).get(id)
        if rgb is None or record is None:
            return None
        boxes, _ = unpack([record])
        return Thumbnail(rgb, Box(*boxes[0].tolist()), (image.width, image.height))

    def _read_original(self, id: int) -> Pixels | None:
        image = self._image(id)
        if image is None:
            return None
        try:
            data, side = self._files.read(image), _side(image)
            return self._extractor.run(partial(pixels_to_compare, data, side), [data], side=side)
        except OriginalMissing:
            if image.media_type == "image/jpeg" and max(image.width, image.height) <= WORKING_SIDE:
                return _stored_thumbnail(self._db, id)  # It has every pixel of so small a picture.
            self.unread.add(id)
            return None
        except (Damaged, TooLarge, Unsupported):
            return None


def _holds_more_than_is_seen(media_type: str) -> bool:
    """Only the preview of a RAW file is seen, and none of a Photoshop file's layers."""
    return is_raw(media_type) or media_type == "image/vnd.adobe.photoshop"


def _side(image: Image) -> int:
    """The longer side to decode an original at."""
    scale = min(1, math.sqrt(proof.MOST_PIXELS / (image.width * image.height)))
    return round(scale * max(image.width, image.height))


def _stored_thumbnail(db: Connection, id: int) -> Pixels | None:
    data = thumbnails.find(db, id)
    try:
        return decode(data).rgb if data else None
    except ImageError:  # `lookalike verify` reports it. One damaged row must not hold up every proof.
        return None
