"""Classifiers that are taught by examples."""

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack, cast

from lookalike.connection import Picture, read, segment
from lookalike.options import GroupedPage
from lookalike.replies import Classification, Classifier, Match
from lookalike.results import Results
from lookalike.search import SearchRoutes


class ClassifierRoutes(SearchRoutes):
    def classifiers(self) -> list[Classifier]:
        return list(self._call("GET", "/classifiers")["classifiers"])

    def classifier(self, name: str) -> Classifier:
        return cast(Classifier, self._call("GET", _path(name)))

    def put_classifier(
        self,
        name: str,
        examples: Mapping[str, Sequence[int]],
        *,
        method: Literal["default", "bayes", "nearest"] = "default",
        features: Sequence[str] | None = None,
        space: Literal["vector", "paper"] = "vector",
    ) -> Classifier:
        """Make or replace a classifier, from the ids of a few examples for each label."""
        definition = {"examples": examples, "method": method, "features": features, "space": space}
        return cast(Classifier, self._call("PUT", _path(name), body=definition))

    def delete_classifier(self, name: str) -> None:
        self._call("DELETE", _path(name))

    def classify(self, name: str, picture: Picture) -> Classification:
        """Classify a picture, which is not stored."""
        return cast(Classification, self._call("POST", f"{_path(name)}/classify", body=read(picture)))

    def classify_image(self, name: str, id: int) -> Classification:
        return cast(Classification, self._call("GET", f"{_path(name)}/images/{id}"))

    def best_matches(
        self, name: str, label: str, *, labelled: bool = False, **page: Unpack[GroupedPage]
    ) -> Results[Match]:
        """The images that fit one label best. With `labelled`, only those that are given this label."""
        reply = self._ranked("GET", f"{_path(name)}/images", {**page, "label": label, "labelled": labelled})
        return Results(reply["results"], self.thumbnail)


def _path(name: str) -> str:
    return f"/classifiers/{segment(name)}"
