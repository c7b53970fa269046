"""Collections and servers for the benchmarks that go through HTTP."""

import http.client
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from app.settings import Settings
from app.store.database import highest_image_id
from benchmarks.seeding import write_images
from benchmarks.synthetic import describe_folder, grown, nearest_seeds, stacked
from features.keypoints import KEYPOINTS
from tests.support.bulk import descriptors_of
from tests.support.postgres import Postgres
from tests.support.servers import ServerProcess, opened


class Http:
    """A client that costs little itself, since it shares the cores with the server."""

    def __init__(self, server: ServerProcess) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", server.client.base_url.port, timeout=600)

    def send(self, method: str, path: str, body: Any = None) -> tuple[int, bytes]:
        self._connection.request(
            method, path, body if body is None or isinstance(body, bytes) else json.dumps(body)
        )
        response = self._connection.getresponse()
        return response.status, response.read()

    def __call__(self, method: str, path: str, body: Any = None) -> bytes:
        status, content = self.send(method, path, body)
        if status >= 300:
            raise RuntimeError(f"{method} {path}: {content.decode()}")
        return content

    def json(self, method: str, path: str, body: Any = None) -> Any:
        return json.loads(self(method, path, body))


def private_mb(server: ServerProcess) -> int:
    """The server's memory without mapped files, which the system can take back."""
    memory = psutil.Process(server.process.pid).memory_info()
    return (memory.rss - memory.shared) >> 20


@contextmanager
def new_settings(database: str, folder: Path | None = None) -> Iterator[Settings]:
    """With no folder, the collection lies in a temporary one."""
    with ExitStack() as stack:
        folder = folder or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = stack.enter_context(Postgres()).url if database == "postgres" else None
        yield Settings(
            data=folder / "data", database=url, files=None, api_key=None, read_key=None, semantic=False
        )


def fill(settings: Settings, seed_images: Path, count: int) -> None:
    """Grow a collection, unless it was kept from an earlier run.

    The tag `rare` is on 1% of the images, and `common` on the rest. `price` is 0 to 99, three images share each
    `product`, and no two have the same `weight`, from 0 to 1.
    """
    with opened(settings, declared=True) as (collection, _):
        with collection.database.reading() as db:
            if highest_image_id(db):
                return
        descriptors, space = descriptors_of(collection), collection.catalogue().space
        real = describe_folder(seed_images, [*descriptors, KEYPOINTS], most=count)
        values = stacked(real, descriptors)
        neighbours = nearest_seeds(
            space.vectors(values) * np.sqrt(space.layout.spread(space.default_weights))
        )
        chunks = grown(np.hstack(list(values.values())), neighbours, count, seed=1)
        write_images(collection.database, real, descriptors, chunks)
        collection.maintain_indexes()
