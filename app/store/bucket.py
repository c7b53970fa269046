"""Image files on S3-compatible storage. The endpoint and credentials are the usual AWS_* variables."""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice

from obstore.exceptions import BaseError
from obstore.store import S3Store

from app.errors import Invalid, Unavailable
from app.store.files import CHUNK, MARK, Stream

PART_BYTES = 5 * 2**20
"""The least that S3 allows."""


class BucketFiles:
    readers = 8

    def __init__(self, url: str, uid: str) -> None:
        _check_endpoint()
        self._url, self._uid = url, uid
        self._mark: str | None = None
        # Passing these as options would make the library ignore others that the environment gives.
        os.environ.setdefault("AWS_READ_TIMEOUT", "30s")  # One part of an upload may take this long too.
        os.environ.setdefault("AWS_TIMEOUT", "1day")  # This covers a whole download, however slow its reader.
        with _bucket_errors():
            self._store = S3Store.from_url(
                url, retry_config={"retry_timeout": timedelta(seconds=10), "max_retries": 3}
            )

    def put(self, sha256: str, data: bytes) -> None:
        with _bucket_errors():
            self._store.put(self._key(sha256), data, chunk_size=PART_BYTES, max_concurrency=1)

    def put_all(self, files: Iterable[tuple[str, bytes]]) -> None:
        remaining = iter(files)
        with ThreadPoolExecutor(self.readers) as pool:
            while batch := dict(islice(remaining, 2 * self.readers)):
                list(pool.map(self.put, batch.keys(), batch.values()))

    def read(self, sha256: str) -> bytes | None:
        stream = self.stream(sha256)
        return b"".join(stream.chunks) if stream else None

    def stream(self, sha256: str) -> Stream | None:
        with _bucket_errors(), _unless_absent():
            reply = self._store.get(self._key(sha256))
            return Stream(reply.meta["size"], _chunks(reply.stream(CHUNK)))
        return None

    def exists(self, sha256: str) -> bool:
        with _bucket_errors(), _unless_absent():
            return bool(self._store.head(self._key(sha256)))
        return False

    def remove(self, sha256: str) -> None:
        with _bucket_errors(), _unless_absent():
            self._store.delete(self._key(sha256))

    def names(self) -> Iterator[str]:
        return self._names_under(self._uid)

    def read_mark(self) -> str | None:
        """A bucket cannot be moved from under a process, so a mark that was found is remembered."""
        if self._mark is None and (data := self.read(MARK)):
            self._mark = data.decode(errors="replace")
        return self._mark

    def write_mark(self, token: str) -> None:
        self.put(MARK, token.encode())

    def other_collections(self) -> Iterator[str]:
        with _bucket_errors():
            folders = self._store.list_with_delimiter()["common_prefixes"]
        for uid in folders:
            if uid != self._uid and re.fullmatch("[0-9a-f]{16,}", uid) and any(self._names_under(uid)):
                yield f"{self._url}/{uid}"

    def clear_unfinished(self) -> None:
        """An unfinished upload is never seen as a file. The bucket's own lifecycle rule clears its parts."""

    def _key(self, name: str) -> str:
        return f"{self._uid}/{name}"

    def _names_under(self, uid: str) -> Iterator[str]:
        with _bucket_errors():
            names = (
                entry["path"].removeprefix(f"{uid}/") for page in self._store.list(uid) for entry in page
            )
            yield from (name for name in names if name != MARK)


def _chunks(stream: Iterable[bytes]) -> Iterator[bytes]:
    with _bucket_errors():
        yield from map(bytes, stream)


def _check_endpoint() -> None:
    """The library's own errors for these two mistakes name neither."""
    for name in ("AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"):
        endpoint = os.environ.get(name, "").lower()
        if endpoint and not endpoint.startswith(("https://", "http://")):
            raise Invalid(f"{name} has no scheme. Begin it with https:// or http://.")
        allows_http = os.environ.get("AWS_ALLOW_HTTP", "").lower() in ("1", "true", "on", "yes", "y")
        if endpoint.startswith("http://") and not allows_http:
            raise Invalid(f"{name} is not encrypted. Use https://, or set AWS_ALLOW_HTTP=true.")


@contextmanager
def _unless_absent() -> Iterator[None]:
    """An absent file is no error, but an absent bucket is."""
    try:
        yield
    except FileNotFoundError as error:
        if "NoSuchBucket" in str(error):
            raise


@contextmanager
def _bucket_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        raise Unavailable(
            f"The file storage cannot be used ({_cause(error)}). Check it, then try again."
        ) from error


def _cause(error: Exception) -> str:
    """S3's own code and message, or else the innermost of the library's nested errors."""
    text = str(error)
    if reply := re.search(r"<Code>(.*?)</Code>\s*<Message>(.*?)</Message>", text):
        return f"{reply[1]}: {reply[2]}"
    summary, _, details = text.partition("\n\nDebug source:")
    if "TimedOut" in details:
        return "it did not answer in time"
    inner = re.findall(r'(?:message|error): "(.+)"', details)
    return " ".join((inner[-1] if inner else summary.rpartition(" - ")[2]).split())[-200:]
