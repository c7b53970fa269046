"""What every request passes through: access, the cap on requests in flight, safe headers, the log and metrics."""

import logging
import re
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app import metrics
from app.api.access import Access
from app.api.prefix import route_path
from app.api.problems import problem_response
from app.errors import Overloaded, Problem
from app.logs import request_id

log = logging.getLogger("app.requests")
PROBES = ("/health", "/metrics")
"""Answered under any load, and never the cause of a 503."""
LOGGED_ONLY_ON_FAILURE = (*PROBES, "/status", "/images/{id}/thumbnail")
REHEARSED = "lookalike.rehearsed"
"""A key in the scope of the service's own warm-up requests, which are not logged or counted. No client can set it."""
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)

OWN_FILES_ONLY = (
    "default-src 'self'; img-src 'self' blob: data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
PAGE_POLICIES = {
    "/": OWN_FILES_ONLY,
    "/docs": f"{OWN_FILES_ONLY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'",
}
NOTHING_RUNS = "default-src 'none'; frame-ancestors 'none'; sandbox"


class Gate:
    def __init__(self, app: ASGIApp, access: Access, max_requests: int) -> None:
        self._app = app
        self._access = access
        self._max_requests = max_requests
        self._requests_in_flight = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or REHEARSED in scope:
            return await self._app(scope, receive, send)
        request = HTTPConnection(scope)
        path = route_path(scope)
        started = time.perf_counter()
        status = 500  # unless a reply is begun
        request_id.set(_request_id(request))

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                _add_headers(MutableHeaders(scope=message), path)
            await send(message)

        metrics.REQUESTS_IN_FLIGHT.inc()
        try:
            await self._answerer(request, path)(scope, receive, send_with_headers)
        finally:
            metrics.REQUESTS_IN_FLIGHT.dec()
            _record(scope, status, time.perf_counter() - started)

    def _answerer(self, request: HTTPConnection, path: str) -> ASGIApp:
        """The application, or else the refusal that answers in its place."""
        try:
            request.state.role = self._access.role(request)
        except Problem as problem:
            return problem_response(problem)
        if path in PROBES:
            return self._app
        if self._requests_in_flight >= self._max_requests:
            return problem_response(Overloaded("Too many requests are in flight. Try again in a moment."))
        return self._counted_app

    async def _counted_app(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._requests_in_flight += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._requests_in_flight -= 1


def _request_id(request: HTTPConnection) -> str:
    offered = request.headers.get("x-request-id", "")
    return offered if REQUEST_ID.fullmatch(offered) else secrets.token_hex(6)


def _add_headers(headers: MutableHeaders, path: str) -> None:
    headers.append("x-request-id", request_id.get())
    headers.append("x-content-type-options", "nosniff")
    headers.append("content-security-policy", PAGE_POLICIES.get(path, NOTHING_RUNS))
    headers.setdefault("cache-control", "no-cache")


def _record(scope: Scope, status: int, seconds: float) -> None:
    # Only the route's pattern is recorded. The address may hold a session id, a signature or private words.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    metrics.REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    if status >= 400 or route not in LOGGED_ONLY_ON_FAILURE:
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        log.info("%(method)s %(route)s %(status)s %(ms)s ms", fields)
