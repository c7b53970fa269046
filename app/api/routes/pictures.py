"""Routes that reply with pictures."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Request, Response
from pydantic import Field

from app import limits
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.downloads import download_reply, stream_reply
from app.api.openapi import documented_body
from app.api.routing import new_router
from app.api.uploads import uploads
from app.services.images.editing import find_all
from app.services.images.export.archive import zipped
from app.services.images.inspecting import PREVIEW_SIDE, overlay, preview
from app.services.inputs import ImageId, Strict
from app.store import images, thumbnails

router = new_router("images")


class Link(Strict):
    """The opaque parts of `thumbnail_url`, `preview_url` and `file_url`."""

    v: str | None = None
    expires: str | None = None
    signature: str | None = None

    def cache_headers(self) -> dict[str, str]:
        """An address that names the picture's version may be cached, since a new picture gets a new address."""
        return {"cache-control": "private, max-age=86400" if self.v else "private, no-cache"}


class Export(Strict):
    ids: list[ImageId] = Field(min_length=1, max_length=limits.PATCHES)


def _documented(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {"response_class": Response, "responses": {200: {"content": content}}}


@router.get("/images/{id}/file", dependencies=OWNER_ONLY, **_documented("image/*"))
def get_file(id: ImageId, link: Annotated[Link, Query()], context: Context) -> Response:
    """The bytes that were added."""
    with context.database.reading() as db:
        image = images.get(db, id)
    size, chunks = context.collection.files.stream(image)
    file_name = quote(image.name.rpartition("/")[2], safe="")
    headers = link.cache_headers() | {"content-disposition": f"inline; filename*=UTF-8''{file_name}"}
    return stream_reply(size, chunks, image.media_type, headers)


@router.get("/images/{id}/preview", dependencies=OWNER_ONLY, **_documented("image/jpeg"))
def get_preview(id: ImageId, link: Annotated[Link, Query()], context: Context) -> Response:
    """An upright sRGB JPEG of up to 2,048 pixels, whatever the format of the original."""
    with context.view() as view:
        picture = preview(view, context.extractor, id)
    return Response(picture, headers=link.cache_headers(), media_type="image/jpeg")


@router.get("/images/{id}/thumbnail", **_documented("image/jpeg"))
def get_thumbnail(id: ImageId, link: Annotated[Link, Query()], context: Context) -> Response:
    """A small picture with no metadata."""
    with context.database.reading() as db:
        return Response(thumbnails.get(db, id), headers=link.cache_headers(), media_type="image/jpeg")


@router.get("/images/{id}/overlay/{name}", **_documented("image/png"))
def get_overlay(id: ImageId, name: str, context: Context) -> Response:
    """A picture of what one feature saw."""
    with context.view() as view:
        picture = overlay(view, context.extractor, id, name)
    return Response(picture, headers=Link().cache_headers(), media_type="image/png")


@router.post("/images/export", dependencies=OWNER_ONLY, **_documented("application/zip"))
def export_images(asked: Export, context: Context) -> Response:
    """A ZIP file of these images' originals, with their rows in `images.csv`."""
    with context.database.reading() as db:
        found = find_all(db, list(dict.fromkeys(asked.ids)))
    return download_reply(zipped(context.collection.files, found), "application/zip", "lookalike.zip")


@router.post("/preview", openapi_extra=documented_body(), **_documented("image/jpeg"))
async def preview_upload(request: Request, context: Context) -> Response:
    """An upright sRGB JPEG of up to 2,048 pixels, of a picture that is sent and is not stored."""

    def work(file: bytes | None) -> bytes:
        return context.extractor.reduce(file or b"", PREVIEW_SIDE)

    return Response(await uploads(request).with_bytes(request, work), media_type="image/jpeg")
