"""Limits on connections, which uvicorn lacks: on how many may wait, and on how long a client may keep one waiting."""

import asyncio
from contextvars import ContextVar
from functools import cache
from typing import Any, cast

from starlette.types import ASGIApp, Receive, Scope, Send
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from app import limits
from app.api.framing import Framing
from app.api.problems import MEDIA_TYPE, problem_response
from app.errors import Malformed

_connection: ContextVar["Connection | None"] = ContextVar("connection", default=None)


class Connection(asyncio.Protocol):
    """Stands between the socket and uvicorn's protocol, which it knows only as an `asyncio.Protocol`."""

    def __init__(self, **uvicorn_options: Any) -> None:
        self._http = AutoHTTPProtocol(**uvicorn_options)
        self._loop = asyncio.get_running_loop()
        self._idle = _idle_connections(self._loop)
        self._framing = Framing(on_request=self._request_arrived)
        self._is_lost = False
        self._unanswered = 0
        self._unsent_bytes = 0
        self._last_progress = self._loop.time()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(transport)
        self._become_idle()
        self._watch()

    def data_received(self, data: bytes) -> None:
        try:
            self._framing.check(data)
        except Malformed as problem:
            self._refuse(problem)
            return
        _connection.set(self)  # the task that uvicorn starts for a request inherits this
        self._http.data_received(data)

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._last_progress = self._loop.time()
        self._http.resume_writing()

    def connection_lost(self, error: Exception | None) -> None:
        self._is_lost = True
        self._timer.cancel()
        self._idle.pop(self, None)
        self._framing.close()
        self._http.connection_lost(error)

    def request_answered(self) -> None:
        self._unanswered -= 1
        self._last_progress = self._loop.time()
        if not self._unanswered and not self._is_lost:
            self._become_idle()

    def _request_arrived(self) -> None:
        self._idle.pop(self, None)
        self._unanswered += 1
        if self._unanswered > limits.PIPELINED_REQUESTS:
            raise Malformed("Too many requests were sent without waiting for their replies.")

    def _become_idle(self) -> None:
        """The one that has been idle longest makes room, so that a new client always gets in."""
        self._idle[self] = self._transport
        if len(self._idle) > limits.IDLE_CONNECTIONS:
            oldest = next(iter(self._idle))
            self._idle.pop(oldest).abort()

    def _watch(self) -> None:
        """Drop a client that neither finishes the headers of a request nor reads its reply."""
        now = self._loop.time()
        unsent_bytes = self._transport.get_write_buffer_size()
        waits_for_the_service = self._unanswered and not unsent_bytes
        if waits_for_the_service or unsent_bytes != self._unsent_bytes:
            self._last_progress = now
        self._unsent_bytes = unsent_bytes
        self._timer = self._loop.call_later(limits.IDLE_SECONDS / 15, self._watch)
        if now - self._last_progress > limits.IDLE_SECONDS:
            self._transport.abort()

    def _refuse(self, problem: Malformed) -> None:
        body = problem_response(problem).body
        head = f"HTTP/1.1 400 Bad Request\r\ncontent-type: {MEDIA_TYPE}\r\ncontent-length: {len(body)}\r\n"
        self._transport.write(f"{head}connection: close\r\n\r\n".encode() + body)
        self._transport.close()


@cache
def _idle_connections(loop: asyncio.AbstractEventLoop) -> dict[Connection, asyncio.Transport]:
    """Those of one server that have no request in flight, the oldest first."""
    return {}


class ReportAnswers:
    """Middleware that tells each request's connection when the request is over."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = _connection.get()
        try:
            await self._app(scope, receive, send)
        finally:
            if connection:
                connection.request_answered()
