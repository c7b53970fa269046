"""Routes for groups of copies."""

from typing import Annotated

from fastapi import Query, Response
from typing_extensions import TypedDict

from app import limits
from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.services.images.duplicates import GroupFields, GroupListing, group_fields, list_groups
from app.services.images.merging import Merge, merge

router = new_router("images")


class Groups(TypedDict):
    groups: list[GroupFields]
    total: int
    next_cursor: int | None


@router.get("/duplicates", response_model=Groups)
def list_duplicates(listing: Annotated[GroupListing, Query()], context: Context) -> Response:
    """Groups of proved copies, each with its first 1000 ids. Waits for any proof that is pending."""
    with context.view() as view:
        page = list_groups(view, listing)
    groups = [group_fields(group, limits.PAGE) for group in page.groups]
    return json_reply(Groups(groups=groups, total=page.total, next_cursor=page.next_cursor))


@router.post("/images/merge", response_model=schemas.Image, dependencies=OWNER_ONLY)
def merge_images(asked: Merge, context: Context, present: Present) -> Response:
    """Give one image the labels and places of others, and remove those. In-place originals are left alone."""
    return json_reply(present.image(merge(context.collection, asked)))
