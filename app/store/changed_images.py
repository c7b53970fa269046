"""Which images have changed since a revision. That may be all of them, so their ids take eight bytes each."""

from array import array
from collections.abc import Sequence

from sqlalchemy import Column, Connection, select

from app.store.tables.images import images

PAGE = 100_000
"""A driver holds a statement's whole result in memory, at many times the size of the ids."""


def since(db: Connection, stamp: Column[int], revision: int) -> Sequence[int]:
    """The ids, ascending, of the images whose `stamp` is later than the revision."""
    changed = select(images.c.id).where(stamp > revision).limit(PAGE)
    few = db.scalars(changed.order_by(stamp)).all()  # This order reads the stamp's index, and not the table.
    if len(few) < PAGE:
        return sorted(few)
    ids, last_id = array("q"), 0
    in_id_order = changed.order_by(images.c.id)
    while page := db.scalars(in_id_order.where(images.c.id > last_id)).all():
        ids.extend(page)
        last_id = page[-1]
    return ids
