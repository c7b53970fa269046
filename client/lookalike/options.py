"""The keyword arguments that several methods share. Each has the name and the meaning that the API gives it."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypedDict

Method = Literal["default", "mars", "opl"]
Region = str | tuple[float, float, float, float]
"""x, y, width and height, in fractions of the picture."""


class Filters(TypedDict, total=False):
    tag: str | Sequence[str]
    where: str | Sequence[str]
    contains: str


class Listing(Filters, total=False):
    order: Literal["oldest", "newest", "taken"]
    key: str
    id: Sequence[int]
    sha256: str


class Page(Filters, total=False):
    k: int
    offset: int


class GroupedPage(Page, total=False):
    group_by: str


class MatchOptions(GroupedPage, total=False):
    region: Region


class RankingOptions(GroupedPage, total=False):
    features: str | Sequence[str]
    weights: str | Mapping[str, float]
    region: Region
    max_distance: float
    collapse: bool
    unseen: bool


class Search(RankingOptions, total=False):
    id: int | Sequence[int]
    key: str
    color: str | Mapping[str, float]
    text: str


class Patch(TypedDict, total=False):
    name: str
    key: str | None
    tags: Sequence[str] | None
    metadata: Mapping[str, Any] | None
    add_tags: Sequence[str]
    remove_tags: Sequence[str]


class AddressedPatch(Patch, total=False):
    """It names its image by `id`, or else by `key`."""

    id: int
