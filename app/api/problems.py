"""Every error as RFC 9457 problem JSON."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

import orjson
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.api.schemas import ProblemOut
from app.errors import Invalid, NotFound, Problem, invalid_input

MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
DOCUMENTED: dict[int | str, dict[str, Any]] = {
    family: {
        "description": description,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/ProblemOut"}}},
    }
    for family, description in (("4XX", "The request was refused."), ("5XX", "Try again later."))
}


def problem_body(error: Exception) -> ProblemOut:
    if isinstance(error, RequestValidationError | ValidationError):
        error = _from_validation(error.errors())
    elif isinstance(error, HTTPException) and error.status_code == 404:
        error = NotFound("There is no such route. They are listed at /docs.")
    elif isinstance(error, ClientDisconnect):
        error = Invalid("The request was cut short. Send it again.")

    if isinstance(error, Problem):
        status, kind, detail = error.status, error.type, str(error)
    elif isinstance(error, HTTPException):
        status, detail = error.status_code, f"{error.detail}. The routes are listed at /docs."
        kind = HTTPStatus(status).name.lower().replace("_", "-")
    else:
        status, kind, detail = 500, "internal", "Something went wrong. The service's log has the cause."
    return {
        "type": f"urn:lookalike:{kind}",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "detail": detail,
    }


def problem_response(error: Exception) -> Response:
    body = problem_body(error)
    headers: Mapping[str, str] | None = HEADERS.get(body["status"]) or getattr(error, "headers", None)
    return Response(orjson.dumps(body), body["status"], headers, MEDIA_TYPE)


def answer_errors(app: FastAPI) -> None:
    async def handler(_: Request, error: Exception) -> Response:
        return problem_response(error)

    for kind in (
        Problem,
        RequestValidationError,
        ValidationError,
        HTTPException,
        ClientDisconnect,
        Exception,
    ):
        app.add_exception_handler(kind, handler)


def _from_validation(errors: Sequence[Any]) -> Problem:
    def located(error: Any) -> Any:
        place = error["loc"]
        return error | {"loc": place[1:] if place and place[0] in ("query", "path", "body") else place}

    return invalid_input([located(error) for error in errors])
