"""Routes that list images and tags."""

from typing import Annotated

from fastapi import Query, Response
from typing_extensions import TypedDict

from app.api import schemas
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.services.images import listing

router = new_router("images")


class ImagePage(schemas.Images):
    total: int
    next_cursor: int | None


class Tags(TypedDict):
    tags: dict[str, int]


@router.get("/images", response_model=ImagePage)
def list_images(asked: Annotated[listing.Listing, Query()], context: Context, present: Present) -> Response:
    """List images in the order of their ids."""
    with context.view() as view:
        images, total, next_cursor = listing.list_images(view, asked)
    return json_reply(ImagePage(images=[*map(present.image, images)], total=total, next_cursor=next_cursor))


@router.get("/tags", response_model=Tags)
def list_tags(context: Context) -> Response:
    """Every tag with its number of images, commonest first."""
    with context.view() as view:
        return json_reply(Tags(tags=listing.tag_counts(view)))
