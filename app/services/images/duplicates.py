"""Listing groups of copies."""

from pydantic import Field
from typing_extensions import TypedDict

from app import limits
from app.services.collection import View
from app.services.filters import Filters
from app.services.indexes.groups.members import Group, GroupPage
from app.services.inputs import ImageId


class GroupListing(Filters):
    limit: int = Field(100, ge=1, le=limits.PAGE)
    cursor: ImageId | None = Field(None, description="The `next_cursor` of the page before.")


class GroupFields(TypedDict):
    size: int
    ids: list[int]
    keep: int
    identical: bool
    spare_bytes: int


def group_fields(group: Group, most_ids: int | None = None) -> GroupFields:
    """A group as JSON, alike in the API and on the command line."""
    return GroupFields(
        size=len(group.ids),
        ids=group.ids[:most_ids].tolist(),
        keep=group.keep,
        identical=group.identical,
        spare_bytes=group.spare_bytes,
    )


def list_groups(view: View, listing: GroupListing) -> GroupPage:
    """An image that the filters leave out is no part of any group."""
    allowed = view.allowed(listing)
    return view.indexes.duplicates.at(view.db, view.head).page(allowed, listing.cursor or 0, listing.limit)


def all_groups(view: View, filters: Filters) -> list[Group]:
    allowed = view.allowed(filters)
    return view.indexes.duplicates.at(view.db, view.head).page(allowed).groups
