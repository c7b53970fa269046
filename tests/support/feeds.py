"""A shop's folder of photos, its feed, and the collection that follows it."""

from contextlib import contextmanager

from app.services.filters import Filters
from app.services.images import editing
from app.services.images.details import Details, Patch
from app.services.images.export import export
from app.services.ingest import one_image
from app.services.ingest.feeds.rows import Notation
from app.services.ingest.feeds.syncing import sync
from app.store import images, revisions
from features.registry import CLASSICAL
from tests.support.pictures import photo, write_photos
from tests.support.servers import opened


@contextmanager
def opened_shop(settings, folder):
    """Its collection has one quick feature, since a feed does the same whatever is extracted."""
    with opened(settings, declared=True, features=CLASSICAL[:1]) as command:
        yield Shop(command, folder)


class Shop:
    def __init__(self, command, folder):
        """`command` is what `opened` gives. The folder gets the photos 1.jpg to 6.jpg."""
        self.collection, self.runtime = command
        self.folder = write_photos(folder, range(1, 7))

    def sync(self, *lines, header="key,file,tags,price", file="feed.csv", **options):
        (self.folder / file).write_text("".join(f"{line}\n" for line in [header, *lines]))
        return self.sync_file(self.folder / file, **options)

    def sync_file(self, path, **options):
        return sync(self.collection, self.runtime.extractor, self.runtime.jobs, path, Notation(), **options)

    def export(self, path, filters=None, **options):
        return export(self.collection, self.runtime.jobs, path, filters or Filters(), **options)

    def upload(self, seed, **details):
        return one_image.add(self.collection, self.runtime.extractor, photo(seed), Details(**details)).image

    def edit(self, address, **patch):
        with self.collection.changing() as change:
            editing.edit(change, [(address, Patch(**patch))])

    def images(self):
        with self.collection.database.reading() as db:
            return images.in_order(db, revisions.all_image_ids(db))

    def keys(self):
        return sorted(image.key or "" for image in self.images())

    def __getitem__(self, address):
        with self.collection.database.reading() as db:
            return images.get(db, address)


def done(summary):
    """The counts of a sync that are not zero."""
    return {outcome: count for outcome, count in summary.counts.items() if count}
