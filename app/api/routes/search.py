"""Routes that rank the collection by a query."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import Field

from app.api import schemas
from app.api.dependencies import Context, RequestContext
from app.api.replies import Present
from app.api.routing import new_router
from app.api.uploads import documented_body, uploads
from app.services.search import request as asking
from app.services.search.pipeline import Ranking, run_search
from app.services.search.request import Options, Search, SessionId
from app.services.search.sessions import rank_in_session

router = new_router("search")


class RankingParameters(Options):
    session: SessionId | None = Field(None, description="Rank by what this session has learned.")


class QueryParameters(RankingParameters, asking.Query):
    pass


class QueryBody(RankingParameters, asking.BodyQuery):
    pass


@router.get("/query", response_model=schemas.Ranking)
def query(asked: Annotated[QueryParameters, Query()], context: Context, present: Present) -> Response:
    """The nearest images to stored images, a mix of colours or some words; or a session's ranking."""
    return present.ranking(_ranking(context, Search.of(asked), asked.session))


@router.post("/query", response_model=schemas.Ranking, openapi_extra=documented_body(json=QueryBody))
async def query_by_upload(
    request: Request, asked: Annotated[RankingParameters, Query()], context: Context, present: Present
) -> Response:
    """The nearest images to a picture, which is not stored. The body may instead give the query as JSON."""

    def work(body: bytes | dict[str, Any] | None) -> Ranking:
        if isinstance(body, dict):
            in_body = QueryBody.model_validate(body)
            return _ranking(context, Search.of(asked, in_body), in_body.session or asked.session)
        return _ranking(context, Search.of(asked, picture=body or b""), asked.session)

    return present.ranking(await uploads(request).with_picture_or_json(request, work, writes=False))


def _ranking(context: RequestContext, search: Search, session_id: str | None) -> Ranking:
    with context.view() as view:
        if session_id:
            return rank_in_session(view, context.extractor, session_id, search)
        return run_search(view, context.extractor, search)
