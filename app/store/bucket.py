"""Image files on S3-compatible storage. The endpoint and credentials are the usual AWS_* variables."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from app.errors import Unavailable
from app.store.files import CHUNK, Stream


class BucketFiles:
    def __init__(self, url: str) -> None:
        with _bucket_errors():
            self._store = S3Store.from_url(
                url, retry_config={"retry_timeout": timedelta(seconds=10), "max_retries": 3}
            )

    def put(self, sha256: str, data: bytes) -> None:
        with _bucket_errors():
            self._store.put(sha256, data, use_multipart=False)

    def read(self, sha256: str) -> bytes | None:
        with _bucket_errors(), suppress(FileNotFoundError):
            return bytes(self._store.get(sha256).bytes())
        return None

    def stream(self, sha256: str) -> Stream | None:
        with _bucket_errors(), suppress(FileNotFoundError):
            reply = self._store.get(sha256)
            return Stream(reply.meta["size"], map(bytes, reply.stream(CHUNK)))
        return None

    def exists(self, sha256: str) -> bool:
        with _bucket_errors(), suppress(FileNotFoundError):
            return bool(self._store.head(sha256))
        return False

    def remove(self, sha256: str) -> None:
        with _bucket_errors(), suppress(FileNotFoundError):
            self._store.delete(sha256)

    def names(self) -> Iterator[str]:
        with _bucket_errors():
            yield from (entry["path"] for page in self._store.list() for entry in page)

    def clear_unfinished(self) -> None:
        """A single-part upload is all or nothing."""


@contextmanager
def _bucket_errors() -> Iterator[None]:
    try:
        yield
    except (BaseError, OSError) as error:
        cause = str(error).splitlines()[0][:200]
        raise Unavailable(f"The file storage cannot be used ({cause}). Check it, then try again.") from error
