"""The groups that some waiting images have been given, until they are stored together."""

import logging

import cv2
import numpy as np
from sqlalchemy import Connection

from app.services.indexes.groups.pictures import StoredPictures
from app.store import copies, images
from app.store.copies import Copy
from app.store.images import Image
from app.store.tables.images import images as image_table
from features.descriptor import Floats
from retrieval.duplicates.groups import Placing, place
from retrieval.duplicates.proposals import Proposals

log = logging.getLogger(__name__)


class Batch:
    def __init__(
        self,
        db: Connection,
        leaders: Proposals,
        pictures: StoredPictures,
        twins: dict[str, Copy],
        former_leaders: set[int],
    ) -> None:
        """`former_leaders` may not displace another, or three copies that each beat the next would never rest."""
        self._db, self._leaders, self._pictures = db, leaders, pictures
        self._twins, self._former_leaders = twins, former_leaders
        self._placed: dict[int, Copy] = {}
        self._displaced: list[int] = []

    def place(self, image: Image, spectra: Floats | None) -> None:
        if twin := self._twins.get(image.sha256):  # The same bytes need no proof.
            size = twin.size or self._pictures.size(image)
            self._placed[image.id] = twin._replace(image_id=image.id, size=size, unread=False)
            return
        copy = Copy(image.id, image.id, image.sha256, self._pictures.size(image), image.width * image.height)
        if spectra is not None:
            leader, displaced = self._placing(image.id, spectra)
            if leader and (known := self._stored_or_placed(leader.id)):
                copy = copy._replace(leader_id=leader.id, pixels=known.pixels * leader.pixel_ratio)
            else:
                self._leaders.add(np.array([image.id]), spectra[None])
            for former in displaced:
                self._displace(former.id, copy, former.pixel_ratio)
        self._placed[image.id] = self._twins[image.sha256] = copy

    def store(self, db: Connection, revision: int) -> None:
        """`db` holds the revision lock. Images may have been deleted while the batch was being proved."""
        ids = {id for copy in self._placed.values() for id in (copy.image_id, copy.leader_id) if id}
        alive = dict(images.column(db, image_table.c.sha256, sorted(ids)))
        rows = [
            copy if copy.leader_id in alive else copy._replace(leader_id=None)
            for copy in self._placed.values()
            if copy.image_id in alive
        ]
        copies.put(db, rows, revision)
        copies.dissolve(db, self._displaced, revision)
        copies.mark_unread(db, sorted(self._pictures.unread))
        self._pictures.unread.clear()

    def _placing(self, id: int, spectra: Floats) -> Placing:
        try:
            return place(
                id, spectra, self._leaders, self._pictures, may_displace=id not in self._former_leaders
            )
        except (ArithmeticError, IndexError, ValueError, cv2.error):
            # Every listing waits for this queue, so one odd picture must not stop it.
            log.exception("Image %s could not be compared, and stands alone.", id)
            return Placing(None, [])

    def _displace(self, id: int, leader: Copy, pixel_ratio: float) -> None:
        if former := self._stored_or_placed(id):
            self._placed[id] = former._replace(leader_id=leader.image_id, pixels=leader.pixels / pixel_ratio)
        self._leaders.remove(np.array([id]))
        self._displaced.append(id)
        self._former_leaders.add(id)

    def _stored_or_placed(self, id: int) -> Copy | None:
        return self._placed.get(id) or copies.get(self._db, id)
