"""Receiving a request's body within its limits of size and time."""

import asyncio
from collections.abc import AsyncIterator
from typing import NamedTuple

from fastapi import Request

from app import limits
from app.api import json_text
from app.errors import Stalled, TooLarge

SNIFFED_BYTES = 1024


class SizeLimit(NamedTuple):
    most_bytes: int
    subject: str = "The request"
    remedy: str = "Send less at a time."

    def require(self, size: int) -> None:
        if size > self.most_bytes:
            raise TooLarge(f"{self.subject} is larger than {self.most_bytes >> 20} MB. {self.remedy}")


def json_limit(request: Request) -> SizeLimit:
    if request.state.role == "owner":
        return SizeLimit(limits.JSON_BYTES, "The JSON")
    return SizeLimit(limits.READER_JSON_BYTES, "The JSON", "Send less at a time, or use the full key.")


def is_json(start: bytes) -> bool:
    """The content type is no guide, because `curl -d` calls everything a form."""
    return json_text.START.match(start, 0, SNIFFED_BYTES) is not None


async def bounded_body(
    request: Request, limit: SizeLimit, if_json: SizeLimit | None = None
) -> AsyncIterator[bytes]:
    """The body in pieces. The limit `if_json` takes over once the body turns out to be JSON."""
    declared = int(request.headers.get("content-length", 0))
    limit.require(declared)
    start, size = b"", 0
    async for chunk in _without_stalls(request.stream()):
        if if_json and len(start) < SNIFFED_BYTES:
            start += chunk[:SNIFFED_BYTES]
            if is_json(start):
                limit = if_json
        size += len(chunk)
        limit.require(max(size, declared))
        yield chunk


async def _without_stalls(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """A client that vanishes in mid-request, or sends a byte now and then, must not keep its place for ever."""
    now = asyncio.get_running_loop().time
    deadline = now() + limits.SILENT_SECONDS
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(chunks, b"")
        except TimeoutError:
            raise Stalled(
                f"Next to nothing arrived for {limits.SILENT_SECONDS} seconds. Send the request again."
            ) from None
        if not chunk:
            return
        yield chunk
        earned = len(chunk) / limits.SLOWEST_BYTES_PER_SECOND
        deadline = min(deadline + earned, now() + limits.SILENT_SECONDS)
