"""Receiving a request's body, and working on it on the threads that belong to its kind of request."""

from collections.abc import AsyncIterator, Callable, Collection
from functools import partial
from typing import Any, TypeVar

from fastapi import Request
from starlette.datastructures import FormData, UploadFile

from app import limits
from app.api.bodies import SizeLimit, bounded_body, is_json, json_limit
from app.api.capacity import Places, WorkQueue
from app.api.forms import Form
from app.api.json_text import parse_json
from app.api.openapi import FIELDS, documented_body
from app.errors import Invalid
from app.runtime.extraction import require_file_size
from app.store.disk import disk_errors

__all__ = ["FIELDS", "Uploads", "documented_body", "read", "uploads"]

Result = TypeVar("Result")
EDIT_THREADS = 8
ONE_FILE = SizeLimit(limits.FILE_BYTES + 2**20)  # with room for the form around it
MANY_FILES = SizeLimit(limits.BATCH_BYTES)


class Uploads:
    """Uploads, edits and searches by a picture each have threads of their own, apart from those of GET routes.

    So a stalled write holds up no search, and a flood of uploads holds up no edit.
    """

    def __init__(self, threads: int, places: Places) -> None:
        self._places = places
        self._uploads = WorkQueue("uploads", threads, limits.UPLOAD_WAIT_SECONDS)
        self._searches = WorkQueue("searches by a picture", threads, limits.UPLOAD_WAIT_SECONDS)
        self._edits = WorkQueue("changes", EDIT_THREADS, limits.EDIT_WAIT_SECONDS)

    async def handle(
        self,
        request: Request,
        work: Callable[[list[UploadFile], FormData], Result],
        fields: Collection[str] = (),
        *,
        many: bool = False,
    ) -> Result:
        """For routes that store files."""
        form = Form(fields, most_files=limits.BATCH_FILES if many else 1)
        body = bounded_body(request, MANY_FILES if many else ONE_FILE)
        return await self._run(
            self._uploads, form, body, _type(request), lambda: work(form.files, form.fields)
        )

    async def with_bytes(self, request: Request, work: Callable[[bytes | None], Result]) -> Result:
        """For routes that change nothing, and whose body is one picture or is empty."""
        form = Form()
        body = bounded_body(request, ONE_FILE)
        return await self._run(self._searches, form, body, _type(request), lambda: work(_content(form)))

    async def with_picture_or_json(
        self, request: Request, work: Callable[[bytes | dict[str, Any] | None], Result], *, writes: bool
    ) -> Result:
        """For routes whose body is one picture, a JSON object, or empty."""
        form = Form()
        body = bounded_body(request, ONE_FILE, if_json=json_limit(request))
        queue = self._edits if writes else self._searches
        parsed = partial(_picture_or_json, form, json_limit(request))
        return await self._run(queue, form, body, _type(request), lambda: work(parsed()))

    async def edit(self, request: Request, work: Callable[[bytes], Result]) -> Result:
        """For routes that change something, and whose body is JSON or is empty."""
        form = Form()
        body = bounded_body(request, json_limit(request))
        return await self._run(
            self._edits, form, body, "application/json", lambda: work(_content(form) or b"")
        )

    async def _run(
        self,
        queue: WorkQueue,
        form: Form,
        body: AsyncIterator[bytes],
        media_type: str,
        work: Callable[[], Result],
    ) -> Result:
        with self._places.hold(queue.kind):
            try:
                with disk_errors():
                    await form.receive(body, media_type)
                return await queue.run(work)
            finally:
                await form.close()


def uploads(request: Request) -> Uploads:
    return request.app.state.uploads  # type: ignore[no-any-return]


def read(file: UploadFile) -> bytes:
    require_file_size(file.size or 0)
    return file.file.read()


def _type(request: Request) -> str:
    return request.headers.get("content-type", "")


def _content(form: Form) -> bytes | None:
    return read(form.files[0]) if form.files else None


def _picture_or_json(form: Form, limit: SizeLimit) -> bytes | dict[str, Any] | None:
    content = _content(form)
    if content is None or not is_json(content):
        return content
    limit.require(len(content))  # JSON that came as a file in a form has not met this limit yet
    value = parse_json(content, "The body")
    if not isinstance(value, dict):
        raise Invalid('The body must be a picture or a JSON object, such as {"id": 7}.')
    return value
