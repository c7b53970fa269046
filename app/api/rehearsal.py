"""Requests that the service sends itself before it listens, so that a client's first one is as quick as any.

FastAPI builds a route, SQLAlchemy compiles a statement and the system maps an index's pages at their first use.
Real requests reach all of these without a list of what is lazy. None of them changes anything.
"""

import asyncio
import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import orjson
from fastapi import FastAPI
from fastapi.routing import iter_route_contexts
from starlette.types import Message

from app.api.gate import REHEARSED
from app.services.collection import Collection
from app.services.maintenance.compiling import sample_file
from app.store import copies

log = logging.getLogger(__name__)
QUERIES = 16
"""Each reads other parts of the index."""


class Request(NamedTuple):
    method: str
    address: str
    body: bytes = b""


async def rehearse(app: FastAPI, collection: Collection) -> None:
    list(iter_route_contexts(app.routes))  # This builds every route.
    try:
        for request in requests_for(collection):
            await status_of(app, request)
    except Exception:
        log.exception("The warm-up failed, so the first requests may be slow.")


def requests_for(collection: Collection) -> Iterator[Request]:
    with collection.view() as view:
        ids = view.index.sample(QUERIES, np.empty(0, np.int64)).tolist()
        can_collapse = copies.is_settled(view.db, view.head.revision)  # Otherwise it would wait for proofs.

    for address in ("/health", "/tags", "/images", "/facets?field=tags", "/query?color=ff0000"):
        yield Request("GET", address)
    yield Request("POST", "/query", sample_file())
    yield Request("POST", "/matches", sample_file())
    for image_id in ids:
        yield Request("GET", f"/query?id={image_id}")
    for image_id in ids[:1]:
        yield Request("GET", f"/images/{image_id}/thumbnail")
        for option in ("tag=a", "where=file.width>0", "contains=a", "group_by=file.name"):
            yield Request("GET", f"/query?id={image_id}&{option}")
        if can_collapse:
            yield Request("GET", f"/query?id={image_id}&collapse=true")
    yield Request("POST", "/feedback", orjson.dumps({"session_id": "none", "relevant": [1]}))


async def status_of(app: FastAPI, request: Request) -> int:
    path, _, query = request.address.partition("?")
    incoming: asyncio.Queue[Message] = asyncio.Queue()
    outgoing: asyncio.Queue[Message] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": request.body})
    scope = {
        "type": "http",
        "method": request.method,
        "path": path,
        "query_string": query.encode(),
        "headers": [(b"content-length", b"%d" % len(request.body))],
        "state": {"role": "owner"},
        REHEARSED: True,
    }
    await app(scope, incoming.get, outgoing.put)
    return int(outgoing.get_nowait()["status"])
