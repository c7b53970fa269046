"""What all routes share: strict parameters, bounded bodies, and the objects that they work with."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine
from typing import Annotated, Any

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel

from app import limits
from app.api.problems import DOCUMENTED
from app.errors import Invalid, Stalled, TooLarge
from app.services.collection import Collection


class StrictRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()
        known: list[str] = []
        for field in self.dependant.query_params:
            kind = field.field_info.annotation
            known += (
                kind.model_fields if isinstance(kind, type) and issubclass(kind, BaseModel) else [field.alias]
            )

        async def strictly(request: Request) -> Response:
            for name in request.query_params:
                if name not in known:
                    raise Invalid(
                        f"The parameter {name[:60]!r} is not known. This route takes: {', '.join(known) or 'none'}."
                    )
            return await handler(await _as_json(request) if self.body_field else request)

        return strictly


def new_router(tag: str) -> APIRouter:
    return APIRouter(
        tags=[tag],
        route_class=StrictRoute,
        responses=DOCUMENTED,
        generate_unique_id_function=lambda route: route.name,
    )


async def bounded_body(request: Request, limit: int) -> AsyncGenerator[bytes]:
    refusal = f"The request is larger than {limit >> 20} MB. Send less at a time."
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(refusal)
    size, chunks = 0, request.stream()
    while chunk := await _next_chunk(chunks):
        size += len(chunk)
        if size > limit:
            raise TooLarge(refusal)
        yield chunk


async def _next_chunk(chunks: AsyncIterator[bytes]) -> bytes:
    """A client that vanishes in mid-request must not keep its place for ever."""
    try:
        async with asyncio.timeout(limits.SILENT_SECONDS):
            return await anext(chunks, b"")
    except TimeoutError:
        raise Stalled(
            f"Nothing more arrived for {limits.SILENT_SECONDS} seconds. Send the request again."
        ) from None


def parse_json(data: bytes, what: str) -> Any:
    try:
        return orjson.loads(data.decode(json.detect_encoding(data)))  # Windows saves with a BOM, or as UTF-16
    except UnicodeDecodeError:
        raise Invalid(f"{what} is not UTF-8 text. Save the JSON as UTF-8.") from None
    except orjson.JSONDecodeError as error:
        raise Invalid(f"{what} is not valid JSON: {error}.") from None


class _ParsedRequest(Request):
    parsed: Any

    async def body(self) -> bytes:
        return b"already read"

    async def json(self) -> Any:
        return self.parsed


async def _as_json(request: Request) -> Request:
    """The request with its body taken as JSON whatever its type, since `curl -d` calls it a form."""
    body = b"".join([chunk async for chunk in bounded_body(request, limits.JSON_BYTES)])
    request.scope["headers"] = [(b"content-type", b"application/json"), *request.scope["headers"]]
    parsed = _ParsedRequest(request.scope)
    parsed.parsed = parse_json(body, "The body")
    return parsed


async def _collection(request: Request) -> Collection:
    return request.app.state.collection  # type: ignore[no-any-return]


TheCollection = Annotated[Collection, Depends(_collection)]
