"""Routes that rank: queries, feedback and sessions."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import Field

from app.api import schemas
from app.api.replies import Present, json_reply
from app.api.routing import TheCollection, new_router, parse_json
from app.api.uploads import documented_body, uploads
from app.errors import Invalid
from app.services import options, search, sessions
from app.services.collection import Collection
from app.services.options import Method, Options
from app.services.search import Ranking
from app.services.sessions import Feedback, SessionId

router = new_router("search")


class InSession(Options):
    session: SessionId | None = Field(None, description="Rank by what this session has learned.")


class Search(InSession, options.Query):
    pass


class FeedbackOptions(Options):
    method: Method | None = None


class Opening(FeedbackOptions, options.Query):
    pass


class Undoing(Options):
    round: int | None = Field(
        None, ge=0, description="Undo only if this is the last round, so that retries are safe."
    )


@router.get("/query", response_model=schemas.Ranking)
def query(asked: Annotated[Search, Query()], collection: TheCollection, present: Present) -> Response:
    """The nearest images to a stored image, a mix of colours or some words; or a session's ranking."""
    return present.ranking(_ranking(collection, asked, asked, None))


@router.post("/query", response_model=schemas.Ranking, openapi_extra=documented_body())
async def query_by_upload(
    request: Request, asked: Annotated[InSession, Query()], collection: TheCollection, present: Present
) -> Response:
    """The nearest images to a picture, which is not stored."""
    ranking = await uploads(request).with_bytes(
        request, lambda data: _ranking(collection, options.Query(), asked, data or b"")
    )
    return present.ranking(ranking)


@router.post("/feedback", response_model=schemas.Ranking)
def give_feedback(
    feedback: Feedback,
    asked: Annotated[FeedbackOptions, Query()],
    collection: TheCollection,
    present: Present,
) -> Response:
    """Mark results good or bad, and get the ranking that the marks teach."""
    if len({feedback.method, asked.method} - {None}) > 1:
        raise Invalid("The body and the query string name different methods. Give one.")
    feedback.method = feedback.method or asked.method
    return present.ranking(sessions.give_feedback(collection, feedback, asked))


@router.post("/sessions", response_model=schemas.Ranking, openapi_extra=documented_body(required=False))
async def open_session(
    request: Request, asked: Annotated[Opening, Query()], collection: TheCollection, present: Present
) -> Response:
    """Open a session on any query. The body is the picture to look for, if any, or the parameters as JSON."""

    def work(body: bytes | None) -> Ranking:
        opening = asked
        if body and body.lstrip()[:1] == b"{":
            given = {
                "id" if name == "query_id" else name: v for name, v in parse_json(body, "The body").items()
            }
            opening, body = Opening(**asked.model_dump(exclude_defaults=True) | given), None
        return sessions.start(collection, opening, opening, opening.method, body)

    return present.ranking(await uploads(request).with_bytes(request, work))


@router.get("/sessions/{id}", response_model=schemas.Session)
def get_session(id: SessionId, collection: TheCollection) -> Response:
    """The marks, and all that was learned from them."""
    state = sessions.state(collection, id)
    weights = {name: u for name, u in state.space.by_name(state.metric.feature_weights).items() if u > 0}
    point, component_weights = map(state.space.split, (state.metric.point, state.metric.component_weights))
    content: schemas.Session = {
        "session_id": id,
        "round": state.round.number,
        "expires_at": state.session.expires_at,
        "method": state.session.opening["method"],
        "query_id": state.session.opening["image_id"],
        "marks": state.round.marks,
        "weights": weights,
        "component_weights": component_weights,
        "point": point,
        "history": [
            {"round": number, "weights": u, "relevant": relevant, "irrelevant": irrelevant}
            for number, u, relevant, irrelevant in state.history
        ],
        "metric_version": state.space.version,
    }
    return json_reply(content)


@router.post("/sessions/{id}/undo", response_model=schemas.Ranking)
def undo_round(
    id: SessionId, asked: Annotated[Undoing, Query()], collection: TheCollection, present: Present
) -> Response:
    """Drop the last round, and get the ranking from before it."""
    return present.ranking(sessions.undo(collection, id, asked.round, asked))


@router.delete("/sessions/{id}", status_code=204)
def delete_session(id: SessionId, collection: TheCollection) -> None:
    sessions.delete(collection, id)


def _ranking(collection: Collection, query: options.Query, asked: InSession, upload: bytes | None) -> Ranking:
    if asked.session:
        return sessions.ranking(collection, asked.session, query, asked, upload)
    return search.search(collection, query, asked, upload)
