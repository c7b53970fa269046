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
from app.api.problems import problem_response
from app.errors import Overloaded, Problem
from app.logs import request_id

log = logging.getLogger("app.requests")
PROBES = ("/health", "/metrics")
"""Answered under any load, and never the cause of a 503."""
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")
_OWN = "default-src 'self'; img-src 'self' blob: data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
POLICIES = {
    "/": _OWN,
    "/docs": f"{_OWN}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'",
}
NOTHING_RUNS = "default-src 'none'; frame-ancestors 'none'; sandbox"


class Gate:
    def __init__(self, app: ASGIApp, access: Access, max_requests: int) -> None:
        self._app = app
        self._access = access
        self._free = max_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, started, status = HTTPConnection(scope), time.perf_counter(), 500
        offered = request.headers.get("x-request-id", "")
        request_id.set(offered if re.fullmatch(r"[\w.-]{1,64}", offered, re.ASCII) else secrets.token_hex(6))

        async def send_safely(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers.append("x-request-id", request_id.get())
                headers.append("x-content-type-options", "nosniff")
                headers.append("content-security-policy", POLICIES.get(scope["path"], NOTHING_RUNS))
                headers.setdefault("cache-control", "no-cache")
            await send(message)

        places = scope["path"] not in PROBES
        self._free -= places
        metrics.REQUESTS_IN_FLIGHT.inc()
        try:
            await self._admitted(request)(scope, receive, send_safely)
        finally:
            self._free += places
            metrics.REQUESTS_IN_FLIGHT.dec()
            _record(scope, status, time.perf_counter() - started)

    def _admitted(self, request: HTTPConnection) -> ASGIApp:
        try:
            request.state.role = self._access.role(request)
        except Problem as problem:
            return problem_response(problem)
        if self._free < 0 and request.scope["path"] not in PROBES:
            return problem_response(Overloaded("Too many requests are in flight. Try again in a moment."))
        return self._app


def _record(scope: Scope, status: int, seconds: float) -> None:
    # The route's pattern and never the address, which may hold a session id, a signature or private words.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in METHODS else "other"
    metrics.REQUEST_SECONDS.labels(method, route, status).observe(seconds)
    if status >= 400 or route not in (*PROBES, "/status", "/images/{id}/thumbnail"):
        fields = {"method": method, "route": route, "status": status, "ms": round(seconds * 1000, 1)}
        log.info("%(method)s %(route)s %(status)s %(ms)s ms", fields)
