"""Checking the bytes of a connection before uvicorn sees them, since it keeps headers of any size in memory."""

from collections.abc import Callable
from contextlib import suppress

import httptools

from app import limits
from app.errors import Malformed

REFUSAL = (
    "The request is not valid HTTP, or its headers are too large. Percent-encode the address and keep it under "
    f"64 KB, and send at most {limits.HEADERS} headers."
)


class Framing:
    """Follows the requests on one connection. httptools calls the methods whose names begin with `on_`."""

    def __init__(self, on_request: Callable[[], None]) -> None:
        self._on_request = on_request
        self._address = b""
        self._headers = 0
        self._unfinished_bytes = 0
        self._parser: httptools.HttpRequestParser | None = httptools.HttpRequestParser(self)
        self._parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does

    def check(self, data: bytes) -> None:
        assert self._parser
        self._unfinished_bytes += len(data)
        try:
            with suppress(httptools.HttpParserUpgrade):  # no upgrade is granted, so HTTP/1.1 goes on
                self._parser.feed_data(data)
        except httptools.HttpParserError:  # which includes whatever the methods below raise
            raise Malformed(REFUSAL) from None
        if self._unfinished_bytes > limits.HEADER_BYTES:
            raise Malformed(REFUSAL)

    def close(self) -> None:
        """The parser refers back to this object, so its buffers would otherwise wait for the garbage collector."""
        self._parser = None

    def on_message_begin(self) -> None:
        self._address = b""
        self._headers = 0

    def on_url(self, piece: bytes) -> None:
        self._address += piece

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers += 1
        if self._headers > limits.HEADERS:
            raise Malformed(REFUSAL)

    def on_headers_complete(self) -> None:
        httptools.parse_url(self._address).path.decode("ascii")  # uvicorn would refuse it in plain text
        self._unfinished_bytes = 0
        self._on_request()

    def on_body(self, piece: bytes) -> None:
        self._unfinished_bytes = 0
