"""Features whose values the caller supplies: declaring one, writing its values, and removing it."""

import re
import secrets
from collections.abc import Mapping, Sequence

from pydantic import Field

from app.errors import Conflict, Invalid, NotFound
from app.services.catalogue.catalogue import Catalogue
from app.services.catalogue.values import checked
from app.services.collection import Change, Collection
from app.services.images.editing import Address, find_all
from app.services.inputs import Strict
from app.store import catalogue as stored
from app.store import images, values
from app.store.catalogue import Entry
from app.store.database import batches
from features import names
from features.descriptor import Descriptor, Distance
from features.registry import BUILT_IN

MOST_FEATURES = 64
ROWS_AT_ONCE = 10_000
"""A long task writes so many in one transaction, so that other writers get their turn."""


class Declaration(Strict):
    size: int = Field(ge=1, le=names.MOST_VALUES, strict=True, examples=[512])
    distance: Distance = "cosine"
    weight: float = Field(0, ge=0, le=1e12, description="Its share of the default ranking, from 0 to 1.")


def declare(collection: Collection, name: str, declaration: Declaration) -> Descriptor:
    """Add the feature, or change its distance and weight. Its values stay."""
    if not re.fullmatch(names.PATTERN, name):
        raise Invalid(f"A feature cannot be named {name[:80]!r}. {names.RULE}")
    with collection.changing() as change:
        entry = change.catalogue.entries.get(name) or _new_entry(change, name, declaration.size)
        if entry.kind != "supplied" or name in names.reserved_names(BUILT_IN):
            raise Conflict(
                f"The name {name!r} is reserved, or is that of a computed feature. Choose another."
            )
        if entry.options["size"] != declaration.size:
            raise Conflict(
                f"The feature {name!r} has {entry.options['size']} values, not {declaration.size}. "
                f"Choose another name, or first remove it with DELETE /features/{name}."
            )
        stored.put(change.db, entry._replace(options=entry.options | declaration.model_dump()))
    if entry.options.get("distance", declaration.distance) != declaration.distance:
        calibrate(collection, name)
    return supplied_feature(collection.catalogue(), name)


def _new_entry(change: Change, name: str, size: int) -> Entry:
    if len(change.catalogue.supplied_names()) >= MOST_FEATURES:
        raise Conflict(f"A collection has at most {MOST_FEATURES} supplied features. Remove one first.")
    # The version is new, so that nothing kept of a removed namesake, as in a session, passes for this one's.
    return Entry(name, secrets.token_hex(4), "supplied", "ready", {"size": size}, [], change.revision)


def supplied_feature(catalogue: Catalogue, name: str) -> Descriptor:
    if name not in catalogue.entries:
        raise NotFound(f"There is no feature {name[:80]!r}. Declare it with PUT /features/{{name}}.")
    if name not in catalogue.supplied_names():
        raise Conflict(f"The feature {name!r} is computed from pictures. Name one that you declared.")
    return catalogue.space.descriptors[name]


def put_values(collection: Collection, name: str, rows: Sequence[tuple[Address, Sequence[float]]]) -> int:
    """Write all the rows or none, and return how many images they are for. Of two for one image, the last counts."""
    descriptor = supplied_feature(collection.catalogue(), name)
    data = [checked(descriptor, numbers, f"Item {at}").tobytes() for at, (_, numbers) in enumerate(rows)]
    with collection.changing() as change:
        ids = [image.id for image in find_all(change.db, [address for address, _ in rows])]
        write(change, descriptor, dict(zip(ids, data, strict=True)))
    calibrate(collection, name)
    return len(set(ids))


def write(change: Change, descriptor: Descriptor, data: Mapping[int, bytes]) -> None:
    if supplied_feature(change.catalogue, descriptor.name).version != descriptor.version:
        raise Conflict(f"The feature {descriptor.name!r} was declared anew meanwhile. Send the values again.")
    values.put_feature(change.db, descriptor.name, descriptor.version, data)
    images.stamp(change.db, list(data), change.revision, for_indexes=False)


def calibrate(collection: Collection, name: str) -> None:
    """Do now what the background work would do shortly, so that the very next query mixes the feature sensibly."""
    catalogue = collection.catalogue()
    if name in catalogue.space.calibrations:
        with collection.database.reading() as db:
            collection.indexes.vectors.own.calibrate(db, catalogue, name)


def remove(collection: Collection, name: str) -> None:
    """The feature goes last, so that a removal which was cut short can be repeated."""
    supplied_feature(collection.catalogue(), name)
    with collection.database.reading() as db:
        ids = values.images_with(db, name)
    for batch in batches(ids, ROWS_AT_ONCE):
        with collection.changing() as change:
            values.clear_feature(change.db, name, batch)
            images.stamp(change.db, batch, change.revision, for_indexes=False)
    with collection.changing() as change:
        supplied_feature(change.catalogue, name)
        values.clear_feature(change.db, name, values.images_with(change.db, name))
        stored.remove(change.db, name)
