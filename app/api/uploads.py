"""Receiving files, as multipart parts or as the bare body, and working on them off the event loop."""

from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from anyio import CapacityLimiter, to_thread
from fastapi import Request
from starlette.datastructures import FormData, UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser

from app import limits
from app.api.routing import bounded_body
from app.errors import Invalid, Overloaded, TooLarge
from app.services.extraction import require_file_size
from app.store.files import disk_errors

Result = TypeVar("Result")
IN_MEMORY = 4 * 2**20
"""How much of one request waits in memory, and not in a temporary file."""
FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
FIELDS = {
    "name": {"type": "string"},
    "key": {"type": "string"},
    "tag": {"type": "array", "items": {"type": "string"}},
    "metadata": {"type": "string", "description": "A JSON object.", "examples": ['{"price": 49.5}']},
}


def documented_body(*fields: str, many: bool = False, required: bool = True) -> dict[str, Any]:
    """The OpenAPI description of a body that `Uploads` reads."""
    properties = {"file": {"type": "array", "items": FILE} if many else FILE} | {
        name: FIELDS[name] for name in fields
    }
    content = {
        "multipart/form-data": {"schema": {"type": "object", "properties": properties, "required": ["file"]}}
    }
    raw = {} if many else {"application/octet-stream": {"schema": FILE}}
    return {"requestBody": {"required": required, "content": content | raw}}


class Uploads:
    """Has threads of its own and only some of the places, so that uploads never crowd out queries."""

    def __init__(self, threads: int, places: int) -> None:
        self._threads = CapacityLimiter(threads)
        self._free = places

    async def handle(
        self,
        request: Request,
        work: Callable[[list[UploadFile], FormData], Result],
        fields: Collection[str] = (),
        *,
        many: bool = False,
    ) -> Result:
        if self._free <= 0:
            raise Overloaded("Too many uploads are in flight. Try again in a moment.")
        self._free -= 1
        try:
            async with _received(request, many) as form:
                return await to_thread.run_sync(work, _files(form, fields), form, limiter=self._threads)
        finally:
            self._free += 1

    async def with_bytes(self, request: Request, work: Callable[[bytes | None], Result]) -> Result:
        """For routes whose body is one picture and nothing else, or is empty."""
        return await self.handle(request, lambda files, _: work(read(files[0]) if files else None))


def uploads(request: Request) -> Uploads:
    return request.app.state.uploads  # type: ignore[no-any-return]


def read(file: UploadFile) -> bytes:
    require_file_size(file.size or 0)
    return file.file.read()


def _files(form: FormData, fields: Collection[str]) -> list[UploadFile]:
    for name, value in form.multi_items():
        if name != "file" and name not in fields:
            known = ", ".join(["file", *fields])
            raise Invalid(
                f"The form field {name[:60]!r} is not known. Send {known}; options go in the query string."
            )
        if isinstance(value, UploadFile) != (name == "file"):
            raise Invalid(
                "Send `file` as a file with a name, as `curl -F file=@photo.jpg` does, and the rest as text."
            )
    return [value for value in form.getlist("file") if isinstance(value, UploadFile)]


@asynccontextmanager
async def _received(request: Request, many: bool) -> AsyncIterator[FormData]:
    body = bounded_body(request, limits.BATCH_BYTES if many else limits.FILE_BYTES + 2**20)
    with disk_errors():
        if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            form = await _parts(request, body, many)
        else:
            form = await _bare(body)
    try:
        yield form
    finally:
        await form.close()


async def _parts(request: Request, body: Any, many: bool) -> FormData:
    most = limits.BATCH_FILES if many else 1
    parser = MultiPartParser(
        request.headers, body, max_files=most, max_fields=limits.TAGS + 8, max_part_size=2**18
    )
    parser.spool_max_size = IN_MEMORY // 64 if many else IN_MEMORY
    try:
        return await parser.parse()
    except MultiPartException as error:
        if error.message.startswith(("Too many", "Part exceeded")):
            raise TooLarge(
                f"{error.message} POST /images/batch takes up to {limits.BATCH_FILES} files."
            ) from None
        raise Invalid(f"{error.message} Send the form as `curl -F file=@photo.jpg` does.") from None


async def _bare(body: AsyncIterator[bytes]) -> FormData:
    file = UploadFile(SpooledTemporaryFile(IN_MEMORY), size=0)  # type: ignore[arg-type]  # noqa: SIM115
    try:
        async for chunk in body:
            await file.write(chunk)
        await file.seek(0)
    except BaseException:
        await file.close()
        raise
    if file.size:
        return FormData([("file", file)])
    await file.close()
    return FormData()
