"""Routes that find the same picture."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import with_config
from typing_extensions import TypedDict  # Before Python 3.12, pydantic needs this one.

from app.api import schemas
from app.api.dependencies import Context, RequestContext
from app.api.openapi import documented_body
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.api.uploads import uploads
from app.services.search.matches import (
    Found,
    MatchOptions,
    MatchParameters,
    Subject,
    find_matches,
    match_fields,
)

router = new_router("matches")

EXAMPLE: dict[str, Any] = schemas.IMAGE | {
    "score": 0.497,
    "transform": [[0.5, 0.0, 0.25], [0.0, 0.5, 0.25], [0.0, 0.0, 1.0]],
    "query_outline": [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]],
    "outline": [[0.25, 0.25], [0.75, 0.25], [0.75, 0.75], [0.25, 0.75]],
    "query_share": 1.0,
    "share": 0.25,
    "mirrored": False,
}


@with_config(json_schema_extra={"examples": [EXAMPLE]})
class PictureMatch(schemas.Image):
    """Coordinates are fractions of the whole upright picture. `transform` takes (x, y, 1) from the query."""

    score: float
    transform: list[list[float]]
    query_outline: list[list[float]]
    outline: list[list[float]]
    query_share: float
    share: float
    mirrored: bool


class PictureMatches(TypedDict):
    results: list[PictureMatch]


@router.get("/matches", response_model=PictureMatches)
def matches(asked: Annotated[MatchParameters, Query()], context: Context, present: Present) -> Response:
    """The images that show the same picture as a stored one, or the same flat or rigid thing, strongest first."""
    return json_reply(match_fields(_found(context, asked.subject(), asked), present.image))


@router.post("/matches", response_model=PictureMatches, openapi_extra=documented_body())
async def matches_by_upload(
    request: Request, asked: Annotated[MatchOptions, Query()], context: Context, present: Present
) -> Response:
    """The images that show the same picture as one that is sent, and that is not stored."""
    found = await uploads(request).with_bytes(request, lambda file: _found(context, file or b"", asked))
    return json_reply(match_fields(found, present.image))


def _found(context: RequestContext, subject: Subject, asked: MatchOptions) -> list[Found]:
    with context.view() as view:
        return find_matches(view, context.extractor, subject, asked)
