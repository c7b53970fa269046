"""A folder of photos and the collection that scans it, with no service to scan it meanwhile."""

import os
from contextlib import contextmanager

from app.services.images import editing, removing
from app.services.images.details import Patch
from app.store import images, revisions
from features.color.grey_histogram import HISTOGRAM
from features.facts import FACTS
from features.fingerprint import FINGERPRINT
from tests.support.chores import add_paths
from tests.support.pictures import photo
from tests.support.servers import opened

FEW_FEATURES = (HISTOGRAM, FINGERPRINT, FACTS)


def put(folder, seeds_by_name):
    for name, seed in seeds_by_name.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(photo(seed))
    return folder


class Library:
    def __init__(self, collection, runtime, root):
        self.collection, self.runtime, self.root = collection, runtime, root
        self.last = None

    def scan(self, *paths, in_place=True, **options):
        """The counts that are not zero. The whole result is kept as `last`."""
        self.last = add_paths(self, paths or [self.root], in_place=in_place, **options)
        return dict(+self.last.counts)

    def images(self):
        with self.collection.database.reading() as db:
            return images.in_order(db, revisions.all_image_ids(db))

    def ids(self):
        return {image.name: image.id for image in self.images()}

    def missing(self):
        return {image.name for image in self.images() if image.missing}

    def rename(self, *pairs):
        for old, new in pairs:
            os.renames(self.root / old, self.root / new)

    def edit(self, image_id, **patch):
        with self.collection.changing() as change:
            editing.edit(change, [(image_id, Patch(**patch))])

    def remove(self, *names):
        removing.remove(self.collection, [self.ids()[name] for name in names])


@contextmanager
def library_at(settings, root):
    with opened(settings, declared=True, features=FEW_FEATURES) as (collection, runtime):
        yield Library(collection, runtime, root)
