"""Tags that learn from the images under them."""

from collections.abc import Mapping, Sequence
from typing import Any, Unpack, cast

from lookalike.options import Page
from lookalike.replies import JudgedImage, Renamed, Saved
from lookalike.results import Ranking, Results, Suggestions
from lookalike.search import SearchRoutes, session_path


class TagRoutes(SearchRoutes):
    def suggestions(self, name: str, **page: Unpack[Page]) -> Suggestions:
        """The images that neither have the tag nor were refused for it, likeliest first."""
        return self._suggestions(self._ranked("GET", "/tags/suggestions", {**page, "name": name}))

    def teach(
        self,
        name: str,
        *,
        relevant: Sequence[int] = (),
        irrelevant: Sequence[int] = (),
        withdrawn: Sequence[int] = (),
        **page: Unpack[Page],
    ) -> Suggestions:
        """Tag images, refuse them, or take back either, and get the next suggestions."""
        marks = {"relevant": relevant, "irrelevant": irrelevant, "withdrawn": withdrawn}
        return self._suggestions(self._call("POST", "/tags/suggestions", {**page, "name": name}, marks))

    def doubts(self, name: str, **page: Unpack[Page]) -> Results[JudgedImage]:
        """The tagged images, least fitting first."""
        return Results(self._ranked("GET", "/tags/doubts", {**page, "name": name})["results"], self.thumbnail)

    def save_session(self, session: Ranking | str, tag: str) -> Saved:
        """Tag the session's relevant images, and refuse its irrelevant ones."""
        return cast(Saved, self._call("POST", f"{session_path(session)}/save", body={"tag": tag}))

    def rename_tag(self, name: str, new_name: str) -> Renamed:
        """If a tag has the new name already, the two are merged."""
        return cast(Renamed, self._call("PATCH", "/tags", {"name": name}, {"name": new_name}))

    def delete_tag(self, name: str) -> None:
        self._call("DELETE", "/tags", {"name": name})

    def _suggestions(self, reply: Mapping[str, Any]) -> Suggestions:
        return Suggestions(reply["results"], self.thumbnail, reply["remaining"])
