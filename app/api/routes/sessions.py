"""Routes for feedback and its sessions."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import AliasChoices, Field
from typing_extensions import TypedDict

from app.api import schemas
from app.api.dependencies import Context
from app.api.replies import Present, json_reply
from app.api.routing import new_router
from app.api.uploads import documented_body, uploads
from app.errors import Invalid
from app.services.search import request as asking
from app.services.search import sessions
from app.services.search.marks import Feedback
from app.services.search.pipeline import Ranking
from app.services.search.request import ImageIds, Method, Options, Search, SessionId
from app.services.search.rounds import metric_of
from app.store import sessions as stored

router = new_router("search")


class FeedbackParameters(Options):
    method: Method | None = None


class OpeningParameters(FeedbackParameters, asking.Query):
    pass


class OpeningBody(FeedbackParameters, asking.BodyQuery):
    id: ImageIds = Field([], validation_alias=AliasChoices("id", "query_id"))


class UndoParameters(Options):
    round: int | None = Field(
        None, ge=0, description="Undo only if this is the last round, so that retries are safe."
    )


class Round(TypedDict):
    round: int
    weights: dict[str, float]
    relevant: int
    irrelevant: int


class Session(TypedDict):
    session_id: str
    round: int
    expires_at: datetime
    method: str
    query_id: int | None
    query_ids: list[int]
    marks: dict[str, int]
    weights: dict[str, float]
    component_weights: dict[str, list[float]]
    point: dict[str, list[float]]
    history: list[Round]
    metric_version: str


@router.post("/feedback", response_model=schemas.Ranking)
def give_feedback(
    feedback: Feedback, asked: Annotated[FeedbackParameters, Query()], context: Context, present: Present
) -> Response:
    """Mark results good or bad, and get the ranking that the marks teach."""
    if feedback.method and asked.method and feedback.method != asked.method:
        raise Invalid("The body and the query string name different methods. Give one.")
    method, grades = feedback.method or asked.method, feedback.grades
    with context.view() as view:
        if feedback.session_id:
            ranking = sessions.give_feedback(
                view, context.database, feedback.session_id, grades, asked, method
            )
        else:
            search = Search.of(asked, id=feedback.query_id)
            ranking = sessions.open_session(view, context.database, context.extractor, search, method, grades)
    return present.ranking(ranking)


@router.post(
    "/sessions",
    response_model=schemas.Ranking,
    openapi_extra=documented_body(required=False, json=OpeningBody),
)
async def open_session(
    request: Request, asked: Annotated[OpeningParameters, Query()], context: Context, present: Present
) -> Response:
    """Open a session on any query. The body is the picture to look for, if any, or the parameters as JSON."""

    def work(body: bytes | dict[str, Any] | None) -> Ranking:
        if isinstance(body, dict):
            in_body = OpeningBody.model_validate(body)
            search, method = Search.of(asked, in_body), in_body.method or asked.method
        else:
            search, method = Search.of(asked, picture=body), asked.method
        with context.view() as view:
            return sessions.open_session(view, context.database, context.extractor, search, method, {})

    return present.ranking(await uploads(request).with_picture_or_json(request, work, writes=True))


@router.get("/sessions/{id}", response_model=Session)
def get_session(id: SessionId, context: Context) -> Response:
    """The marks, and all that was learned from them."""
    with context.view() as view:
        state = stored.get(view.db, id)
        history = stored.history(view.db, id)
        space, metric = view.space, metric_of(view, state)
    content: Session = {
        "session_id": id,
        "round": state.round.number,
        "expires_at": state.session.expires_at,
        "method": state.session.method,
        "query_id": next(iter(state.query_ids), None),
        "query_ids": state.query_ids,
        "marks": {str(image_id): grade for image_id, grade in state.marks.items()},
        "weights": {
            name: weight for name, weight in space.by_name(metric.feature_weights).items() if weight > 0
        },
        "component_weights": space.split(metric.component_weights),
        "point": space.split(metric.point),
        "history": [
            {"round": number, "weights": weights, "relevant": relevant, "irrelevant": irrelevant}
            for number, weights, relevant, irrelevant in history
        ],
        "metric_version": space.version,
    }
    return json_reply(content)


@router.post("/sessions/{id}/undo", response_model=schemas.Ranking)
def undo_round(
    id: SessionId, asked: Annotated[UndoParameters, Query()], context: Context, present: Present
) -> Response:
    """Drop the last round, and get the ranking from before it."""
    with context.view() as view:
        return present.ranking(sessions.undo(view, context.database, id, asked.round, asked))


@router.delete("/sessions/{id}", status_code=204)
def delete_session(id: SessionId, context: Context) -> None:
    sessions.end_session(context.database, id)
