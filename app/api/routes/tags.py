"""Routes for tags that learn."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import with_config
from typing_extensions import TypedDict

from app.api import schemas
from app.api.access import OWNER_ONLY
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.services.filters import Page
from app.services.inputs import Strict, Tag
from app.services.learning import suggesting, tagging
from app.services.search.request import SessionId

router = new_router("tags")


class Named(Strict):
    name: Tag


class TagPage(Named, Page):
    pass


@with_config(json_schema_extra={"examples": [schemas.IMAGE | {"probability": 0.9}]})
class JudgedImage(schemas.Image):
    probability: float


class Doubts(TypedDict):
    results: list[JudgedImage]


class Suggestions(Doubts):
    remaining: float | None


class Saved(TypedDict):
    tag: str
    tagged: int
    refused: int


class Renamed(TypedDict):
    name: str
    images: int


@router.get("/tags/suggestions", response_model=Suggestions)
def get_suggestions(asked: Annotated[TagPage, Query()], context: Context, present: Present) -> Response:
    """The images that neither have the tag nor were refused for it, likeliest first."""
    with context.view() as view:
        judged, remaining = suggesting.suggestions(view, asked.name, asked)
    return json_reply(Suggestions(results=_shown(judged, present), remaining=remaining))


@router.post("/tags/suggestions", response_model=Suggestions, dependencies=OWNER_ONLY)
def mark_suggestions(
    marks: tagging.Marks, asked: Annotated[TagPage, Query()], context: Context, present: Present
) -> Response:
    """Tag images, refuse them, or take back either, and get the next suggestions."""
    judged, remaining = suggesting.next_round(context.collection, asked.name, marks, asked)
    return json_reply(Suggestions(results=_shown(judged, present), remaining=remaining))


@router.get("/tags/doubts", response_model=Doubts)
def get_doubts(asked: Annotated[TagPage, Query()], context: Context, present: Present) -> Response:
    """The tagged images, least fitting first. Each is judged by a fit that has not seen it."""
    with context.view() as view:
        return json_reply(Doubts(results=_shown(suggesting.doubted(view, asked.name, asked), present)))


@router.post("/sessions/{id}/save", response_model=Saved, dependencies=OWNER_ONLY)
def save_session(id: SessionId, saving: tagging.Saving, context: Context) -> Response:
    """Tag the session's relevant images, and refuse its irrelevant ones."""
    marks = tagging.save_session(context.collection, id, saving)
    return json_reply(Saved(tag=saving.tag, tagged=len(marks.relevant), refused=len(marks.irrelevant)))


@router.patch("/tags", response_model=Renamed, dependencies=OWNER_ONLY)
def rename_tag(new: Named, old: Annotated[Named, Query()], context: Context) -> Response:
    """Rename a tag, or merge it into the one that has the new name."""
    return json_reply(Renamed(name=new.name, images=tagging.rename(context.collection, old.name, new.name)))


@router.delete("/tags", status_code=204, dependencies=OWNER_ONLY)
def delete_tag(asked: Annotated[Named, Query()], context: Context) -> None:
    """Remove a tag from every image, and forget its refusals."""
    tagging.rename(context.collection, asked.name, None)


def _shown(judged: list[suggesting.Judged], present: Present) -> list[JudgedImage]:
    return [{**present.image(image), "probability": probability} for image, probability in judged]
