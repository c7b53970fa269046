"""Every error as RFC 9457 problem JSON."""

from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.routing import iter_route_contexts
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.api.schemas import ProblemOut
from app.errors import Invalid, Malformed, NotFound, Problem, invalid_input

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
MOST_FAULTS_LISTED = 100_000
"""Pydantic lists all faults or none, and listing a million takes seconds."""
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    family: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemOut"}}},
    }
    for family, description in (("4XX", "The request was refused."), ("5XX", "Try again later."))
}


def problem_body(error: Exception) -> ProblemOut:
    if problem := _as_problem(error):
        return _body(problem.status, problem.type, str(problem))
    return _body(500, "internal", "Something went wrong. The service's log has the cause.")


def problem_response(error: Exception) -> Response:
    body = problem_body(error)
    return _response(body, HEADERS.get(body["status"]))


def answer_errors(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return problem_response(error)

    async def answer_no_route(request: Request, _: Exception) -> Response:
        return problem_response(NotFound(f"There is no such route. They are listed at {_docs(request)}."))

    async def answer_wrong_method(request: Request, _: Exception) -> Response:
        allowed = ", ".join(_allowed_methods(request))
        detail = f"This address takes {allowed}. The routes are listed at {_docs(request)}."
        return _response(_body(405, "method-not-allowed", detail), {"Allow": allowed})

    app.add_exception_handler(404, answer_no_route)
    app.add_exception_handler(405, answer_wrong_method)
    for kind in (
        Problem,
        RequestValidationError,
        ValidationError,
        HTTPException,
        ClientDisconnect,
        Exception,
    ):
        app.add_exception_handler(kind, answer)


def _body(status: int, kind: str, detail: str) -> ProblemOut:
    title = HTTPStatus(status).phrase
    return {"type": f"urn:lookalike:{kind}", "title": title, "status": status, "detail": detail}


def _response(body: ProblemOut, headers: dict[str, str] | None) -> Response:
    return Response(orjson.dumps(body), body["status"], headers, MEDIA_TYPE)


def _as_problem(error: Exception) -> Problem | None:
    """None for an error that is the service's own fault."""
    if isinstance(error, Problem):
        return error
    if isinstance(error, RequestValidationError):
        # Each location begins with "query" or "path", which the message can do without.
        return invalid_input([fault | {"loc": fault["loc"][1:]} for fault in error.errors()])
    if isinstance(error, ValidationError):
        if error.error_count() > MOST_FAULTS_LISTED:
            return Invalid(f"The body has {error.error_count():,} faults. Send a part of it to see which.")
        return invalid_input(error.errors(include_url=False, include_input=False))
    if isinstance(error, ClientDisconnect):
        return Invalid("The request was cut short. Send it again.")
    if isinstance(error, HTTPException) and error.status_code < 500:
        return Malformed(f"{error.detail}. Check the request's address and headers.")
    return None


def _allowed_methods(request: Request) -> list[str]:
    """Each method of a path has a route of its own, and FastAPI would name only the first one's."""
    by_pattern: dict[str | None, set[str]] = {}
    for route in iter_route_contexts(request.app.routes):
        by_pattern.setdefault(route.path, set()).update(route.methods or ())
    # A fixed path such as /images/merge also fits /images/{id}, which may be the route that was matched.
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    matched = getattr(request.scope.get("route"), "path", None)
    methods = by_pattern.get(path) or by_pattern.get(matched) or set()
    if "GET" in methods or not methods:  # a folder of static files declares none
        methods |= {"GET", "HEAD"}
    return sorted(methods)


def _docs(request: Request) -> str:
    prefix = request.scope.get("app_root_path", request.scope.get("root_path", ""))
    return f"{prefix}/docs"
