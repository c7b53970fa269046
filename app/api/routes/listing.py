"""Routes that list images, their tags and the values of their fields."""

from typing import Annotated

from fastapi import Query, Response
from typing_extensions import TypedDict

from app.api import schemas
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.services.images import facets, listing

router = new_router("images")


class ImagePage(schemas.Images):
    total: int
    next_cursor: listing.Cursor | None


class Tags(TypedDict):
    tags: dict[str, int]


class Facet(TypedDict):
    value: str | int | float | bool
    count: int


class Facets(TypedDict):
    facets: dict[str, list[Facet]]


@router.get("/images", response_model=ImagePage)
def list_images(asked: Annotated[listing.Listing, Query()], context: Context, present: Present) -> Response:
    """List images in the order in which they were added, or by the date of the photo."""
    with context.view() as view:
        images, total, next_cursor = listing.list_images(view, asked)
    return json_reply(ImagePage(images=[*map(present.image, images)], total=total, next_cursor=next_cursor))


@router.get("/tags", response_model=Tags)
def list_tags(context: Context) -> Response:
    """Every tag with its number of images, commonest first."""
    with context.view() as view:
        return json_reply(Tags(tags=facets.tag_counts(view)))


@router.get("/facets", response_model=Facets)
def list_facets(asked: Annotated[facets.FacetRequest, Query()], context: Context) -> Response:
    """The commonest values of some fields, among the images that pass the filters."""
    with context.view() as view:
        counted = facets.facet_counts(view, asked)
    by_field = {
        field: [Facet(value=value, count=count) for value, count in counts]
        for field, counts in counted.items()
    }
    return json_reply(Facets(facets=by_field))
