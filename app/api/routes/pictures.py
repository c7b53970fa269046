"""Routes that reply with a picture of a stored image."""

from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Query, Response

from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.downloads import stream_reply
from app.api.routing import new_router
from app.services.images.inspecting import overlay, preview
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
