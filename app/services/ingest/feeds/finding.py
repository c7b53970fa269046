"""Which image a key stands for: the one that has it, or else the one that was exported under it."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from app.services.images.row_format import id_in, stand_in_key
from app.store import feeds, images
from app.store.feeds import Labels
from app.store.images import Image


def images_with_keys(db: Connection, keys: Sequence[str]) -> dict[str, Image]:
    found = images.by_keys(db, keys)
    return found | _exported_under(db, (key for key in keys if key not in found))


def labels_with_keys(db: Connection, keys: Sequence[str]) -> dict[str, Labels]:
    found = feeds.labels_by_keys(db, keys)
    exported = _exported_under(db, (key for key in keys if key not in found))
    return found | {key: Labels.of(image) for key, image in exported.items()}


def _exported_under(db: Connection, keys: Iterable[str]) -> dict[str, Image]:
    ids = {key: image_id for key in keys if (image_id := id_in(key))}
    by_stand_in = {stand_in_key(image): image for image in images.by_ids(db, list(ids.values())).values()}
    return {key: by_stand_in[key] for key in ids if key in by_stand_in}
