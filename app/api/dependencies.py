"""What a route works with."""

from contextlib import AbstractContextManager
from typing import Annotated

from fastapi import Depends, Request

from app.runtime import Runtime
from app.runtime.extraction import Extractor
from app.services.collection import Collection, View


class RequestContext:
    def __init__(self, request: Request) -> None:
        self.collection: Collection = request.app.state.collection
        self.runtime: Runtime = request.app.state.runtime
        self.database = self.collection.database
        self.extractor: Extractor = self.runtime.extractor
        self.read_only: bool = request.state.role != "owner"

    def view(self) -> AbstractContextManager[View]:
        """The collection as this caller's key may see it."""
        return self.collection.view(read_only=self.read_only)


async def _context(request: Request) -> RequestContext:
    return RequestContext(request)


Context = Annotated[RequestContext, Depends(_context)]
