"""Queries, matches and feedback."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

from lookalike.connection import Picture, read, segment
from lookalike.images import PAGE, ImageRoutes
from lookalike.options import MatchOptions, Method, RankingOptions, Search
from lookalike.replies import PictureMatch, Session
from lookalike.results import Ranking, Results

Vectors = Mapping[str, Any]
"""A list or an array of values, by the name of a supplied feature."""


class SearchRoutes(ImageRoutes):
    def query(
        self,
        picture: Picture | None = None,
        *,
        vectors: Vectors | None = None,
        session: str | None = None,
        **search: Unpack[Search],
    ) -> Ranking:
        """The nearest images to a picture, to vectors, or to an `id`, a `key`, a `color` or a `text`."""
        body = _body(picture, vectors)
        method = "GET" if body is None else "POST"
        return Ranking(self._ranked(method, "/query", {**search, "session": session}, body), self.thumbnail)

    def matches(
        self,
        picture: Picture | None = None,
        *,
        id: int | None = None,
        key: str | None = None,
        **options: Unpack[MatchOptions],
    ) -> Results[PictureMatch]:
        """The images that show the same picture, and where. It is empty if there is none."""
        method = "GET" if picture is None else "POST"
        reply = self._call(method, "/matches", {**options, "id": id, "key": key}, _body(picture, None))
        return Results(reply["results"], self.thumbnail)

    def open_session(
        self,
        picture: Picture | None = None,
        *,
        vectors: Vectors | None = None,
        method: Method | None = None,
        **search: Unpack[Search],
    ) -> Ranking:
        """As `query`, but the ranking has a `session_id`, and so can take feedback."""
        reply = self._call("POST", "/sessions", {**search, "method": method}, _body(picture, vectors))
        return Ranking(reply, self.thumbnail)

    def feedback(
        self,
        session: Ranking | str | None = None,
        *,
        query_id: int | None = None,
        relevant: Sequence[int] = (),
        irrelevant: Sequence[int] = (),
        grades: Mapping[int, int] | None = None,
        method: Method | None = None,
        **options: Unpack[RankingOptions],
    ) -> Ranking:
        """Mark results in a session, or in a new one on `query_id`, and get the ranking that the marks teach."""
        marks = {
            "session_id": None if session is None else session_id(session),
            "query_id": query_id,
            "relevant": relevant,
            "irrelevant": irrelevant,
            "grades": {int(image_id): grade for image_id, grade in (grades or {}).items()},
        }
        return Ranking(self._call("POST", "/feedback", {**options, "method": method}, marks), self.thumbnail)

    def session(self, session: Ranking | str) -> Session:
        return cast(Session, self._call("GET", session_path(session)))

    def undo(self, session: Ranking | str, **options: Unpack[RankingOptions]) -> Ranking:
        """Drop the last round. Naming it makes sure that a retry does not drop another."""
        last = session.round if isinstance(session, Ranking) else self.session(session)["round"]
        reply = self._call("POST", f"{session_path(session)}/undo", {**options, "round": last})
        return Ranking(reply, self.thumbnail)

    def end_session(self, session: Ranking | str) -> None:
        self._call("DELETE", session_path(session))

    def _ranked(self, method: str, path: str, parameters: Mapping[str, Any], body: object = None) -> Any:
        """The reply to a ranked request, whose `k` may be more than one page holds."""
        wanted, offset = parameters.get("k", 0), parameters.get("offset", 0)
        if wanted <= PAGE:
            return self._call(method, path, parameters, body)
        results: list[Any] = []
        while True:
            k = min(PAGE, wanted - len(results))
            page = self._call(method, path, {**parameters, "k": k, "offset": offset + len(results)}, body)
            results += page["results"]
            if len(page["results"]) < k or len(results) == wanted:
                return page | {"results": results}


def session_id(session: Ranking | str) -> str:
    found = session.session_id if isinstance(session, Ranking) else session
    if found is None:
        raise ValueError("This ranking belongs to no session. Start with `open_session` in place of `query`.")
    return found


def session_path(session: Ranking | str) -> str:
    return f"/sessions/{segment(session_id(session))}"


def _body(picture: Picture | None, vectors: Vectors | None) -> object:
    if picture is not None and vectors is not None:
        raise ValueError("Give a picture or vectors, but not both.")
    if picture is not None:
        return read(picture)
    return None if vectors is None else {"vectors": vectors}
