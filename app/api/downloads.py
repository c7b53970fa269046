"""Replies that are too large to hold in memory while a slow client reads them."""

from collections.abc import AsyncIterator, Generator, Iterator, Mapping

from anyio import CapacityLimiter, to_thread
from fastapi import Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

SENT_WHOLE = 2**20


def stream_reply(size: int, chunks: Iterator[bytes], media_type: str, headers: Mapping[str, str]) -> Response:
    """A reply of `size` bytes. This reads from `chunks`, so it must not be called on the event loop."""
    if size <= SENT_WHOLE:
        return Response(b"".join(chunks), headers=headers, media_type=media_type)
    return _Download(chunks, media_type, {**headers, "content-length": str(size)})


def download_reply(chunks: Iterator[bytes], media_type: str, file_name: str) -> Response:
    """A reply whose size is not known beforehand, and which a browser saves under that name."""
    return _Download(chunks, media_type, {"content-disposition": f'attachment; filename="{file_name}"'})


class _Download(StreamingResponse):
    """Holds a chunk or two at a time, and holds a thread only while it reads one."""

    def __init__(self, chunks: Iterator[bytes], media_type: str, headers: Mapping[str, str]) -> None:
        self._chunks = chunks
        # The first is read now, while a file that cannot be read can still be answered with an error.
        super().__init__(self._read(next(chunks)), headers=headers, media_type=media_type)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            with scope["app"].state.places.hold("downloads"):
                await super().__call__(scope, receive, send)
        finally:
            if isinstance(self._chunks, Generator):
                self._chunks.close()

    async def _read(self, chunk: bytes | None) -> AsyncIterator[bytes]:
        own_thread = CapacityLimiter(1)  # a slow bucket must not take the threads of searches
        while chunk is not None:
            yield chunk
            chunk = await to_thread.run_sync(lambda: next(self._chunks, None), limiter=own_thread)
