"""Serving under LOOKALIKE_ROOT_PATH, whether or not the proxy takes that prefix off."""

from collections.abc import Sequence

from fastapi.routing import iter_route_contexts
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send


class UnderPrefix:
    """Middleware after which every request's `path` starts with the prefix, and `root_path` names it."""

    def __init__(self, app: ASGIApp, prefix: str, routes: Sequence[BaseRoute]) -> None:
        self._app = app
        self._prefix = prefix
        self._route_starts = {_first_segment(route.path or "") for route in iter_route_contexts(routes)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["path"] = self._prefix + self._without_prefix(scope["path"])
            scope["root_path"] = self._prefix
        await self._app(scope, receive, send)

    def _without_prefix(self, path: str) -> str:
        """The prefix may be a route's name too: under /images, the path /images/7 has already lost it."""
        if path == self._prefix and _first_segment(path) not in self._route_starts:
            return "/"
        rest = path.removeprefix(self._prefix)
        if rest.startswith("/") and _first_segment(rest) in self._route_starts:
            return rest
        return path


def route_path(scope: Scope) -> str:
    """The request's path as the routes know it."""
    return scope["path"].removeprefix(scope.get("root_path", ""))  # type: ignore[no-any-return]


def _first_segment(path: str) -> str:
    return path.removeprefix("/").partition("/")[0]
