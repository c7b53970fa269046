"""Routes for groups of copies."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from app import limits
from app.api.dependencies import Context
from app.api.replies import json_reply
from app.api.routing import new_router
from app.services.images.duplicates import duplicate_groups
from app.services.inputs import ImageId, Strict

router = new_router("images")


class GroupPage(Strict):
    limit: int = Field(100, ge=1, le=limits.PAGE)
    cursor: ImageId | None = Field(None, description="The `next_cursor` of the page before.")


class Group(TypedDict):
    size: int
    ids: list[int]


class Groups(TypedDict):
    groups: list[Group]
    next_cursor: int | None


@router.get("/duplicates", response_model=Groups)
def list_duplicates(page: Annotated[GroupPage, Query()], context: Context) -> Response:
    """Groups of near-identical images, each with its first 1000 ids."""
    with context.view() as view:
        found = duplicate_groups(view, after=page.cursor or 0)
    groups = [Group(size=len(ids), ids=ids[: limits.PAGE].tolist()) for ids in found[: page.limit]]
    next_cursor = groups[-1]["ids"][0] if len(found) > page.limit else None
    return json_reply(Groups(groups=groups, next_cursor=next_cursor))
